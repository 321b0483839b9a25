// Which processes count as ones that we could not inspect.
#include "unit.h"

#include "gpumemtop/host/process_table.h"

static int64_t count_uninspected(ProcessEntry entry)
{
    ProcessEntry *entries[] = {&entry};
    const ProcessTable table = {.entries = {.items = entries, .count = 1}};
    return process_table_count_uninspected(&table);
}

static void a_live_process_counts_if_we_may_not_read_it(void **state)
{
    (void)state;
    assert_int_equal(count_uninspected((ProcessEntry){.access_denied = true, .virt = figure_of(GIB)}), 1);
    assert_int_equal(count_uninspected((ProcessEntry){.access_denied = false, .virt = figure_of(GIB)}), 0);
}

static void a_dead_or_exiting_process_does_not_count(void **state)
{
    (void)state;
    assert_int_equal(count_uninspected((ProcessEntry){.access_denied = true, .ended = true}), 0);
    assert_int_equal(count_uninspected((ProcessEntry){.access_denied = true, .stat.zombie = true}), 0);
    assert_int_equal(count_uninspected((ProcessEntry){.access_denied = true, .virt = figure_of(0)}), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_live_process_counts_if_we_may_not_read_it),
        cmocka_unit_test(a_dead_or_exiting_process_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
