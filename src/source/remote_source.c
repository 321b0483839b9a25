// Serves the links on a thread, and posts their samples and their status to the screen.
#include "gpumemtop/source/remote_source.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/thread.h"
#include "gpumemtop/remote/links.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum { MOST_UNSHOWN_SAMPLES_OF_HOST = 16 };
static const double LONGEST_CLOSE_WAIT_SECONDS = 1;

typedef struct {
    Source source;
    Links links;          // only the thread uses it
    int links_closed;     // a wakeup
    pthread_mutex_t lock; // guards the rest
    double delay_seconds;
    bool wants_retry;
    LinkStatus *statuses;
} RemoteSource;

static RemoteSource *remote_of(Source *source)
{
    return (RemoteSource *)source;
}

static void obey_owner(RemoteSource *remote)
{
    pthread_mutex_lock(&remote->lock);
    double delay_seconds = remote->delay_seconds;
    bool wants_retry = remote->wants_retry;
    remote->wants_retry = false;
    pthread_mutex_unlock(&remote->lock);
    links_set_delay(&remote->links, delay_seconds);
    if (wants_retry)
        links_retry(&remote->links);
}

static void publish(RemoteSource *remote, const Link *link, LinkStatus *status)
{
    if (link->has_new_sample)
        mailbox_post_next(&remote->source.mailbox, snapshot_retain(link->host->snapshot));
    if (!link->has_new_status)
        return;
    pthread_mutex_lock(&remote->lock);
    *status = link->host->link;
    pthread_mutex_unlock(&remote->lock);
    wakeup_send(remote->source.mailbox.wakeup);
}

static void *run_links_thread(void *argument)
{
    RemoteSource *remote = argument;
    Source *source = &remote->source;
    Links *links = &remote->links;
    while (!source->closed) {
        bool is_woken = links_advance(links, source->thread_wakeup, INFINITY);
        for (size_t i = 0; i < links->links.count; i++)
            publish(remote, &links->links.items[i], &remote->statuses[i]);
        if (is_woken) {
            wakeup_clear(source->thread_wakeup);
            obey_owner(remote);
        }
    }
    links_close(links);
    wakeup_send(remote->links_closed);
    source_release(source);
    return NULL;
}

// A host sends the same whatever the view is, because asking for more would take a new connection.
static void configure(Source *source, const View *view, double delay_seconds)
{
    (void)view;
    RemoteSource *remote = remote_of(source);
    pthread_mutex_lock(&remote->lock);
    bool has_changed = delay_seconds != remote->delay_seconds;
    remote->delay_seconds = delay_seconds;
    pthread_mutex_unlock(&remote->lock);
    if (has_changed)
        wakeup_send(source->thread_wakeup);
}

static LinkStatus link_status(Source *source, size_t position)
{
    RemoteSource *remote = remote_of(source);
    pthread_mutex_lock(&remote->lock);
    LinkStatus status = remote->statuses[position];
    pthread_mutex_unlock(&remote->lock);
    return status;
}

static void retry_links(Source *source)
{
    RemoteSource *remote = remote_of(source);
    pthread_mutex_lock(&remote->lock);
    remote->wants_retry = true;
    pthread_mutex_unlock(&remote->lock);
    wakeup_send(source->thread_wakeup);
}

// The program is about to exit. That would kill each ssh, but not its children.
static void on_close(Source *source)
{
    clock_wait_readable(remote_of(source)->links_closed, clock_now() + LONGEST_CLOSE_WAIT_SECONDS);
}

static void destroy(Source *source)
{
    RemoteSource *remote = remote_of(source);
    links_close(&remote->links);
    close(remote->links_closed);
    pthread_mutex_destroy(&remote->lock);
    free(remote->statuses);
    free(remote);
}

static const SourceOps REMOTE_OPS = {
    .configure = configure,
    .link_status = link_status,
    .retry_links = retry_links,
    .on_close = on_close,
    .destroy = destroy,
};

Source *remote_source_open(const RemoteRequest *request)
{
    RemoteSource *remote = alloc_zeroed(1, sizeof *remote);
    Source *source = &remote->source;
    size_t host_count = request->hosts.count;
    source_init(source, &REMOTE_OPS, MOST_UNSHOWN_SAMPLES_OF_HOST * host_count);
    pthread_mutex_init(&remote->lock, NULL);
    remote->links_closed = wakeup_new();
    remote->delay_seconds = request->delay_seconds;
    links_open(&remote->links, request);
    remote->statuses = alloc_zeroed(host_count, sizeof *remote->statuses);
    for (size_t i = 0; i < host_count; i++)
        remote->statuses[i] = remote->links.hosts.items[i].link;
    return source_start_or_release(source, run_links_thread);
}
