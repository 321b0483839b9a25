#include "unit.h"

#include "gpumemtop/model/history.h"

#include <malloc.h>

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_newest_samples_read_back_at_any_age),
        cmocka_unit_test(a_jump_in_time_breaks_the_line),
        cmocka_unit_test(ended_processes_linger_and_are_then_forgotten),
        cmocka_unit_test(memory_stays_flat_under_churn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
