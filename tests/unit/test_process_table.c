// What the table knows of a process: whether we could inspect it, and whether it is a fork.
#include "unit.h"

#include "gpumemtop/host/process_table.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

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

static void a_fork_is_told_from_a_process_that_has_called_exec(void **state)
{
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        pause();
        _exit(0);
    }
    assert_true(child > 0);
    ProcStat of_child = {0};
    int error = proc_read_stat(child, &of_child);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_int_equal(error, 0);
    assert_true(of_child.is_fork);

    ProcStat own = {0};
    assert_int_equal(proc_read_stat(getpid(), &own), 0);
    assert_false(own.is_fork);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_live_process_counts_if_we_may_not_read_it),
        cmocka_unit_test(a_dead_or_exiting_process_does_not_count),
        cmocka_unit_test(a_fork_is_told_from_a_process_that_has_called_exec),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
