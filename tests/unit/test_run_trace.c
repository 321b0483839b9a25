// The limits of `run`, and what the report of a trace leads with and leaves out.
#include "assertions.h"

#include "gpumemtop/present/run_text.h"
#include "gpumemtop/present/run_trace_text.h"

#include <string.h>

static Arena arena;
static RunTrace trace;
static RunResult result;

static int start_result(void **state)
{
    (void)state;
    arena_free(&arena);
    trace = (RunTrace){0};
    result = (RunResult){.command = "job", .signal = NO_ID, .trace = &trace};
    result.peaks.gpus.count = 1;
    result.peaks.gpu_peak = figure_of(GIB);
    return 0;
}

// It holds one block from its peak to its exit, beside a context of 500 MiB. Returns its peak.
static GpuSplit *add_process(int32_t pid, const char *owner, uint64_t bytes)
{
    GpuSplit split = {.pid = pid, .moment = MOMENT_PEAK};
    CallSite site = {.owner = owner, .python = {.path = "/src/train.py", .line = (uint32_t)pid}};
    holdings_add(&arena, &split.holdings[HOLDINGS_DEVICE], (SiteShare){site, bytes, 1, 0});
    holdings_finish(&arena, &split.holdings[HOLDINGS_DEVICE]);
    for (size_t part = 0; part < SPLIT_PART_COUNT; part++)
        split.parts[part] = figure_of(0);
    split.parts[SPLIT_ALLOCATIONS] = figure_of(bytes);
    split.parts[SPLIT_CONTEXT] = figure_of(500 * MIB);
    SPAN_APPEND(&arena, trace.splits, split);
    split.moment = MOMENT_EXIT;
    SPAN_APPEND(&arena, trace.splits, split);
    return &trace.splits.items[trace.splits.count - 2];
}

static const char *summary(void)
{
    return run_trace_summary(&arena, &result, UNITS_AUTO);
}

static bool report_says(bool all, const char *words)
{
    Buffer text = {0};
    run_text(&result, &(RunStyle){.width = 200, .all = all}, &text);
    bool is_found = strstr(buffer_text(&text), words) != NULL;
    buffer_free(&text);
    return is_found;
}

static Figure measured(RunLimitKind kind)
{
    result.limits[kind].most = figure_of(2 * GIB);
    run_limits_measure(result.limits, &result.peaks, &trace);
    return result.limits[kind].measured;
}

static void a_frameworks_cache_is_not_called_a_leak(void **state)
{
    (void)state;
    add_process(1, "PyTorch's cache", GIB);
    assert_text(summary(),
                "At its peak, PID 1 held 1.5GiB of GPU 0: 1.0GiB for PyTorch's cache and 500MiB for "
                "CUDA's context and kernels; it allocated the most near train.py:1.");
}

static void a_leak_is_blamed_only_if_the_command_succeeded(void **state)
{
    (void)state;
    add_process(1, SITE_OWNER_PROGRAM, MIB);
    assert_true(text_ends_with(
        summary(), "1.0MiB for your program; your code never freed 1.0MiB, allocated near train.py:1."));
    result.exit_status = 1;
    assert_false(text_contains(summary(), "never freed"));
}

static void without_the_context_the_total_is_a_lower_bound(void **state)
{
    (void)state;
    add_process(1, "NCCL", GIB)->parts[SPLIT_CONTEXT] = FIGURE_UNKNOWN;
    assert_true(text_contains(summary(), "held at least 1.0GiB"));
    assert_true(report_says(false, "?          total: the driver gave no figure"));
}

static void the_process_that_ran_out_of_memory_leads_and_one_that_went_on_does_not(void **state)
{
    (void)state;
    add_process(1, "NCCL", 9 * GIB);
    GpuSplit *small = add_process(2, "NCCL", GIB);
    Failure *failure = SPAN_PUSH(&arena, small->failures);
    *failure = (Failure){.requested = figure_of(8 * GIB), .site.owner = "NCCL", .outcome = OUTCOME_WENT_ON};
    result.exit_status = 1;
    assert_true(text_starts_with(summary(), "At its peak, PID 1, one of 2 processes, held"));
    failure->outcome = OUTCOME_NONE;
    assert_text(summary(),
                "PID 2 ran out of memory: NCCL asked GPU 0 for 8.0GiB; the process held ?, and who else "
                "was on the GPU is unknown.");
}

static void a_request_that_succeeds_at_the_second_attempt_is_no_headline(void **state)
{
    (void)state;
    GpuSplit *peak = add_process(1, "NCCL", GIB);
    *SPAN_PUSH(&arena, peak->failures) = (Failure){.site.owner = "NCCL", .outcome = OUTCOME_RECOVERED};
    assert_false(report_says(false, "ut of memory"));
    assert_true(report_says(false, "Had to free memory and try again"));
}

static void growth_at_the_end_and_a_reset_are_in_the_sentence(void **state)
{
    (void)state;
    GpuSplit *peak = add_process(1, "PyTorch's cache", GIB);
    peak->holdings[HOLDINGS_DEVICE].sites.items[0].growth = 16 * MIB;
    assert_true(text_ends_with(summary(), "; PyTorch's cache near train.py:1 was still growing by 16MiB/s."));
    peak[1].holdings[HOLDINGS_RESET].bytes = GIB;
    assert_true(text_contains(summary(), "; 1.0GiB was freed only by cudaDeviceReset"));
}

static void of_many_processes_the_largest_and_the_leakiest_are_shown_in_full(void **state)
{
    (void)state;
    for (int32_t pid = 1; pid <= 30; pid++)
        add_process(pid, pid == 3 ? SITE_OWNER_PROGRAM : "NCCL", (uint64_t)pid * GIB);
    assert_true(text_starts_with(summary(), "At its peak, PID 3, one of 30"));
    assert_true(report_says(false, "PID 30 at its peak\n"));
    assert_true(report_says(false, "PID 3 at its peak\n"));
    assert_true(report_says(false, "And 28 more"));
    assert_false(report_says(false, "PID 1 at its peak\n"));
    assert_true(report_says(true, "PID 1 at its peak\n"));
}

static void unfreed_memory_is_unknown_unless_every_process_was_traced_to_its_end(void **state)
{
    (void)state;
    assert_unknown(measured(LIMIT_UNFREED));
    add_process(1, SITE_OWNER_GRAPHS, GIB);
    GpuSplit *last = add_process(2, "NCCL", MIB) + 1;
    assert_size(measured(LIMIT_UNFREED), MIB);
    last->moment = MOMENT_NOW;
    assert_unknown(measured(LIMIT_UNFREED));
    last->moment = MOMENT_EXIT;
    result.peaks.leftovers.total = 1;
    assert_unknown(measured(LIMIT_UNFREED));
    assert_true(run_limit_fails(&result.limits[LIMIT_UNFREED]));
}

static void the_trace_can_fail_the_gpu_limit_but_not_pass_it_without_the_driver(void **state)
{
    (void)state;
    result.peaks.gpu_peak = FIGURE_UNKNOWN;
    add_process(1, "NCCL", MIB);
    assert_unknown(measured(LIMIT_GPU));
    add_process(2, "NCCL", 3 * GIB);
    assert_size(measured(LIMIT_GPU), 3 * GIB + 500 * MIB);
}

#define RESULT_TEST(test) cmocka_unit_test_setup_teardown(test, start_result, start_result)

int main(void)
{
    const struct CMUnitTest tests[] = {
        RESULT_TEST(a_frameworks_cache_is_not_called_a_leak),
        RESULT_TEST(a_leak_is_blamed_only_if_the_command_succeeded),
        RESULT_TEST(without_the_context_the_total_is_a_lower_bound),
        RESULT_TEST(the_process_that_ran_out_of_memory_leads_and_one_that_went_on_does_not),
        RESULT_TEST(a_request_that_succeeds_at_the_second_attempt_is_no_headline),
        RESULT_TEST(growth_at_the_end_and_a_reset_are_in_the_sentence),
        RESULT_TEST(of_many_processes_the_largest_and_the_leakiest_are_shown_in_full),
        RESULT_TEST(unfreed_memory_is_unknown_unless_every_process_was_traced_to_its_end),
        RESULT_TEST(the_trace_can_fail_the_gpu_limit_but_not_pass_it_without_the_driver),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
