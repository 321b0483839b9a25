// How the tracer's totals and the driver's figure are joined, and when a site counts as growing.
#include "assertions.h"

#include "gpumemtop/model/gpu_watch.h"
#include "gpumemtop/model/site_growth.h"

static TraceCopy copy;
static GpuWatch watch;
static TraceGpu *const gpu = &copy.head.gpus[0];

static int forget(void **state)
{
    (void)state;
    gpu_watch_free(&watch);
    watch = (GpuWatch){0};
    copy = (TraceCopy){0};
    return 0;
}

static void tracer_has(uint64_t allocated, uint64_t stacks)
{
    gpu->context_count = 1;
    gpu->now = (TraceParts){.allocated = allocated, .stacks = stacks};
    copy.head.events++;
    if (trace_parts_total(&gpu->now) > trace_parts_total(&gpu->peak)) {
        gpu->peak = gpu->now;
        gpu->peak_event = copy.head.events;
    }
    gpu->peak_visits += trace_parts_total(&gpu->now) == trace_parts_total(&gpu->peak);
}

static void driver_says(uint64_t bytes)
{
    gpu_watch_update(&watch, &copy, 0, (DriverReading){.bytes = figure_of(bytes)});
}

static void driver_says_nothing(void)
{
    gpu_watch_update(&watch, &copy, 0, (DriverReading){0});
}

static void without_a_reading_the_context_is_unknown(void **state)
{
    (void)state;
    tracer_has(100, 10);
    driver_says_nothing();
    driver_says(109);
    assert_int_equal(watch.peak.parts.allocated, 100);
    assert_unknown(watch.peak.context);
    assert_unknown(gpu_watch_now(&watch, gpu).context);
}

static void a_spike_between_readings_gets_the_context_of_the_next(void **state)
{
    (void)state;
    tracer_has(0, 10);
    driver_says(40);
    tracer_has(1000, 10);
    tracer_has(0, 10);
    driver_says(90);
    driver_says(100);
    assert_size(watch.peak.context, 80);
    assert_true(watch.peak.is_estimate);
    assert_size(gpu_watch_now(&watch, gpu).context, 90);
}

static void a_launch_just_before_a_free_raises_a_peak_that_was_measured(void **state)
{
    (void)state;
    tracer_has(100, 10);
    driver_says(140);
    tracer_has(0, 10);
    driver_says(180);
    assert_int_equal(watch.peak.parts.allocated, 100);
    assert_size(watch.peak.context, 170);
}

static void a_spike_before_the_first_reading_gets_that_readings_context(void **state)
{
    (void)state;
    tracer_has(1000, 10);
    tracer_has(0, 10);
    driver_says(40);
    assert_int_equal(watch.peak.parts.allocated, 1000);
    assert_size(watch.peak.context, 30);
}

static void a_reading_at_the_peak_replaces_the_estimate_even_with_a_lower_figure(void **state)
{
    (void)state;
    tracer_has(0, 10);
    driver_says(60);
    tracer_has(100, 10);
    driver_says_nothing();
    driver_says(140);
    assert_size(watch.peak.context, 30);
    assert_false(watch.peak.is_estimate);
}

static void a_growing_context_can_make_a_later_moment_the_peak(void **state)
{
    (void)state;
    tracer_has(100, 10);
    driver_says(140);
    tracer_has(50, 10);
    driver_says(90);
    driver_says(150);
    assert_int_equal(watch.peak.parts.allocated, 50);
    assert_size(watch.peak.context, 90);
}

static void stacks_that_a_launch_enlarged_are_not_counted_twice(void **state)
{
    (void)state;
    tracer_has(0, 10);
    driver_says(40);
    driver_says(240);
    tracer_has(0, 210);
    driver_says_nothing();
    assert_int_equal(watch.peak.parts.stacks, 210);
    assert_size(watch.peak.context, 30);
}

static void a_figure_that_shrinks_as_the_process_ends_is_ignored(void **state)
{
    (void)state;
    tracer_has(100, 10);
    driver_says(140);
    gpu_watch_update(&watch, &copy, 0, (DriverReading){figure_of(120), .may_be_shrinking = true});
    assert_size(gpu_watch_now(&watch, gpu).context, 30);
    driver_says(120);
    assert_size(gpu_watch_now(&watch, gpu).context, 10);
}

static void a_reading_counts_only_if_no_call_came_near_it(void **state)
{
    (void)state;
    const TraceActivity still = {.resizes = 3};
    const TraceActivity in_call = {.resizes = 3, .has_call = true};
    assert_true(trace_was_still(still, still));
    assert_false(trace_was_still(in_call, still));
    assert_false(trace_was_still(still, in_call));
    assert_false(trace_was_still(still, (TraceActivity){.resizes = 4}));
}

// The site's size at each second.
static double rate_after(int seconds, uint64_t (*bytes_at)(int second))
{
    SiteGrowth growth = {0};
    for (int second = 0; second <= seconds; second++)
        site_growth_add(&growth, bytes_at(second), second);
    return site_growth_rate(&growth, seconds);
}

static uint64_t loading_for_ten_seconds(int second)
{
    return 100 * (uint64_t)(second < 10 ? second + 1 : 11);
}

static uint64_t a_step_each_minute(int second)
{
    return 600 * (uint64_t)(1 + second / 60);
}

static uint64_t filling_and_emptying(int second)
{
    return 100 * (uint64_t)(1 + second % 4);
}

static void a_site_grows_from_its_third_rise_until_the_next_is_overdue(void **state)
{
    (void)state;
    assert_true(rate_after(1, loading_for_ten_seconds) == 0);
    assert_true(rate_after(10, loading_for_ten_seconds) == 100);
    assert_true(rate_after(16, loading_for_ten_seconds) == 0);
    assert_true(rate_after(119, a_step_each_minute) == 0);
    assert_true(rate_after(230, a_step_each_minute) == 10);
    assert_true(rate_after(63, filling_and_emptying) == 0);
}

#define WATCH_TEST(test) cmocka_unit_test_teardown(test, forget)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WATCH_TEST(without_a_reading_the_context_is_unknown),
        WATCH_TEST(a_spike_between_readings_gets_the_context_of_the_next),
        WATCH_TEST(a_launch_just_before_a_free_raises_a_peak_that_was_measured),
        WATCH_TEST(a_spike_before_the_first_reading_gets_that_readings_context),
        WATCH_TEST(a_reading_at_the_peak_replaces_the_estimate_even_with_a_lower_figure),
        WATCH_TEST(a_growing_context_can_make_a_later_moment_the_peak),
        WATCH_TEST(stacks_that_a_launch_enlarged_are_not_counted_twice),
        WATCH_TEST(a_figure_that_shrinks_as_the_process_ends_is_ignored),
        cmocka_unit_test(a_reading_counts_only_if_no_call_came_near_it),
        cmocka_unit_test(a_site_grows_from_its_third_rise_until_the_next_is_overdue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
