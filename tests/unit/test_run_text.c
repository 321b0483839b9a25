// What the report of `run` says of children that outlive the command.
#include "unit.h"

#include "gpumemtop/model/ids.h"
#include "gpumemtop/present/run_text.h"

#include <stdio.h>
#include <string.h>

// A command that was never seen on a GPU.
static RunResult result_with_leftovers(size_t count)
{
    RunResult result = {.command = "sh", .signal = NO_ID, .peaks.gpu_samples = 9};
    result.peaks.gpu_peak = count > 0 ? FIGURE_UNKNOWN : figure_of(0);
    result.peaks.leftovers.count = result.peaks.leftovers.total = count;
    for (size_t i = 0; i < count; i++)
        result.peaks.leftovers.items[i] = (RunLeftover){.pid = 100 + (int32_t)i, .name = "job"};
    return result;
}

static bool says(const RunResult *result, const char *words)
{
    Buffer text = {0};
    run_text(result, &(RunStyle){0}, &text);
    bool found = strstr(buffer_text(&text), words) != NULL;
    buffer_free(&text);
    return found;
}

static void a_running_child_is_named_with_advice_and_srun_is_not_blamed(void **state)
{
    (void)state;
    RunResult result = result_with_leftovers(1);
    assert_true(says(&result, "a child is still running: PID 100 (job), so"));
    assert_true(says(&result, "'wait'"));
    assert_true(says(&result, "peak GPU memory    ?"));
    assert_false(says(&result, "not measured"));
    assert_false(says(&result, "srun"));
    result = result_with_leftovers(0);
    assert_true(says(&result, "srun"));
    assert_false(says(&result, "still running"));
}

static void many_running_children_are_counted(void **state)
{
    (void)state;
    RunResult result = result_with_leftovers(MOST_LEFTOVERS_NAMED);
    result.peaks.leftovers.total = 100;
    assert_true(
        says(&result, "children are still running: PID 100 (job), PID 101 (job), PID 102 (job) and 97 more"));
}

static void a_running_child_does_not_hide_a_failure_of_the_driver(void **state)
{
    (void)state;
    RunResult result = result_with_leftovers(1);
    snprintf(result.peaks.problem, sizeof result.peaks.problem, "the driver crashed");
    assert_true(says(&result, "GPU memory was not measured"));
    assert_true(says(&result, "still running"));
}

static void a_running_childs_name_is_cleaned(void **state)
{
    (void)state;
    RunResult result = result_with_leftovers(1);
    result.peaks.leftovers.items[0] = (RunLeftover){.pid = 100, .name = "a\033[2J"};
    assert_true(says(&result, "(a\uFFFD[2J)"));
}

static void huge_pages_get_a_line_only_if_there_were_any(void **state)
{
    (void)state;
    RunResult result = result_with_leftovers(0);
    assert_false(says(&result, "huge pages"));
    result.peaks.huge_sum_peak_bytes = 2 * GIB;
    assert_true(says(&result, "peak huge pages    2.0GiB"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_running_child_is_named_with_advice_and_srun_is_not_blamed),
        cmocka_unit_test(many_running_children_are_counted),
        cmocka_unit_test(a_running_child_does_not_hide_a_failure_of_the_driver),
        cmocka_unit_test(a_running_childs_name_is_cleaned),
        cmocka_unit_test(huge_pages_get_a_line_only_if_there_were_any),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
