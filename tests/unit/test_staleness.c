// Which figures are marked as too old to pass for current ones.
#include "assertions.h"
#include "machine.h"

static void while_the_driver_hangs_its_figures_are_stale_and_host_figures_go_on(void **state)
{
    (void)state;
    add_mig_instance(0, 3);
    start_gpu_job(100, 0, 2 * GIB)->instance = 3;
    take_sample();

    machine.driver = DRIVER_HANGS;
    list_pid(0, 100, 3 * GIB);
    fake_process(100)->reading.rss = figure_of(200 * MIB);
    take_sample();
    assert_true(gpu_at(0)->stale);
    assert_stale_size(gpu_at(0)->used, 2 * GIB);
    assert_stale_size(gpu_at(0)->free, 78 * GIB);
    assert_stale_size(gpu_at(0)->unattributed, 0);
    assert_stale_size(gpu_at(0)->orphaned, 0);
    assert_stale_size(gpu_at(0)->instances.items[0].free, 18 * GIB);
    assert_stale_size(row_of(100)->gpu, 2 * GIB);
    assert_stale_size(row_of(100)->gpus.items[0].bytes, 2 * GIB);
    assert_size(row_of(100)->rss, 200 * MIB);
    assert_size(row_of(100)->uva, 12 * GIB);

    machine.driver = DRIVER_WORKS;
    take_sample();
    assert_false(gpu_at(0)->stale);
    assert_size(row_of(100)->gpu, 3 * GIB);
}

static void a_stale_figure_is_no_interval_peak(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 2 * GIB);
    take_sample();
    machine.driver = DRIVER_HANGS;
    take_sample();
    assert_unknown(gpu_at(0)->interval_peak_used);
    assert_unknown(row_of(100)->gpu_interval_peak);
    assert_size(gpu_at(0)->peak_used, 2 * GIB);
    assert_size(row_of(100)->gpu_peak, 2 * GIB);
}

static void a_death_during_a_hang_is_not_said_to_leave_memory_behind(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 2 * GIB);
    take_sample();
    assert_size(gpu_at(0)->orphaned, 0);
    machine.driver = DRIVER_HANGS;
    kill_process(100);
    take_sample();
    assert_rows(machine.sample, "100 gone compute");
    assert_unknown(gpu_at(0)->orphaned);
}

static void mappings_are_stale_from_half_a_second_on(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fake_process(100)->reading.uva_age_seconds = 0.49;
    take_sample();
    assert_size(row_of(100)->uva, 12 * GIB);

    fake_process(100)->reading.uva_age_seconds = 0.5;
    take_sample();
    assert_stale_size(row_of(100)->uva, 12 * GIB);
    assert_stale_size(row_of(100)->pinned, 0);
    assert_size(row_of(100)->gpu, GIB);
}

static void a_process_is_as_old_as_its_oldest_figure(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101)->reading.uva_age_seconds = 5;
    fork_process(100, 102)->reading.pss_age_seconds = 7;
    start_process(INIT_PID, 200, "editor");
    take_sample();
    machine.driver = DRIVER_HANGS;
    take_sample();
    take_sample();
    assert_true(row_of(100)->age_seconds == 2);
    assert_true(row_of(101)->age_seconds == 5);
    assert_true(row_of(102)->age_seconds == 7);
    assert_true(row_of(200)->age_seconds == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(while_the_driver_hangs_its_figures_are_stale_and_host_figures_go_on),
        MACHINE_TEST(a_stale_figure_is_no_interval_peak),
        MACHINE_TEST(a_death_during_a_hang_is_not_said_to_leave_memory_behind),
        MACHINE_TEST(mappings_are_stale_from_half_a_second_on),
        MACHINE_TEST(a_process_is_as_old_as_its_oldest_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
