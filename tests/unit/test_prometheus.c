// Which metrics a sample has under a filter for GPUs, and while the driver hangs.
#include "machine.h"

#include "gpumemtop/format/format.h"

#include <stdio.h>
#include <string.h>

// The values of the metrics whose names start with `prefix`, in order, with a space after each.
static ShortText values_of(const char *prefix, Filter filter)
{
    const View view = {.filter = filter};
    RowList rows = view_rows(&view, machine.sample, machine.history, ENDED_NONE);
    Buffer metrics = {0};
    format_prometheus(&(Report){machine.sample, &rows, &view, NULL}, &metrics);
    ShortText values = {0};
    for (char *rest = metrics.bytes; rest;) {
        const char *line = strsep(&rest, "\n");
        if (strncmp(line, prefix, strlen(prefix)) != 0)
            continue;
        size_t length = strlen(values.text);
        snprintf(values.text + length, sizeof values.text - length, "%s ", strrchr(line, ' ') + 1);
    }
    buffer_free(&metrics);
    row_list_free(&rows);
    return values;
}

static void a_workload_counts_all_its_memory_on_a_gpu_that_is_shown(void **state)
{
    (void)state;
    set_gpu_count(2);
    add_mig_instance(0, 3);
    add_mig_instance(0, 5);
    start_gpu_job(100, 0, 4000)->instance = 3;
    const UsageRecord first = machine.gpus[0].usages.items[0];
    UsageRecord *second = ARRAY_PUSH(machine.gpus[0].usages);
    *second = first;
    second->instance = 5;
    second->bytes = figure_of(300);
    use_gpu(100, 1, 20);
    take_sample();
    assert_string_equal(values_of("gpumemtop_workload", (Filter){0}).text, "4300 20 ");
    assert_string_equal(values_of("gpumemtop_workload", (Filter){.gpus = "1"}).text, "20 ");
    assert_string_equal(values_of("gpumemtop_workload", (Filter){.gpus = "MIG-00000003"}).text, "4300 ");
}

static void stale_figures_are_left_out_and_the_gpu_counts_as_down(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 4000);
    take_sample();
    assert_string_equal(values_of("gpumemtop_gpu_memory_used", (Filter){0}).text, "4000 ");
    assert_string_equal(values_of("gpumemtop_gpu_up", (Filter){0}).text, "1 ");
    machine.driver = DRIVER_HANGS;
    take_sample();
    assert_string_equal(values_of("gpumemtop_gpu_memory", (Filter){0}).text, "");
    assert_string_equal(values_of("gpumemtop_workload", (Filter){0}).text, "");
    assert_string_equal(values_of("gpumemtop_gpu_up", (Filter){0}).text, "0 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_workload_counts_all_its_memory_on_a_gpu_that_is_shown),
        MACHINE_TEST(stale_figures_are_left_out_and_the_gpu_counts_as_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
