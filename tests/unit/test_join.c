// Whom each PID in the driver's lists names: a live process, a dead one, a hidden one or a foreign one.
#include "assertions.h"
#include "machine.h"

static void assert_no_host_figures(const Process *process)
{
    assert_unknown(process->rss);
    assert_unknown(process->virt);
    assert_unknown(process->uva);
    assert_null(process->name);
    assert_null(process->command);
    assert_null(process->user);
}

static void enter_container_with_old_driver(void)
{
    machine.host.in_pid_namespace = true;
    machine.driver_gives_host_pids = true;
}

static void a_listed_process_has_the_figures_of_the_driver_and_of_proc(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 2 * GIB);
    start_process(INIT_PID, 200, "editor");
    take_sample();
    assert_rows(machine.sample, "100 compute");
    assert_size(row_of(100)->gpu, 2 * GIB);
    assert_size(row_of(100)->rss, 100 * MIB);
    assert_size(row_of(100)->uva, 12 * GIB);
    assert_text(row_of(100)->command, "python3 train.py");
    assert_text(row_of(100)->user, "us");
}

static void memory_adds_up_across_gpus(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_gpu_job(100, 1, 2 * GIB);
    use_gpu(100, 0, GIB);
    take_sample();
    assert_size(row_of(100)->gpu, 3 * GIB);
    assert_shares(row_of(100), "0:1.0GiB 1:2.0GiB");
}

static void a_share_without_a_size_makes_the_sum_unknown(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_gpu_job(100, 0, GIB);
    use_gpu(100, 1, 0)->bytes = FIGURE_UNKNOWN;
    take_sample();
    assert_unknown(row_of(100)->gpu);
    assert_shares(row_of(100), "0:1.0GiB 1:?");
}

static void the_kind_follows_the_lists_that_name_the_process(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_gpu_job(100, 0, GIB)->lists = LIST_GRAPHICS;
    start_gpu_job(200, 0, GIB)->lists = LIST_GRAPHICS;
    use_gpu(200, 1, GIB);
    start_gpu_job(300, 0, GIB)->lists = LIST_MPS | LIST_COMPUTE;
    take_sample();
    assert_rows(machine.sample, "100 graphics, 200 compute+graphics, 300 mps");
}

static void mig_instances_go_with_their_own_gpu(void **state)
{
    (void)state;
    set_gpu_count(2);
    add_mig_instance(1, 3);
    add_mig_instance(1, 5);
    start_gpu_job(100, 1, 15 * GIB)->instance = 5;
    take_sample();
    assert_int_equal(gpu_at(0)->instances.count, 0);
    assert_int_equal(gpu_at(1)->instances.count, 2);
    assert_text(gpu_at(1)->instances.items[1].uuid, "MIG-00001105-cafe");
    assert_size(gpu_at(1)->instances.items[1].free, 5 * GIB);
    assert_shares(row_of(100), "1/5:15.0GiB");
}

static void a_listed_pid_that_was_never_seen_is_gone(void **state)
{
    (void)state;
    list_pid(0, 100, GIB);
    take_sample();
    assert_rows(machine.sample, "100 gone compute");
    assert_size(row_of(100)->gpu, GIB);
    assert_no_host_figures(row_of(100));
}

static void a_dead_process_keeps_its_row_and_its_identity_until_the_driver_lets_go(void **state)
{
    (void)state;
    const Container container = {
        .kind = "docker", .id = "ab12", .limit = figure_of(GIB), .used = figure_of(MIB)};
    start_gpu_job(100, 0, GIB);
    fake_process(100)->reading.container = &container;
    take_sample();
    int64_t start_ms = row_of(100)->start_ms;

    kill_process(100);
    take_sample();
    take_sample();
    assert_rows(machine.sample, "100 gone compute");
    const Process *dead = row_of(100);
    assert_size(dead->gpu, GIB);
    assert_unknown(dead->rss);
    assert_text(dead->command, "python3 train.py");
    assert_text(dead->user, "us");
    assert_int_equal(dead->uid, OUR_UID);
    assert_int_equal(dead->start_ms, start_ms);
    assert_text(dead->container->id, "ab12");
    assert_unknown(dead->container->used);

    unlist_pid(0, 100);
    take_sample();
    assert_rows(machine.sample, "");
}

static void a_process_that_dies_before_it_is_first_listed_keeps_its_identity(void **state)
{
    (void)state;
    start_process(INIT_PID, 100, "python3");
    init_cuda(100);
    take_sample();
    use_gpu(100, 0, GIB);
    kill_process(100);
    take_sample();
    assert_rows(machine.sample, "100 gone compute");
    assert_text(row_of(100)->name, "python3");
}

static void a_listed_zombie_keeps_its_gpu_memory(void **state)
{
    (void)state;
    machine.host.in_pid_namespace = true;
    start_gpu_job(100, 0, GIB);
    make_zombie(100);
    take_sample();
    assert_rows(machine.sample, "100 zombie compute");
    assert_size(row_of(100)->gpu, GIB);
}

static void the_next_owner_of_a_pid_does_not_take_the_dead_processes_memory(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 8 * GIB);
    take_sample();
    int64_t start_ms = row_of(100)->start_ms;
    kill_process(100);
    start_process(INIT_PID, 100, "newcomer");
    take_sample();
    take_sample();
    assert_rows(machine.sample, "100 gone compute, 100");
    const Process *dead = row_in_state(100, STATE_GONE);
    assert_text(dead->name, "python3");
    assert_int_equal(dead->start_ms, start_ms);
    assert_size(dead->gpu, 8 * GIB);
    assert_unknown(dead->rss);
    assert_size(row_in_state(100, STATE_ALIVE)->gpu, 0);
}

static void the_next_owner_of_a_pid_takes_the_listing_once_it_opens_a_gpu(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 8 * GIB);
    take_sample();
    int64_t start_ms = row_of(100)->start_ms;
    kill_process(100);
    start_process(INIT_PID, 100, "newcomer");
    take_sample();
    use_gpu(100, 0, GIB);
    take_sample();
    assert_rows(machine.sample, "100 compute");
    assert_text(row_of(100)->name, "newcomer");
    assert_true(row_of(100)->start_ms > start_ms);
    assert_size(row_of(100)->gpu, GIB);
    assert_size(row_of(100)->gpu_peak, GIB);
}

static void a_process_behind_hidepid_is_hidden_until_it_dies(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 2 * GIB);
    fake_process(100)->hidden = true;
    take_sample();
    assert_rows(machine.sample, "100 hidden compute");
    assert_size(row_of(100)->gpu, 2 * GIB);
    assert_no_host_figures(row_of(100));
    assert_size(gpu_at(0)->orphaned, 0);

    kill_process(100);
    take_sample();
    assert_rows(machine.sample, "100 gone compute");
}

static void a_hidden_process_that_takes_a_dead_ones_pid_does_not_bring_it_back(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    kill_process(100);
    take_sample();
    start_process(INIT_PID, 100, "newcomer")->hidden = true;
    take_sample();
    assert_rows(machine.sample, "100 gone compute");
}

static void a_hidden_process_that_becomes_visible_is_not_taken_for_a_new_one(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    give_to_other_user(100);
    fake_process(100)->hidden = true;
    take_sample();
    fake_process(100)->hidden = false;
    take_sample();
    assert_rows(machine.sample, "100 compute");
}

static void in_a_container_an_old_drivers_pids_are_foreign(void **state)
{
    (void)state;
    enter_container_with_old_driver();
    list_pid(0, 100, GIB);
    take_sample();
    assert_rows(machine.sample, "100 foreign compute");
    assert_size(row_of(100)->gpu, GIB);
    assert_no_host_figures(row_of(100));
    assert_size(gpu_at(0)->orphaned, 0);
}

static void a_foreign_pid_is_not_our_process_with_that_pid(void **state)
{
    (void)state;
    enter_container_with_old_driver();
    start_gpu_job(100, 0, GIB);
    take_sample();
    assert_rows(machine.sample, "100 foreign compute, 100 attached");
    assert_no_host_figures(row_in_state(100, STATE_FOREIGN));
    assert_unknown(row_in_state(100, STATE_ALIVE)->gpu);
}

static void outside_a_container_an_old_drivers_pids_are_ours(void **state)
{
    (void)state;
    machine.driver_gives_host_pids = true;
    start_gpu_job(100, 0, GIB);
    take_sample();
    assert_rows(machine.sample, "100 compute");
}

static void every_pid_is_foreign_if_proc_shows_another_namespace(void **state)
{
    (void)state;
    machine.host.proc_is_foreign = true;
    start_gpu_job(100, 0, GIB);
    take_sample();
    assert_rows(machine.sample, "100 foreign compute, 100 attached");
}

static void in_a_sandbox_a_listed_pid_is_foreign_if_our_process_has_no_gpu_open(void **state)
{
    (void)state;
    machine.host.in_pid_namespace = true;
    start_process(INIT_PID, 100, "bystander");
    fork_process(100, 101);
    list_pid(0, 100, GIB);
    take_sample();
    assert_rows(machine.sample, "100 foreign compute, 100, 101");
    assert_size(row_in_state(100, STATE_FOREIGN)->gpu, GIB);
    assert_no_host_figures(row_in_state(100, STATE_FOREIGN));
    assert_size(row_in_state(100, STATE_ALIVE)->gpu, 0);
    assert_size(row_of(101)->gpu, 0);
}

static void a_listed_process_needs_no_open_gpu_outside_a_container_or_on_wsl(void **state)
{
    (void)state;
    start_process(INIT_PID, 100, "python3");
    list_pid(0, 100, GIB);
    take_sample();
    assert_rows(machine.sample, "100 compute");

    machine.host.in_pid_namespace = true;
    machine.host.has_device_files = false;
    take_sample();
    assert_rows(machine.sample, "100 compute");
}

static void a_process_that_is_exiting_or_uninspected_is_not_taken_for_foreign(void **state)
{
    (void)state;
    machine.host.in_pid_namespace = true;
    start_gpu_job(100, 0, GIB);
    begin_exit(100);
    start_gpu_job(200, 0, GIB);
    give_to_other_user(200);
    take_sample();
    assert_rows(machine.sample, "100 compute, 200 compute");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_listed_process_has_the_figures_of_the_driver_and_of_proc),
        MACHINE_TEST(memory_adds_up_across_gpus),
        MACHINE_TEST(a_share_without_a_size_makes_the_sum_unknown),
        MACHINE_TEST(the_kind_follows_the_lists_that_name_the_process),
        MACHINE_TEST(mig_instances_go_with_their_own_gpu),
        MACHINE_TEST(a_listed_pid_that_was_never_seen_is_gone),
        MACHINE_TEST(a_dead_process_keeps_its_row_and_its_identity_until_the_driver_lets_go),
        MACHINE_TEST(a_process_that_dies_before_it_is_first_listed_keeps_its_identity),
        MACHINE_TEST(a_listed_zombie_keeps_its_gpu_memory),
        MACHINE_TEST(the_next_owner_of_a_pid_does_not_take_the_dead_processes_memory),
        MACHINE_TEST(the_next_owner_of_a_pid_takes_the_listing_once_it_opens_a_gpu),
        MACHINE_TEST(a_process_behind_hidepid_is_hidden_until_it_dies),
        MACHINE_TEST(a_hidden_process_that_takes_a_dead_ones_pid_does_not_bring_it_back),
        MACHINE_TEST(a_hidden_process_that_becomes_visible_is_not_taken_for_a_new_one),
        MACHINE_TEST(in_a_container_an_old_drivers_pids_are_foreign),
        MACHINE_TEST(a_foreign_pid_is_not_our_process_with_that_pid),
        MACHINE_TEST(outside_a_container_an_old_drivers_pids_are_ours),
        MACHINE_TEST(every_pid_is_foreign_if_proc_shows_another_namespace),
        MACHINE_TEST(in_a_sandbox_a_listed_pid_is_foreign_if_our_process_has_no_gpu_open),
        MACHINE_TEST(a_listed_process_needs_no_open_gpu_outside_a_container_or_on_wsl),
        MACHINE_TEST(a_process_that_is_exiting_or_uninspected_is_not_taken_for_foreign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
