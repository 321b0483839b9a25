// Polls the pipes of all links together.
#include "gpumemtop/remote/links.h"

#include "gpumemtop/base/clock.h"

#include <math.h>

// An sshd drops some logins if more than ten are under way, and a jump host gets all of ours.
enum { HOSTS_STARTED_AT_ONCE = 8, TRIES_IF_DROPPED = 3 };
static const double START_INTERVAL_SECONDS = 0.03;
// A round of the links takes at least this long. So its cost for each host does not grow with their number,
// and a host that floods us gets one sample through in each round.
static const double ROUND_SECONDS = 0.05, FEWEST_ROUNDS_PER_SAMPLE = 4;
static const double SHARE_OF_TIMEOUT_FOR_STRAGGLERS = 0.05;

static double start_time_of(size_t position)
{
    return clock_now() + (double)size_minus(position + 1, HOSTS_STARTED_AT_ONCE) * START_INTERVAL_SECONDS;
}

void links_open(Links *links, const RemoteRequest *request)
{
    ssh_prepare_environment();
    *links = (Links){.request = *request, .hosts = host_states_of(request->hosts)};
    for (size_t i = 0; i < links->hosts.count; i++)
        *ARRAY_PUSH(links->links) = link_new(&links->hosts.items[i], &links->request, start_time_of(i));
}

static double next_round_at(const Links *links)
{
    FOR_EACH (link, links->links)
        if (link_is_in_large_sample(link))
            return 0;
    return links->advanced_at + fmin(ROUND_SECONDS, links->request.delay_seconds / FEWEST_ROUNDS_PER_SAMPLE);
}

bool links_advance(Links *links, int wakeup, double deadline)
{
    clock_wait_readable(wakeup, next_round_at(links));

    struct pollfd polled[MOST_HOSTS * LINK_FD_COUNT + 1];
    size_t link_count = links->links.count;
    for (size_t i = 0; i < link_count; i++)
        deadline = fmin(deadline, link_prepare_wait(&links->links.items[i], &polled[i * LINK_FD_COUNT]));
    struct pollfd *caller = &polled[link_count * LINK_FD_COUNT];
    *caller = (struct pollfd){.fd = wakeup, .events = POLLIN};
    struct timespec timeout = clock_timespec(deadline - clock_now());
    ppoll(polled, link_count * LINK_FD_COUNT + 1, &timeout, NULL);

    links->advanced_at = clock_now();
    for (size_t i = 0; i < link_count; i++) {
        Link *link = &links->links.items[i];
        bool had_sample = link->host->snapshot != NULL;
        link_advance(link, &polled[i * LINK_FD_COUNT]);
        if (link->has_new_sample && !had_sample)
            links->answered_at = clock_now();
    }
    return caller->revents != 0;
}

void links_retry(Links *links)
{
    size_t count = 0;
    FOR_EACH (link, links->links)
        if (!link->host->link.is_running)
            link_restart(link, start_time_of(count++));
}

void links_set_delay(Links *links, double delay_seconds)
{
    if (delay_seconds == links->request.delay_seconds)
        return;
    links->request.delay_seconds = delay_seconds;
    size_t count = 0;
    FOR_EACH (link, links->links)
        if (link->host->link.is_running)
            link_restart(link, start_time_of(count++));
}

void links_close(Links *links)
{
    FOR_EACH (link, links->links)
        link_close(link);
    ARRAY_FREE(links->links);
    host_states_free(&links->hosts);
}

bool link_has_given_up(const Link *link)
{
    LinkFailure failure = link->host->link.failure;
    if (failure == LINK_CLOSED_AT_LOGIN)
        return link->failure_count >= TRIES_IF_DROPPED;
    return failure != LINK_NO_FAILURE;
}

bool link_has_answered(const Link *link)
{
    return link->host->snapshot || link_has_given_up(link);
}

bool links_have_all_answered(const Links *links)
{
    FOR_EACH (link, links->links)
        if (!link_has_answered(link))
            return false;
    return true;
}

bool links_have_mostly_answered(const Links *links)
{
    double patience_seconds = links->request.timeout_seconds * SHARE_OF_TIMEOUT_FOR_STRAGGLERS;
    bool rest_are_stragglers = links->answered_at > 0 && clock_now() >= links->answered_at + patience_seconds;
    return rest_are_stragglers || links_have_all_answered(links);
}
