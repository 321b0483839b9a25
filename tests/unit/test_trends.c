// Which figures of a sample are marked as growing, and each process's CPU use.
#include "assertions.h"
#include "machine.h"

#include <math.h>

#define STEP (16 * MIB)
enum { STEPS = 30 };

static bool is_growing(GrowthRate growth)
{
    return !isnan(growth.bytes_per_second);
}

// The job ends up with 1 GiB and STEPS steps, one for each sample.
static void start_growing_job(int32_t pid, size_t gpu)
{
    start_gpu_job(pid, gpu, GIB);
    for (uint64_t step = 0; step <= STEPS; step++) {
        list_pid(gpu, pid, GIB + step * STEP);
        take_sample();
    }
    assert_true(is_growing(row_of(pid)->gpu_growth));
    assert_true(is_growing(gpu_at((int32_t)gpu)->growth));
}

static void a_steady_rise_has_a_rate_and_a_time_until_the_gpu_is_full(void **state)
{
    (void)state;
    start_growing_job(100, 0);
    assert_int_equal(llround(row_of(100)->gpu_growth.bytes_per_second), STEP);
    assert_true(row_of(100)->gpu_growth.window_seconds > 0);
    assert_false(is_growing(row_of(100)->rss_growth));
    assert_int_equal(llround(gpu_at(0)->growth.bytes_per_second), STEP);
    // 79 GiB is 5056 steps, and 30 of them are taken.
    assert_int_equal(llround(gpu_at(0)->seconds_to_full), 5026);
}

static void a_jump_or_a_sawtooth_is_never_marked(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_gpu_job(100, 0, GIB);
    start_gpu_job(200, 1, GIB);
    for (uint64_t sample = 0; sample < 60; sample++) {
        list_pid(0, 100, sample < 5 ? GIB : 5 * GIB);
        list_pid(1, 200, GIB + STEP * (sample % 6));
        take_sample();
        assert_false(is_growing(row_of(100)->gpu_growth));
        assert_false(is_growing(row_of(200)->gpu_growth));
        assert_true(isnan(gpu_at(0)->seconds_to_full));
        assert_true(isnan(gpu_at(1)->seconds_to_full));
    }
    assert_size(row_of(100)->gpu_peak, 5 * GIB);
    assert_size(row_of(200)->gpu_peak, GIB + 5 * STEP);
}

static void the_mark_clears_when_the_rise_stops(void **state)
{
    (void)state;
    start_growing_job(100, 0);
    assert_size(row_of(100)->gpu_peak, GIB + STEPS * STEP);
    for (int i = 0; i < 30; i++)
        take_sample();
    assert_false(is_growing(row_of(100)->gpu_growth));
}

static void growing_rss_is_marked(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    for (int i = 0; i < STEPS; i++) {
        fake_process(100)->reading.rss.bytes += MIB;
        take_sample();
    }
    assert_int_equal(llround(row_of(100)->rss_growth.bytes_per_second), MIB);
    assert_false(is_growing(row_of(100)->gpu_growth));
}

static void the_mark_is_off_only_while_the_figure_is_stale(void **state)
{
    (void)state;
    start_growing_job(100, 0);
    machine.driver = DRIVER_HANGS;
    take_sample();
    assert_false(is_growing(row_of(100)->gpu_growth));
    assert_true(isnan(gpu_at(0)->seconds_to_full));

    machine.driver = DRIVER_WORKS;
    take_sample();
    assert_true(is_growing(row_of(100)->gpu_growth));
}

static void growth_ends_with_the_process(void **state)
{
    (void)state;
    start_growing_job(100, 0);
    kill_process(100);
    take_sample();
    assert_false(is_growing(row_of(100)->gpu_growth));
    assert_true(isnan(gpu_at(0)->seconds_to_full));
}

static void growth_ends_with_a_process_that_dies_while_the_driver_hangs(void **state)
{
    (void)state;
    start_growing_job(100, 0);
    machine.driver = DRIVER_HANGS;
    take_sample();
    kill_process(100);
    take_sample();
    machine.driver = DRIVER_WORKS;
    take_sample();
    assert_false(is_growing(row_of(100)->gpu_growth));
    assert_true(isnan(gpu_at(0)->seconds_to_full));
}

static void a_gpu_goes_on_growing_when_a_steady_process_dies(void **state)
{
    (void)state;
    start_gpu_job(50, 0, GIB);
    start_growing_job(100, 0);
    kill_process(50);
    take_sample();
    assert_true(is_growing(gpu_at(0)->growth));
}

static void growth_stays_with_its_process_while_others_come_and_go(void **state)
{
    (void)state;
    start_gpu_job(50, 0, 0);
    start_gpu_job(150, 0, 0);
    start_growing_job(100, 0);
    for (int32_t pid = 50; pid <= 150; pid += 100) {
        kill_process(pid);
        unlist_pid(0, pid);
        start_gpu_job(pid + 1, 0, 0);
    }
    take_sample();
    assert_true(is_growing(row_of(100)->gpu_growth));
    assert_false(is_growing(row_of(51)->gpu_growth));
}

static void the_next_owner_of_a_pid_is_not_growing(void **state)
{
    (void)state;
    start_growing_job(100, 0);
    kill_process(100);
    start_gpu_job(100, 0, GIB + (STEPS + 1) * STEP);
    take_sample();
    assert_false(is_growing(row_of(100)->gpu_growth));
}

static void growth_follows_its_gpu_to_a_new_index(void **state)
{
    (void)state;
    set_gpu_count(3);
    start_growing_job(100, 1);
    machine.gpus[0].removed = true;
    take_sample();
    assert_true(is_growing(gpu_at(0)->growth));
    assert_false(is_growing(gpu_at(1)->growth));
}

static void cpu_use_is_that_since_the_previous_sample(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fake_process(100)->reading.cpu_seconds = 60;
    take_sample();
    assert_true(isnan(row_of(100)->cpu_percent));

    fake_process(100)->reading.cpu_seconds = 62.5;
    take_sample();
    assert_true(row_of(100)->cpu_percent == 250);

    take_sample();
    assert_true(row_of(100)->cpu_percent == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_steady_rise_has_a_rate_and_a_time_until_the_gpu_is_full),
        MACHINE_TEST(a_jump_or_a_sawtooth_is_never_marked),
        MACHINE_TEST(the_mark_clears_when_the_rise_stops),
        MACHINE_TEST(growing_rss_is_marked),
        MACHINE_TEST(the_mark_is_off_only_while_the_figure_is_stale),
        MACHINE_TEST(growth_ends_with_the_process),
        MACHINE_TEST(growth_ends_with_a_process_that_dies_while_the_driver_hangs),
        MACHINE_TEST(a_gpu_goes_on_growing_when_a_steady_process_dies),
        MACHINE_TEST(growth_stays_with_its_process_while_others_come_and_go),
        MACHINE_TEST(the_next_owner_of_a_pid_is_not_growing),
        MACHINE_TEST(growth_follows_its_gpu_to_a_new_index),
        MACHINE_TEST(cpu_use_is_that_since_the_previous_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
