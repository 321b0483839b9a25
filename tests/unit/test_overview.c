// Several hosts at once: their totals, their order, their rows, and where a job fits. Each host is a sample
// of the one fake machine, in the state that it had when the host was added.
#include "assertions.h"
#include "machine.h"

#include "gpumemtop/model/draft.h"
#include "gpumemtop/model/host_fits.h"
#include "gpumemtop/present/overview_table.h"

#include <string.h>

enum { NOW_MS = 1000000000, ANA = 2001, BOB = 2002 };

static HostStates hosts;
static View view;
static Overview overview;
static Buffer drawn;

static int set_up(void **state)
{
    view = view_default();
    return machine_set_up(state);
}

static int tear_down(void **state)
{
    overview_free(&overview);
    host_states_free(&hosts);
    buffer_free(&drawn);
    return machine_tear_down(state);
}

static HostState *add_host_without_sample(const char *name)
{
    HostState *host = ARRAY_PUSH(hosts);
    text_copy_start(host->name, sizeof host->name, name);
    return host;
}

// Returns its sample, for a test to change.
static Snapshot *add_host(const char *name)
{
    take_sample();
    Snapshot *sample = snapshot_borrow(machine.sample);
    sample->time_ms = NOW_MS;
    sample->delay_seconds = 1;
    add_host_without_sample(name)->snapshot = sample;
    return sample;
}

// A host with a GPU of 80 GiB for each of the two sizes, which say how much of it is in use.
static Snapshot *add_host_using(const char *name, uint64_t first_gib, uint64_t second_gib)
{
    set_gpu_count(2);
    machine.gpus[0].unattributed_bytes = first_gib * GIB;
    machine.gpus[1].unattributed_bytes = second_gib * GIB;
    return add_host(name);
}

static void start_job_of(const char *user, int32_t uid, size_t gpu, uint64_t gib)
{
    start_gpu_job(uid, gpu, gib * GIB);
    give_to_user(uid, uid, user);
}

static Description names_in_order(HostOrder order)
{
    overview_free(&overview);
    overview = overview_of(&hosts, NOW_MS, &view.filter, order);
    Description names = {""};
    FOR_EACH (row, overview.rows)
        description_add(&names, " ", "%s", row->host->name);
    return names;
}

#define assert_order(expected, ...)                                                                          \
    assert_string_equal(names_in_order((HostOrder){__VA_ARGS__}).text, expected)

static const char *draw(int width)
{
    Page page = {.width = width, .ascii = true};
    OverviewTable table = {.view = &view, .now = {NOW_MS, 100, true}};
    names_in_order(table.order);
    overview_draw_whole(&page, &table, &overview);
    buffer_truncate(&drawn, 0);
    page_to_text(&page, &drawn);
    page_free(&page);
    return drawn.bytes;
}

#define assert_drawn(width, words)                                                                           \
    assert_string_equal(strstr(draw(width), words) ? (words) : drawn.bytes, words)

static void hosts_sort_by_free_memory_and_those_without_current_figures_come_last(void **state)
{
    (void)state;
    add_host_using("n10", 30, 30);
    add_host_using("n9", 0, 70);
    add_host_using("stale", 0, 0)->time_ms -= 3001;
    add_host_without_sample("absent");
    assert_order("n10 n9 stale absent", .sort = HOSTS_BY_FREE);
    assert_order("n9 n10 stale absent", .sort = HOSTS_BY_FREE, .reverse = true);
    assert_order("n9 n10 stale absent", .sort = HOSTS_BY_BEST_GPU);
    assert_order("absent n9 n10 stale", .sort = HOSTS_BY_NAME);
    assert_int_equal(overview.counted_count, 2);
    assert_int_equal(overview.total.gpu_count, 4);
    assert_int_equal(overview.total.unused_gpu_count, 1);
    assert_size(overview.total.free, 4 * gpu_at(0)->free.bytes - 130 * GIB);
}

static void a_gpu_that_takes_no_job_has_nothing_free(void **state)
{
    (void)state;
    set_gpu_count(3);
    machine.gpus[0].record.recovery_action = RECOVERY_RESET;
    machine.gpus[1].lost = true;
    start_job_of("ana", ANA, 2, 1);
    add_host("a");
    assert_drawn(80, "a     xxxxxx xxxxxx |.....");
    assert_size(overview.rows.items[0].free, gpu_at(2)->free.bytes);
    assert_int_equal(overview.total.unused_gpu_count, 0);
    assert_drawn(80, "\n  ! GPU 1");
}

static void a_host_whose_driver_hangs_has_an_unknown_amount_free(void **state)
{
    (void)state;
    take_sample();
    machine.driver = DRIVER_HANGS;
    take_sample();
    add_host("a");
    assert_drawn(80, "a     ??????        ?");
    assert_int_equal(overview.counted_count, 0);
}

static void idle_memory_is_unknown_until_there_is_a_verdict_and_then_has_its_owner(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 40);
    start_job_of("bob", BOB, 0, 20);
    set_gpu_percent(0, ANA, 90);
    add_host("early");
    wait_until_idle();
    add_host("late");
    assert_order("late early", .sort = HOSTS_BY_IDLE);
    assert_size(overview.rows.items[0].idle, 20 * GIB);
    assert_unknown(overview.rows.items[1].idle);
    assert_drawn(80, "late  |||zz.");
    assert_drawn(80, "ana, bob");
    assert_drawn(80, "20.0GiB bob\n");
}

static void a_user_filter_keeps_the_hosts_that_may_have_the_users_jobs_and_lists_those(void **state)
{
    (void)state;
    start_job_of("bob", BOB, 0, 20);
    add_host("only-bob");
    start_job_of("ana", ANA, 0, 10);
    add_host("both");
    add_host_without_sample("absent");
    strcpy(view.filter.user, "ana");
    assert_order("both absent", .sort = HOSTS_BY_FREE);
    assert_drawn(80, "The matching jobs hold 10.0GiB on 1 host; 1 host not counted\n");
    assert_drawn(80, "\n  GPU 0        10.0GiB  ana's train.py");
    assert_null(strstr(drawn.bytes, "bob"));
}

static void a_text_finds_a_host_by_its_name_and_one_that_cannot_tell_comes_after(void **state)
{
    (void)state;
    add_host("empty");
    start_job_of("ana", ANA, 0, 10);
    add_host("busy");
    kill_process(ANA);
    unlist_pid(0, ANA);
    machine.gpus[0].list = LIST_FAILS;
    machine.gpus[0].unattributed_bytes = 0;
    take_samples(2);
    add_host("unsure");
    view.filter.text_finds_hosts = true;
    strcpy(view.filter.text, "EMP");
    assert_order("empty unsure", .sort = HOSTS_BY_FREE, .reverse = true);
    strcpy(view.filter.text, "train");
    assert_drawn(80, "The matching jobs hold >10.0GiB");
}

static void long_names_lose_their_user_and_domain_if_they_still_differ(void **state)
{
    (void)state;
    add_host("ana.lopez@gpu02.lab.example.edu");
    add_host("me@10.0.0.7");
    assert_drawn(80, "\ngpu02    .");
    assert_drawn(80, "\n10.0.0.7 .");
    add_host("gpu02.other.example.edu");
    assert_drawn(200, "\nana.lopez@gpu02.lab.example.edu ");
}

static void a_row_has_the_most_urgent_note_or_else_why_it_is_old(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 79);
    Snapshot *sample = add_host("a");
    assert_drawn(80, "\n  ! GPU 0 is nearly full");
    sample->time_ms -= 42000;
    assert_drawn(80, "\n  no new sample for 42s\n");
    hosts.items[0].link = (LinkStatus){.failure = LINK_NO_ROUTE, .start_at = 108};
    assert_drawn(80, "\n  42s old: no route to the host; next try in 8s\n");
    assert_drawn(80, "No host has current figures.");
}

static void no_width_cuts_a_figure_or_lets_one_column_push_the_next(void **state)
{
    (void)state;
    set_gpu_count(8);
    start_job_of("a-user-with-a-long-name", ANA, 0, 40);
    start_job_of("another-long-name", BOB, 7, 20);
    wait_until_idle();
    add_host("the-gpu-server-in-the-basement");
    for (int width = 44; width <= 260; width++) {
        const char *headings = strchr(draw(width), '\n') + 1;
        const char *row = strchr(headings, '\n') + 1;
        assert_memory_equal(row + (strstr(headings, "FREE") - headings) + 1, "GiB", 3);
        assert_memory_equal(row + (strstr(headings, "IDLE") - headings) - 3, "60.0GiB", 7);
    }
}

// The hosts, the best first, each with a + if the job fits there.
static Description ranking(uint64_t gib, size_t gpu_count)
{
    const FitRequest request = {.bytes = gib * GIB, .gpu_count = gpu_count, .filter = &view.filter};
    HostFits fits = host_fits_find(&hosts, NOW_MS, &request);
    Description names = {""};
    FOR_EACH (fit, fits)
        description_add(&names, " ", "%s%s", fit->host->name, host_fit_succeeds(fit) ? "+" : "");
    host_fits_free(&fits);
    return names;
}

static void the_best_host_leaves_the_most_room_on_the_fullest_of_the_jobs_gpus(void **state)
{
    (void)state;
    add_host_without_sample("absent");
    add_host_using("stale", 0, 0)->time_ms -= 3001;
    add_host_using("lost", 0, 0);
    hosts.items[2].link.failure = LINK_LOST;
    add_host_using("uneven", 0, 70);
    add_host_using("even", 30, 30);
    add_host_using("twin", 30, 30);
    assert_string_equal(ranking(20, 1).text, "uneven+ even+ twin+ absent stale lost");
    assert_string_equal(ranking(20, 2).text, "even+ twin+ uneven absent stale lost");
    assert_string_equal(ranking(60, 2).text, "uneven even twin absent stale lost");
}

static void a_gpu_of_the_first_release_counts_but_one_with_a_made_up_uuid_does_not(void **state)
{
    (void)state;
    Gpu *old = draft_gpus(add_host("old")).items;
    old->usable = old->instances_listed = FACT_UNKNOWN;
    draft_gpus(add_host("unsure")).items[0].usable = FACT_UNKNOWN;
    draft_gpus(add_host("sly")).items[0].uuid = "GPU-1;rm -rf ~";
    assert_string_equal(ranking(1, 1).text, "old+ unsure sly");
}

#define OVERVIEW_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        OVERVIEW_TEST(hosts_sort_by_free_memory_and_those_without_current_figures_come_last),
        OVERVIEW_TEST(a_gpu_that_takes_no_job_has_nothing_free),
        OVERVIEW_TEST(a_host_whose_driver_hangs_has_an_unknown_amount_free),
        OVERVIEW_TEST(idle_memory_is_unknown_until_there_is_a_verdict_and_then_has_its_owner),
        OVERVIEW_TEST(a_user_filter_keeps_the_hosts_that_may_have_the_users_jobs_and_lists_those),
        OVERVIEW_TEST(a_text_finds_a_host_by_its_name_and_one_that_cannot_tell_comes_after),
        OVERVIEW_TEST(long_names_lose_their_user_and_domain_if_they_still_differ),
        OVERVIEW_TEST(a_row_has_the_most_urgent_note_or_else_why_it_is_old),
        OVERVIEW_TEST(no_width_cuts_a_figure_or_lets_one_column_push_the_next),
        OVERVIEW_TEST(the_best_host_leaves_the_most_room_on_the_fullest_of_the_jobs_gpus),
        OVERVIEW_TEST(a_gpu_of_the_first_release_counts_but_one_with_a_made_up_uuid_does_not),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
