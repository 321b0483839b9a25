// Which PIDs a sample lists as ended. Each GPU process is listed once.
#include "assertions.h"
#include "machine.h"

#define assert_next_sample_ends(expected) (take_sample(), assert_pids(machine.sample->ended, expected))

static void a_gpu_process_and_its_worker_end_but_other_processes_do_not(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    start_process(INIT_PID, 200, "editor");
    assert_next_sample_ends("");
    kill_process(100);
    unlist_pid(0, 100);
    kill_process(101);
    kill_process(200);
    assert_next_sample_ends("100 101");
    assert_next_sample_ends("");
}

static void a_dead_process_ends_only_when_the_driver_lets_go(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    kill_process(100);
    assert_next_sample_ends("");
    assert_next_sample_ends("");
    unlist_pid(0, 100);
    assert_next_sample_ends("100");
}

static void a_process_that_leaves_the_gpu_and_lives_on_has_not_ended(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    start_gpu_job(200, 0, GIB);
    give_to_other_user(200);
    take_sample();
    exec_program(100, "editor");
    unlist_pid(0, 100);
    unlist_pid(0, 200);
    assert_next_sample_ends("");
}

static void a_zombie_and_a_process_that_is_exiting_have_ended(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    start_gpu_job(200, 0, GIB);
    take_sample();
    make_zombie(100);
    begin_exit(200);
    unlist_pid(0, 100);
    unlist_pid(0, 200);
    assert_next_sample_ends("100 200");
    kill_process(100);
    kill_process(200);
    assert_next_sample_ends("");
}

static void a_process_has_ended_if_another_has_its_pid(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    kill_process(100);
    start_gpu_job(100, 0, GIB);
    assert_next_sample_ends("100");
}

static void a_hidden_process_ends_only_if_it_no_longer_exists(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fake_process(100)->hidden = true;
    start_gpu_job(200, 0, GIB);
    take_sample();
    kill_process(100);
    fake_process(200)->hidden = true;
    unlist_pid(0, 100);
    unlist_pid(0, 200);
    assert_next_sample_ends("100");
}

static void a_dead_process_ends_though_a_hidden_one_has_its_pid(void **state)
{
    (void)state;
    list_pid(0, 100, GIB);
    take_sample();
    start_process(INIT_PID, 100, "newcomer")->hidden = true;
    unlist_pid(0, 100);
    assert_next_sample_ends("100");
}

static void a_foreign_pid_never_ends(void **state)
{
    (void)state;
    machine.host.in_pid_namespace = machine.driver_gives_host_pids = true;
    list_pid(0, 100, GIB);
    take_sample();
    unlist_pid(0, 100);
    assert_next_sample_ends("");
}

static void the_end_of_another_users_job_is_seen_while_the_driver_cannot_start(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    give_to_other_user(100);
    take_sample();
    machine.driver = DRIVER_CANNOT_START;
    assert_next_sample_ends("");
    kill_process(100);
    assert_next_sample_ends("100");
}

static void a_process_that_only_a_poll_saw_on_a_gpu_ends(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "python3");
    take_sample();
    use_gpu(100, 0, GIB);
    poll_driver();
    kill_process(100);
    unlist_pid(0, 100);
    assert_next_sample_ends("100");
}

static void a_process_that_only_a_poll_saw_has_not_ended_while_it_is_listed(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "python3");
    take_sample();
    use_gpu(100, 0, 5 * GIB);
    poll_driver();
    kill_process(100);
    assert_next_sample_ends("");
    assert_rows(machine.sample, "1, 100 gone compute");
}

static void our_process_does_not_end_for_a_foreign_pid_that_a_poll_saw(void **state)
{
    (void)state;
    machine.host.in_pid_namespace = machine.driver_gives_host_pids = true;
    machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "bystander");
    take_sample();
    list_pid(0, 100, GIB);
    poll_driver();
    unlist_pid(0, 100);
    kill_process(100);
    assert_next_sample_ends("");
}

static void a_zombie_does_not_end_again_because_a_poll_lists_it(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_gpu_job(100, 0, GIB);
    take_sample();
    machine.gpus[0].lost = true;
    make_zombie(100);
    assert_next_sample_ends("100");
    machine.gpus[0].lost = false;
    poll_driver();
    unlist_pid(0, 100);
    assert_next_sample_ends("");
}

static void a_pid_is_listed_once_if_a_dead_process_and_its_next_owner_end_together(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    start_gpu_job(200, 0, GIB);
    take_sample();
    kill_process(200);
    start_process(100, 200, "gzip");
    take_sample();
    assert_rows(machine.sample, "100 compute, 200 gone compute, 200 worker");
    kill_process(200);
    unlist_pid(0, 200);
    assert_next_sample_ends("200");
}

static void a_process_that_dies_during_an_outage_and_is_listed_again_ends_once(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    machine.gpus[0].lost = true;
    kill_process(100);
    assert_next_sample_ends("100");
    machine.gpus[0].lost = false;
    assert_next_sample_ends("");
    assert_next_sample_ends("");
    assert_rows(machine.sample, "100 gone compute");
    unlist_pid(0, 100);
    assert_next_sample_ends("");
}

static void a_process_whose_slow_exit_outlasts_an_outage_ends_once(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    machine.gpus[0].lost = true;
    begin_exit(100);
    assert_next_sample_ends("100");
    machine.gpus[0].lost = false;
    assert_next_sample_ends("");
    assert_rows(machine.sample, "100 compute");
    kill_process(100);
    unlist_pid(0, 100);
    assert_next_sample_ends("");
}

static void a_dead_process_ends_once_however_many_outages_follow(void **state)
{
    (void)state;
    list_pid(0, 100, GIB);
    take_sample();
    machine.driver = DRIVER_CRASHES;
    assert_next_sample_ends("100");
    machine.driver = DRIVER_WORKS;
    assert_next_sample_ends("");
    machine.driver = DRIVER_CRASHES;
    assert_next_sample_ends("");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_gpu_process_and_its_worker_end_but_other_processes_do_not),
        MACHINE_TEST(a_dead_process_ends_only_when_the_driver_lets_go),
        MACHINE_TEST(a_process_that_leaves_the_gpu_and_lives_on_has_not_ended),
        MACHINE_TEST(a_zombie_and_a_process_that_is_exiting_have_ended),
        MACHINE_TEST(a_process_has_ended_if_another_has_its_pid),
        MACHINE_TEST(a_hidden_process_ends_only_if_it_no_longer_exists),
        MACHINE_TEST(a_dead_process_ends_though_a_hidden_one_has_its_pid),
        MACHINE_TEST(a_foreign_pid_never_ends),
        MACHINE_TEST(the_end_of_another_users_job_is_seen_while_the_driver_cannot_start),
        MACHINE_TEST(a_process_that_only_a_poll_saw_on_a_gpu_ends),
        MACHINE_TEST(a_process_that_only_a_poll_saw_has_not_ended_while_it_is_listed),
        MACHINE_TEST(our_process_does_not_end_for_a_foreign_pid_that_a_poll_saw),
        MACHINE_TEST(a_zombie_does_not_end_again_because_a_poll_lists_it),
        MACHINE_TEST(a_pid_is_listed_once_if_a_dead_process_and_its_next_owner_end_together),
        MACHINE_TEST(a_process_that_dies_during_an_outage_and_is_listed_again_ends_once),
        MACHINE_TEST(a_process_whose_slow_exit_outlasts_an_outage_ends_once),
        MACHINE_TEST(a_dead_process_ends_once_however_many_outages_follow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
