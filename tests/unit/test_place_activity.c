// Whether anybody is computing on a GPU or a MIG instance.
#include "machine.h"

#include "gpumemtop/model/place_activity.h"

#include <math.h>

#define assert_place(gpu, instance, expected)                                                                \
    assert_int_equal(place_activity(machine.sample, gpu_at(gpu), instance), expected)

static void an_empty_gpu_is_idle_at_once_unless_it_is_more_than_five_percent_busy(void **state)
{
    (void)state;
    machine.gpus[0].record.utilization_percent = 5;
    take_sample();
    assert_place(0, NO_ID, PLACE_IDLE);
    machine.gpus[0].record.utilization_percent = 6;
    take_sample();
    assert_place(0, NO_ID, PLACE_BUSY);
}

static void a_gpu_is_quiet_until_its_processes_are_proven_idle(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    assert_place(0, NO_ID, PLACE_QUIET);
    wait_until_idle();
    assert_place(0, NO_ID, PLACE_IDLE);
}

static void light_work_of_one_process_makes_only_its_own_gpu_busy(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_gpu_job(100, 0, GIB);
    fake_process(100)->load = (ThreadLoad){.main_microseconds = 741, .main_wakeups = 2};
    start_gpu_job(200, 0, GIB);
    start_gpu_job(300, 1, GIB);
    wait_until_idle();
    assert_place(0, NO_ID, PLACE_BUSY);
    assert_place(1, NO_ID, PLACE_IDLE);
}

static void a_desktop_does_not_compute(void **state)
{
    (void)state;
    start_process(INIT_PID, 100, "Xorg");
    list_pid(0, 100, GIB)->lists = LIST_GRAPHICS;
    set_gpu_percent(0, 100, 2);
    take_sample();
    assert_place(0, NO_ID, PLACE_IDLE);
}

static void a_gpu_is_unknown_if_a_process_may_be_working_unseen(void **state)
{
    (void)state;
    set_gpu_count(3);
    start_gpu_job(100, 0, GIB);
    fake_process(100)->hidden = true;
    machine.gpus[1].unattributed_bytes = 8 * GIB;
    machine.gpus[2].list = LIST_FAILS;
    wait_until_idle();
    for (int32_t gpu = 0; gpu < 3; gpu++)
        assert_place(gpu, NO_ID, PLACE_UNKNOWN);
}

static void under_mig_only_an_empty_instance_is_known_to_be_idle(void **state)
{
    (void)state;
    machine.gpus[0].record.utilization_percent = NAN;
    add_mig_instance(0, 3);
    add_mig_instance(0, 5);
    start_gpu_job(100, 0, GIB)->instance = 3;
    set_gpu_percent(0, 100, NAN);
    wait_until_idle();
    assert_place(0, 3, PLACE_UNKNOWN);
    assert_place(0, 5, PLACE_IDLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(an_empty_gpu_is_idle_at_once_unless_it_is_more_than_five_percent_busy),
        MACHINE_TEST(a_gpu_is_quiet_until_its_processes_are_proven_idle),
        MACHINE_TEST(light_work_of_one_process_makes_only_its_own_gpu_busy),
        MACHINE_TEST(a_desktop_does_not_compute),
        MACHINE_TEST(a_gpu_is_unknown_if_a_process_may_be_working_unseen),
        MACHINE_TEST(under_mig_only_an_empty_instance_is_known_to_be_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
