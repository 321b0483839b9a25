// What a run of samples adds up to: for each GPU, each user and each job.
#include "summed_machine.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ANA = 100, BEN = 200 };

static void start_job_of(const char *user, int32_t pid, size_t gpu, uint64_t gib)
{
    start_gpu_job(pid, gpu, gib * GIB);
    give_to_user(pid, 1000 + pid, user);
    set_gpu_percent(gpu, pid, 90);
}

static const Use *use_of(const char *name)
{
    FOR_EACH (user, summed.summary.usage.users)
        if (text_equal(user->user, name))
            return &user->use;
    fail_msg("%s has no use", name);
    return NULL;
}

#define assert_seconds(seconds, expected) assert_int_equal(llround(1000 * (seconds)), 1000 * (expected))
#define assert_gib_seconds(byte_seconds, expected) assert_seconds((byte_seconds) / (double)GIB, expected)

static void a_sample_counts_until_the_next_one(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 10);
    sum_samples(3);
    list_pid(0, ANA, 40 * GIB);
    sum_samples(1);
    skip_seconds(1);
    list_pid(0, ANA, 70 * GIB);
    sum_samples(1);
    summary_finish(&summed.summary);
    assert_gib_seconds(use_of("ana")->byte_seconds, 3 * 10 + 2 * 40);
    assert_size(use_of("ana")->peak, 70 * GIB);
    const GpuPast *gpu = summed_timeline()->gpus.items;
    assert_size(gpu_past_mean(gpu), 22 * GIB);
    assert_size(gpu->peak, 70 * GIB);
    assert_int_equal(second_of(gpu->peak_ms), 6);
}

static void a_gap_counts_neither_as_use_nor_in_the_mean_nor_in_the_plot(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 10);
    sum_samples(3);
    int64_t before_gap_ms = machine.now_ms;
    skip_seconds(99);
    sum_samples(3);
    summary_finish(&summed.summary);
    assert_gib_seconds(use_of("ana")->byte_seconds, 4 * 10);
    assert_seconds(summary_covered_seconds(&summed.summary), 4);
    assert_seconds(summary_gap_seconds(&summed.summary), 100);
    const GpuPast *gpu = summed_timeline()->gpus.items;
    assert_size(gpu_past_mean(gpu), 10 * GIB);
    assert_size(strip_highest(&gpu->strip, (Period){before_gap_ms, before_gap_ms}), 10 * GIB);
    assert_unknown(strip_highest(&gpu->strip, (Period){before_gap_ms + 1000, before_gap_ms + 99000}));
}

static void one_sample_has_a_peak_but_no_mean(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 10);
    sum_samples(1);
    summary_finish(&summed.summary);
    assert_size(use_of("ana")->peak, 10 * GIB);
    assert_unknown(gpu_past_mean(summed_timeline()->gpus.items));
}

static void the_time_in_which_the_driver_hangs_is_unsized_and_not_counted(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 10);
    sum_samples(2);
    machine.driver = DRIVER_HANGS;
    sum_samples(5);
    machine.driver = DRIVER_WORKS;
    sum_samples(2);
    summary_finish(&summed.summary);
    assert_gib_seconds(use_of("ana")->byte_seconds, 3 * 10);
    assert_seconds(use_of("ana")->unsized_seconds, 5);
    assert_seconds(summed_timeline()->gpus.items[0].seconds, 3);
}

static void a_user_whose_sizes_are_never_known_has_an_unknown_total(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 10);
    list_pid(0, ANA, 0)->bytes = FIGURE_UNKNOWN;
    sum_samples(3);
    summary_finish(&summed.summary);
    assert_true(isnan(use_byte_seconds(use_of("ana"))));
    assert_unknown(use_of("ana")->peak);
}

static void only_samples_that_call_a_process_idle_count_as_idle(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 10);
    start_job_of("ben", BEN, 0, 20);
    set_gpu_percent(0, BEN, 0);
    int idle_samples = 0;
    while (idle_samples <= 7) {
        sum_samples(1);
        idle_samples += process_is_idle(row_of(BEN));
    }
    summary_finish(&summed.summary);
    assert_gib_seconds(use_idle_byte_seconds(use_of("ana")), 0);
    assert_gib_seconds(use_idle_byte_seconds(use_of("ben")), 7 * 20);
    assert_text(summed.summary.usage.users.items[0].user, "ben");
}

static void ranks_make_one_job_whose_peak_is_their_sum_at_one_moment(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_command(INIT_PID, 100, "torchrun", "torchrun train.py");
    for (int32_t rank = 0; rank < 2; rank++) {
        start_process(100, 101 + rank, "python3");
        use_gpu(101 + rank, (size_t)rank, (rank == 0 ? 30 : 10) * GIB);
    }
    sum_samples(1);
    list_pid(0, 101, 10 * GIB);
    list_pid(1, 102, 35 * GIB);
    sum_samples(2);
    summary_finish(&summed.summary);
    assert_int_equal(summed.summary.usage.jobs.count, 1);
    const JobUse *job = summed.summary.usage.jobs.items;
    assert_text(job->command, "torchrun train.py");
    assert_false(job->has_other_commands);
    assert_size(job->use.peak, 45 * GIB);
    assert_int_equal(job->gpus, 3);
    assert_int_equal(second_of(job->last_ms), 3);
}

static void a_filter_counts_only_its_gpus_and_users(void **state)
{
    (void)state;
    summed.view.filter = (Filter){.gpus = "1", .user = "ana"};
    set_gpu_count(2);
    start_job_of("ana", ANA, 0, 10);
    use_gpu(ANA, 1, 3 * GIB);
    start_job_of("ben", BEN, 1, 20);
    sum_samples(2);
    summary_finish(&summed.summary);
    assert_int_equal(summed.summary.usage.users.count, 1);
    assert_gib_seconds(use_of("ana")->byte_seconds, 3);
    assert_int_equal(summed_timeline()->gpus.count, 1);
    assert_size(summed.timeline->gpus.items[0].peak, 23 * GIB);
}

static void a_time_that_is_covered_already_counts_once_but_each_host_counts(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 10);
    sum_samples(3);
    summary_add_snapshot(&summed.summary, machine.previous_sample, 0);
    skip_seconds(-3);
    machine.host.hostname = "other";
    sum_samples(3);
    summary_finish(&summed.summary);
    assert_int_equal(summed.summary.repeated_count, 1);
    assert_int_equal(summed.summary.sample_count, 6);
    assert_gib_seconds(use_of("ana")->byte_seconds, 2 * 2 * 10);
    assert_int_equal(summed_timeline()->gpus.count, 2);
    assert_int_equal(summed.summary.usage.jobs.count, 2);
}

// The other host has the same processes, and takes its sample at the same moment.
static void sum_as_other_host(void)
{
    Snapshot *sample = snapshot_borrow(machine.sample);
    sample->hostname = "other";
    summary_add_snapshot(&summed.summary, sample, 0);
    snapshot_release(sample);
}

static void a_users_peak_is_what_all_hosts_hold_at_one_time(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 10);
    sum_samples(1);
    sum_as_other_host();
    list_pid(0, ANA, 15 * GIB);
    sum_samples(9);
    summary_mark_edges(&summed.summary, ALL_TIME, summed.summary.period);
    summary_finish(&summed.summary);
    assert_size(use_of("ana")->peak, 20 * GIB);
    // The other host is missing from then on.
    assert_seconds(summary_gap_seconds(&summed.summary), 9);
    strcpy(summed.view.filter.host, "other");
    assert_int_equal(summed_timeline()->events.count, 1);
    assert_int_equal(summed.timeline->gpus.count, 1);
    strcpy(summed.view.filter.host, "node");
    assert_int_equal(summed_timeline()->events.count, 0);
}

static void a_host_that_makes_up_gpus_and_troubles_takes_limited_room(void **state)
{
    (void)state;
    for (int32_t number = 0; number < 700; number++) {
        snprintf(machine.gpus[0].record.uuid, sizeof machine.gpus[0].record.uuid, "GPU-%d", number);
        take_sample();
        Gpu gpu = *gpu_at(0);
        Snapshot *sample = snapshot_borrow(machine.sample);
        sample->gpus.items = &gpu;
        sample->gpus.count = 1;
        BriefList *list = brief_list_of(sample);
        Brief *brief = list->briefs.items;
        const Owner owner = {.pid = 100 + number};
        Sign sign = {.kind = EVENT_GROWING, .gpu = NO_ID, .owner = &owner};
        brief->signs = (Signs){&sign, 1};
        summary_add(&summed.summary, brief, 0);
        brief->signs.count = 0;
        brief_list_release(list);
        snapshot_release(sample);
    }
    assert_int_equal(summed.summary.hosts.items[0].gpus.count, 2 * MAX_GPUS);
    assert_int_equal(summed.summary.hosts.items[0].incidents.open.count, 512);
}

static void samples_from_before_the_others_fall_into_place(void **state)
{
    (void)state;
    start_job_of("ana", ANA, 0, 10);
    skip_seconds(100);
    sum_samples(3);
    skip_seconds(-103);
    sum_samples(3);
    summary_finish(&summed.summary);
    assert_int_equal(second_of(summed.summary.period.since_ms), 1);
    assert_int_equal(second_of(summed.summary.period.until_ms), 103);
    assert_gib_seconds(use_of("ana")->byte_seconds, 4 * 10);
    assert_seconds(summary_gap_seconds(&summed.summary), 98);
}

static void a_gpu_keeps_its_past_when_its_index_changes(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_job_of("ana", ANA, 1, 10);
    sum_samples(2);
    machine.gpus[0].removed = true;
    sum_samples(2);
    const Timeline *timeline = summed_timeline();
    assert_int_equal(timeline->gpus.count, 2);
    const GpuPast *moved = &timeline->gpus.items[0];
    assert_string_equal(moved->uuid, "GPU-11111111-cafe");
    assert_size(gpu_past_mean(moved), 10 * GIB);
    assert_seconds(moved->seconds, 3);
}

static void of_many_jobs_the_largest_are_kept_and_all_count_for_their_user(void **state)
{
    (void)state;
    enum { JOBS = 2 * MOST_JOBS + 10, LARGEST = 5 };
    for (int32_t job = 0; job < JOBS; job++) {
        start_gpu_job(100 + job, 0, job == LARGEST ? 2 * GIB : GIB);
        give_to_user(100 + job, 1100, "ana");
        sum_samples(1);
        end_gpu_job(100 + job);
        assert_true(summed.summary.usage.jobs.count <= (size_t)2 * MOST_JOBS);
    }
    sum_samples(1);
    summary_finish(&summed.summary);
    const Usage *usage = &summed.summary.usage;
    assert_int_equal(usage->jobs.count, MOST_JOBS);
    assert_int_equal(usage->dropped_job_count, JOBS - MOST_JOBS);
    assert_size(usage->jobs.items[0].use.peak, 2 * GIB);
    assert_gib_seconds(use_of("ana")->byte_seconds, JOBS + 1);
}

static void a_strip_keeps_a_short_spike_in_its_place_however_long_the_period_grows(void **state)
{
    (void)state;
    const int64_t start_ms = machine.now_ms;
    const int64_t day_ms = 86400000;
    Strip strip = {0};
    strip_add(&strip, (Period){start_ms, start_ms}, 9 * GIB);
    strip_add(&strip, (Period){start_ms + 1, start_ms + 30 * day_ms}, GIB);
    strip_add(&strip, (Period){start_ms - 30 * day_ms, start_ms - 20 * day_ms}, 0);
    assert_size(strip_highest(&strip, (Period){start_ms, start_ms}), 9 * GIB);
    assert_size(strip_highest(&strip, (Period){start_ms + day_ms, start_ms + 90 * day_ms}), GIB);
    assert_size(strip_highest(&strip, (Period){0, start_ms - day_ms}), 0);
    assert_unknown(strip_highest(&strip, (Period){start_ms - 19 * day_ms, start_ms - day_ms}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SUMMED_TEST(a_sample_counts_until_the_next_one),
        SUMMED_TEST(a_gap_counts_neither_as_use_nor_in_the_mean_nor_in_the_plot),
        SUMMED_TEST(one_sample_has_a_peak_but_no_mean),
        SUMMED_TEST(the_time_in_which_the_driver_hangs_is_unsized_and_not_counted),
        SUMMED_TEST(a_user_whose_sizes_are_never_known_has_an_unknown_total),
        SUMMED_TEST(only_samples_that_call_a_process_idle_count_as_idle),
        SUMMED_TEST(ranks_make_one_job_whose_peak_is_their_sum_at_one_moment),
        SUMMED_TEST(a_filter_counts_only_its_gpus_and_users),
        SUMMED_TEST(a_time_that_is_covered_already_counts_once_but_each_host_counts),
        SUMMED_TEST(a_users_peak_is_what_all_hosts_hold_at_one_time),
        SUMMED_TEST(a_host_that_makes_up_gpus_and_troubles_takes_limited_room),
        SUMMED_TEST(samples_from_before_the_others_fall_into_place),
        SUMMED_TEST(a_gpu_keeps_its_past_when_its_index_changes),
        SUMMED_TEST(of_many_jobs_the_largest_are_kept_and_all_count_for_their_user),
        SUMMED_TEST(a_strip_keeps_a_short_spike_in_its_place_however_long_the_period_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
