// What the history keeps for plots, for deltas and of ended processes.
#include "assertions.h"
#include "machine.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>

enum { LASTING_PID = 1, PASSING = 8 };

// One process that lasts and keeps changing, and others that live for PASSING samples each.
static const Snapshot *sample_at(int32_t number)
{
    Snapshot *snapshot = snapshot_new();
    snapshot->time_ms = number * INT64_C(100);
    Gpu gpu = gpu_blank(0);
    gpu.used = figure_of((uint64_t)number / 3);
    SPAN_APPEND(&snapshot->arena, snapshot->gpus, gpu);
    for (int32_t i = 0; i <= PASSING; i++) {
        Process process = process_blank(i ? LASTING_PID + number + i : LASTING_PID);
        process.gpu = process.rss = number % 10 == 9 ? FIGURE_UNKNOWN : figure_of((uint64_t)number);
        SPAN_APPEND(&snapshot->arena, snapshot->processes, process);
    }
    if (number)
        pid_list_add(&snapshot->arena, &snapshot->ended, LASTING_PID + number);
    return snapshot;
}

static void add_samples(History *history, int32_t first, int32_t end)
{
    for (int32_t number = first; number < end; number++) {
        const Snapshot *snapshot = sample_at(number);
        history_add(history, snapshot);
        snapshot_release(snapshot);
    }
}

static void the_newest_samples_read_back_at_any_age(void **state)
{
    (void)state;
    History *history = history_new(true);
    const Process lasting = process_blank(LASTING_PID);
    for (int32_t added = 0, end = 1; end < 6 * HISTORY_SAMPLES; added = end, end += 37) {
        add_samples(history, added, end);
        Figure used[HISTORY_SAMPLES];
        Figure rss[HISTORY_SAMPLES];
        series_read(history, history_of_gpu(history, &(Gpu){.index = 0}), used, HISTORY_SAMPLES);
        series_read(history, history_of_process(history, &lasting, SERIES_RSS), rss, HISTORY_SAMPLES);
        for (int32_t i = 0, number = end - HISTORY_SAMPLES; number < end; i++, number++) {
            assert_int_equal(used[i].known, number >= 0);
            assert_int_equal(rss[i].known, number >= 0 && number % 10 != 9);
            assert_int_equal(used[i].bytes, used[i].known ? number / 3 : 0);
            assert_int_equal(rss[i].bytes, rss[i].known ? number : 0);
        }
        assert_int_equal(history_time_ms(history, 0), (end - 1) * INT64_C(100));
    }
    assert_int_equal(history_length(history), HISTORY_SAMPLES);
    history_free(history);
}

static void a_jump_in_time_breaks_the_line(void **state)
{
    (void)state;
    History *history = history_new(true);
    add_samples(history, 0, 2);
    add_samples(history, 100, 101);
    Figure values[3];
    series_read(history, history_of_gpu(history, &(Gpu){.index = 0}), values, 3);
    assert_true(values[0].known && !values[1].known && values[2].known);
    history_free(history);
}

static void ended_processes_linger_and_are_then_forgotten(void **state)
{
    (void)state;
    History *history = history_new(true);
    const Snapshot *first = sample_at(0);
    history_add(history, first);
    add_samples(history, 1, 2);
    assert_int_equal(history_ended_count(history), 1);
    assert_int_equal(history_ended(history, 0)->pid, first->processes.items[1].pid);
    assert_non_null(history_of_process(history, &first->processes.items[1], SERIES_GPU));
    add_samples(history, 2, 1000);
    assert_in_range(history_ended_count(history), 1, 64);
    assert_null(history_of_process(history, &first->processes.items[1], SERIES_GPU));
    history_free(history);
    assert_int_equal(first->references, 1);
    snapshot_release(first);
}

// The hosts have the same PID, and GPUs with no UUID, so only their names tell them apart.
static void add_sample_of_host(History *history, const char *hostname, int64_t second, uint64_t bytes)
{
    Snapshot *snapshot = snapshot_new();
    snapshot->hostname = arena_string(&snapshot->arena, hostname);
    snapshot->time_ms = second * 1000;
    Gpu gpu = gpu_blank(0);
    Process process = process_blank(LASTING_PID);
    gpu.used = process.rss = snapshot->host.total = figure_of(bytes);
    snapshot->host.available = figure_of(0);
    SPAN_APPEND(&snapshot->arena, snapshot->gpus, gpu);
    SPAN_APPEND(&snapshot->arena, snapshot->processes, process);
    history_add(history, snapshot);
    snapshot_release(snapshot);
}

static void assert_two_samples(const History *history, const char *hostname, uint64_t older, uint64_t newer)
{
    const Snapshot *latest = history_latest(history, hostname);
    const Series *series[] = {history_of_host(history), history_of_gpu(history, latest->gpus.items),
                              history_of_process(history, latest->processes.items, SERIES_RSS)};
    assert_int_equal(history_length(history), 2);
    for (size_t i = 0; i < COUNT_OF(series); i++) {
        Figure values[2];
        series_read(history, series[i], values, 2);
        assert_int_equal(values[0].bytes, older);
        assert_int_equal(values[1].bytes, newer);
    }
}

static double rss_delta_on(const History *history, const char *hostname)
{
    return history_delta(history, history_latest(history, hostname)->processes.items, SERIES_RSS);
}

static void each_host_has_its_own_plots_and_deltas(void **state)
{
    (void)state;
    History *history = history_new(true);
    add_sample_of_host(history, "north", 1, 10);
    add_sample_of_host(history, "south", 1, 500);
    add_sample_of_host(history, "north", 2, 11);
    assert_two_samples(history, "north", 10, 11);
    assert_true(rss_delta_on(history, "north") == 1);
    add_sample_of_host(history, "south", 2, 520);
    assert_two_samples(history, "south", 500, 520);
    assert_true(rss_delta_on(history, "south") == 20);
    history_free(history);
}

static void the_host_that_has_been_away_the_longest_is_forgotten(void **state)
{
    (void)state;
    History *history = history_new(true);
    for (int number = 0; number < MOST_HOSTS + 36; number++) {
        char hostname[32];
        snprintf(hostname, sizeof hostname, "node%d", number);
        add_sample_of_host(history, hostname, number, 1);
    }
    assert_null(history_latest(history, "node35"));
    assert_non_null(history_latest(history, "node36"));
    history_free(history);
}

static void adopting_a_fuller_past_keeps_the_baseline(void **state)
{
    (void)state;
    History *history = history_new(true);
    add_sample_of_host(history, "north", 1, 10);
    history_restart(history);
    add_sample_of_host(history, "north", 9, 19);
    History *fuller = history_new(true);
    add_sample_of_host(fuller, "north", 8, 18);
    add_sample_of_host(fuller, "south", 8, 500);
    add_sample_of_host(fuller, "north", 9, 19);
    history_adopt(history, fuller);
    assert_two_samples(history, "north", 18, 19);
    assert_true(rss_delta_on(history, "north") == 9);
    add_sample_of_host(history, "south", 9, 520);
    assert_two_samples(history, "south", 500, 520);
    history_free(history);
}

static size_t heap_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    return (size_t)heap.uordblks + (size_t)heap.hblkhd;
}

static void memory_stays_flat_under_churn(void **state)
{
    (void)state;
    size_t before = heap_bytes();
    History *history = history_new(true);
    add_samples(history, 0, 5000);
    size_t filled = heap_bytes();
    add_samples(history, 5000, 30000);
    size_t after = heap_bytes();
    history_free(history);
    // A sanitizer has an allocator of its own, which the C library does not count.
    if (filled == before)
        skip();
    assert_in_range(after, 0, filled + 25000);
}

// "1.0GiB ? 2.0GiB": the values of all samples so far, oldest first
static Description describe_series(const Series *series)
{
    Figure values[HISTORY_SAMPLES];
    size_t count = history_length(machine.history);
    series_read(machine.history, series, values, count);
    Description text = {0};
    for (size_t i = 0; i < count; i++)
        description_add(&text, " ", "%s", figure_text(values[i], UNITS_AUTO).text);
    return text;
}

#define assert_gpu_plot(index, expected)                                                                     \
    assert_string_equal(describe_series(history_of_gpu(machine.history, gpu_at(index))).text, expected)
#define assert_process_plot(process, expected)                                                               \
    assert_string_equal(describe_series(history_of_process(machine.history, process, SERIES_GPU)).text,      \
                        expected)

static double gpu_delta(int32_t pid)
{
    return history_delta(machine.history, row_of(pid), SERIES_GPU);
}

static double rss_delta(int32_t pid)
{
    return history_delta(machine.history, row_of(pid), SERIES_RSS);
}

static void a_gpu_keeps_its_own_plot_when_it_takes_anothers_index(void **state)
{
    (void)state;
    set_gpu_count(2);
    machine.gpus[0].unattributed_bytes = 9 * GIB;
    machine.gpus[1].unattributed_bytes = GIB;
    take_sample();
    machine.gpus[0].removed = true;
    take_sample();
    assert_gpu_plot(0, "1.0GiB 1.0GiB");

    machine.gpus[0].removed = false;
    take_sample();
    assert_gpu_plot(0, "9.0GiB ? 9.0GiB");
    assert_gpu_plot(1, "1.0GiB 1.0GiB 1.0GiB");
}

static void a_plot_has_gaps_where_its_figure_was_unknown_or_stale(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    machine.driver = DRIVER_HANGS;
    take_sample();
    machine.driver = DRIVER_CRASHES;
    take_sample();
    machine.driver = DRIVER_WORKS;
    take_sample();
    assert_gpu_plot(0, "1.0GiB ? ? 1.0GiB");
    assert_process_plot(row_of(100), "1.0GiB ? ? 1.0GiB");
}

static void a_plot_shows_the_spikes_that_polls_saw(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    list_pid(0, 100, 5 * GIB);
    poll_driver();
    list_pid(0, 100, GIB);
    take_sample();
    list_pid(0, 100, 7 * GIB);
    poll_driver();
    unlist_pid(0, 100);
    kill_process(100);
    take_sample();
    assert_gpu_plot(0, "1.0GiB 5.0GiB 7.0GiB");
    assert_process_plot(history_ended(machine.history, 0), "1.0GiB 5.0GiB 7.0GiB");
}

static void the_next_owner_of_a_pid_starts_a_plot_of_its_own(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 8 * GIB);
    take_sample();
    kill_process(100);
    start_gpu_job(100, 0, GIB);
    take_sample();
    assert_process_plot(row_of(100), "? 1.0GiB");
}

static void the_hosts_plot_shows_its_used_memory(void **state)
{
    (void)state;
    take_sample();
    machine.host.memory.available = figure_of(120 * GIB);
    take_sample();
    assert_string_equal(describe_series(history_of_host(machine.history)).text, "32.0GiB 8.0GiB");
}

static void the_plot_of_a_kept_process_outlasts_its_ended_row(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    const Process kept = *row_of(100);
    assert_null(history_keep(machine.history, row_of(100)));
    unlist_pid(0, 100);
    kill_process(100);
    for (int i = 0; i < 8; i++)
        take_sample();
    assert_int_equal(history_ended_count(machine.history), 0);
    assert_process_plot(&kept, "1.0GiB ? ? ? ? ? ? ? ?");
}

static void the_gpu_that_has_been_away_the_longest_makes_room_for_a_new_one(void **state)
{
    (void)state;
    set_gpu_count(2);
    for (int number = 0; number < 2 * MAX_GPUS; number++) {
        snprintf(machine.gpus[1].record.uuid, GPU_NAME_BYTES, "GPU-%d", number);
        take_sample();
    }
    assert_null(history_of_gpu(machine.history, &(Gpu){.uuid = "GPU-0"}));
    assert_non_null(history_of_gpu(machine.history, &(Gpu){.uuid = "GPU-1"}));
    assert_non_null(history_of_gpu(machine.history, gpu_at(0)));
}

static void a_delta_counts_from_the_first_sample_until_a_baseline_is_set(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 2 * GIB);
    take_sample();
    list_pid(0, 100, 5 * GIB);
    fake_process(100)->reading.rss.bytes -= 30 * MIB;
    take_sample();
    assert_true(gpu_delta(100) == 3.0 * GIB);
    assert_true(rss_delta(100) == -30.0 * MIB);

    history_set_baseline(machine.history, machine.sample);
    list_pid(0, 100, 4 * GIB);
    take_sample();
    assert_true(gpu_delta(100) == -1.0 * GIB);
    assert_true(rss_delta(100) == 0);
}

static void a_process_that_started_after_the_baseline_counts_from_0(void **state)
{
    (void)state;
    machine.gpus[0].list = LIST_FAILS;
    take_sample();
    machine.gpus[0].list = LIST_WORKS;
    start_gpu_job(100, 0, 2 * GIB);
    take_sample();
    assert_true(gpu_delta(100) == 2.0 * GIB);
    assert_true(rss_delta(100) == 100.0 * MIB);
}

static void a_process_that_came_to_the_gpu_after_the_baseline_counts_its_rss_from_then(void **state)
{
    (void)state;
    start_process(INIT_PID, 100, "python3");
    take_sample();
    use_gpu(100, 0, 2 * GIB);
    take_sample();
    fake_process(100)->reading.rss.bytes += 30 * MIB;
    take_sample();
    assert_true(gpu_delta(100) == 2.0 * GIB);
    assert_true(rss_delta(100) == 30.0 * MIB);
}

static void a_delta_is_unknown_if_the_list_failed_at_the_baseline(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 8 * GIB);
    start_gpu_job(200, 0, 8 * GIB);
    give_to_other_user(200);
    machine.gpus[0].list = LIST_FAILS;
    take_sample();
    machine.gpus[0].list = LIST_WORKS;
    take_sample();
    assert_size(row_of(200)->gpu, 8 * GIB);
    assert_true(isnan(gpu_delta(100)));
    assert_true(isnan(gpu_delta(200)));
}

static void a_delta_is_unknown_if_one_of_a_jobs_gpus_was_unread_at_the_baseline(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_gpu_job(100, 0, 8 * GIB);
    use_gpu(100, 1, GIB);
    give_to_other_user(100);
    start_gpu_job(200, 1, GIB);
    machine.gpus[0].list = LIST_FAILS;
    take_sample();
    machine.gpus[0].list = LIST_WORKS;
    list_pid(1, 200, 2 * GIB);
    take_sample();
    assert_size(row_of(100)->gpu, 9 * GIB);
    assert_true(isnan(gpu_delta(100)));
    assert_true(gpu_delta(200) == (double)GIB);
}

static void a_delta_is_unknown_if_the_driver_hung_at_the_baseline(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    start_process(INIT_PID, 200, "python3");
    give_to_other_user(200);
    take_sample();
    machine.driver = DRIVER_HANGS;
    use_gpu(200, 0, 8 * GIB);
    take_sample();
    history_set_baseline(machine.history, machine.sample);
    machine.driver = DRIVER_WORKS;
    take_sample();
    assert_true(isnan(gpu_delta(100)));
    assert_true(isnan(gpu_delta(200)));
}

static void the_baseline_waits_for_the_drivers_first_answer(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 8 * GIB);
    machine.driver = DRIVER_STILL_STARTS;
    take_sample();
    machine.driver = DRIVER_WORKS;
    take_sample();
    assert_true(gpu_delta(100) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_newest_samples_read_back_at_any_age),
        cmocka_unit_test(a_jump_in_time_breaks_the_line),
        cmocka_unit_test(ended_processes_linger_and_are_then_forgotten),
        cmocka_unit_test(each_host_has_its_own_plots_and_deltas),
        cmocka_unit_test(the_host_that_has_been_away_the_longest_is_forgotten),
        cmocka_unit_test(adopting_a_fuller_past_keeps_the_baseline),
        cmocka_unit_test(memory_stays_flat_under_churn),
        MACHINE_TEST(a_gpu_keeps_its_own_plot_when_it_takes_anothers_index),
        MACHINE_TEST(a_plot_has_gaps_where_its_figure_was_unknown_or_stale),
        MACHINE_TEST(a_plot_shows_the_spikes_that_polls_saw),
        MACHINE_TEST(the_next_owner_of_a_pid_starts_a_plot_of_its_own),
        MACHINE_TEST(the_hosts_plot_shows_its_used_memory),
        MACHINE_TEST(the_plot_of_a_kept_process_outlasts_its_ended_row),
        MACHINE_TEST(the_gpu_that_has_been_away_the_longest_makes_room_for_a_new_one),
        MACHINE_TEST(a_delta_counts_from_the_first_sample_until_a_baseline_is_set),
        MACHINE_TEST(a_process_that_started_after_the_baseline_counts_from_0),
        MACHINE_TEST(a_process_that_came_to_the_gpu_after_the_baseline_counts_its_rss_from_then),
        MACHINE_TEST(a_delta_is_unknown_if_the_list_failed_at_the_baseline),
        MACHINE_TEST(a_delta_is_unknown_if_one_of_a_jobs_gpus_was_unread_at_the_baseline),
        MACHINE_TEST(a_delta_is_unknown_if_the_driver_hung_at_the_baseline),
        MACHINE_TEST(the_baseline_waits_for_the_drivers_first_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
