// What the processes that the driver does not list have to do with a GPU: workers, attached ones and holders.
#include "assertions.h"
#include "machine.h"

// "101 holds 100, 102 may hold 100 200"
static Description describe_holders(void)
{
    Description holders = {0};
    FOR_EACH (process, machine.sample->processes)
        if (process->holds_for.count > 0)
            description_add(&holders, ", ", "%d %s %s", process->pid,
                            process->holder_certain ? "holds" : "may hold",
                            describe_pids(process->holds_for).text);
    return holders;
}

#define assert_holders(expected) assert_string_equal(describe_holders().text, expected)

// The job is dead but still listed. Its fork has the next PID.
static void leave_orphan(int32_t pid, size_t gpu)
{
    start_gpu_job(pid, gpu, GIB);
    fork_process(pid, pid + 1);
    kill_process(pid);
}

// Gives an orphan every reason to be blamed: a dead process in the list, and unattributed memory.
static void leave_memory_unexplained(void)
{
    list_pid(0, 999, GIB);
    machine.gpus[0].unattributed_bytes = 8 * GIB;
}

static void assert_blameless_worker(int32_t pid)
{
    assert_int_equal(row_of(pid)->kind, KIND_WORKER);
    assert_shares(row_of(pid), "0:0B");
    assert_holders("");
    assert_false(pid_list_has(gpu_at(0)->suspects, pid));
}

static void the_descendants_of_a_listed_process_are_its_workers(void **state)
{
    (void)state;
    set_gpu_count(2);
    add_mig_instance(1, 3);
    start_gpu_job(100, 1, GIB)->instance = 3;
    fork_process(100, 101);
    start_process(101, 102, "gzip");
    take_sample();
    assert_rows(machine.sample, "100 compute, 101 worker, 102 worker");
    assert_shares(row_of(102), "1/3:0B");
    assert_size(row_of(102)->gpu, 0);
}

static void a_worker_is_found_past_an_ancestor_whose_pid_is_listed_for_a_foreign_process(void **state)
{
    (void)state;
    machine.host.in_pid_namespace = true;
    start_gpu_job(100, 0, GIB);
    start_process(100, 101, "sh");
    start_process(101, 102, "gzip");
    list_pid(0, 101, GIB);
    take_sample();
    assert_rows(machine.sample, "100 compute, 101 foreign compute, 101 worker, 102 worker");
    assert_text(row_of(102)->job, "python3 100");
}

static void of_a_desktops_children_only_its_forks_are_workers(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_gpu_job(100, 0, GIB)->lists = LIST_GRAPHICS;
    start_process(100, 101, "editor");
    fork_process(100, 102);
    take_sample();
    assert_rows(machine.sample, "1, 100 graphics, 101, 102 worker");
}

static void cuinit_alone_is_attached_and_a_monitor_is_not(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "nvidia-smi");
    open_gpu(100, 0);
    start_process(INIT_PID, 200, "python3");
    init_cuda(200);
    take_sample();
    assert_rows(machine.sample, "1, 100, 200 attached");
    assert_size(row_of(100)->gpu, 0);
    assert_size(row_of(200)->gpu, 0);
}

static void an_attached_process_is_on_the_gpus_that_it_has_open_or_else_on_all(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_process(INIT_PID, 100, "python3");
    init_cuda(100);
    fork_process(100, 101);
    open_gpu(101, 1);
    take_sample();
    assert_shares(row_of(100), "0:0B 1:0B");
    assert_shares(row_of(101), "1:0B");
}

static void a_context_that_the_driver_does_not_list_has_an_unknown_size(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    unlist_pid(0, 100);
    take_sample();
    assert_rows(machine.sample, "100 attached");
    assert_unknown(row_of(100)->gpu);
    assert_shares(row_of(100), "0:?");
}

static void while_a_list_fails_only_a_process_that_cannot_be_in_it_has_no_gpu_memory(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "editor");
    start_gpu_job(200, 0, GIB);
    fork_process(200, 201);
    start_process(INIT_PID, 300, "python3");
    init_cuda(300);
    start_process(INIT_PID, 400, "editor");
    give_to_other_user(400);
    machine.gpus[0].list = LIST_FAILS;
    take_sample();
    assert_size(row_of(100)->gpu, 0);
    assert_size(row_of(201)->gpu, 0);
    assert_unknown(row_of(300)->gpu);
    assert_unknown(row_of(400)->gpu);
}

static void a_graphics_program_has_unknown_gpu_memory_while_the_list_fails(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "blender");
    open_gpu(100, 0);
    list_pid(0, 100, 8 * GIB)->lists = LIST_GRAPHICS;
    machine.gpus[0].list = LIST_FAILS;
    take_sample();
    assert_unknown(row_of(100)->gpu);
}

static void a_foreign_pid_may_stand_for_any_process_that_has_started_cuda(void **state)
{
    (void)state;
    machine.host.in_pid_namespace = machine.driver_gives_host_pids = true;
    start_process(INIT_PID, 100, "python3");
    init_cuda(100);
    take_sample();
    assert_size(row_of(100)->gpu, 0);

    list_pid(0, 28290, GIB);
    take_sample();
    assert_unknown(row_of(100)->gpu);
}

static void without_a_driver_another_users_process_has_no_gpu_memory(void **state)
{
    (void)state;
    machine.driver = DRIVER_NOT_INSTALLED;
    machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "editor");
    give_to_other_user(100);
    take_sample();
    assert_size(row_of(100)->gpu, 0);
}

static void the_forks_of_a_listed_dead_process_hold_for_it(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 2 * GIB);
    fork_process(100, 101);
    fork_process(100, 102);
    fork_process(102, 103);
    start_process(100, 104, "subprocess");
    kill_process(100);
    start_gpu_job(200, 0, GIB);
    fork_process(200, 201);
    start_process(INIT_PID, 300, "python3");
    init_cuda(300);
    take_sample();
    assert_rows(
        machine.sample,
        "100 gone compute, 101 holder, 102 holder, 103 holder, 200 compute, 201 worker, 300 attached");
    assert_holders("101 holds 100, 102 holds 100, 103 holds 100");
    assert_shares(row_of(101), "0:0B");
}

static void a_zombie_has_holders_too(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    make_zombie(100);
    take_sample();
    assert_holders("101 holds 100");
}

static void a_fork_that_was_read_just_before_its_parent_died_is_a_holder(void **state)
{
    (void)state;
    leave_orphan(100, 0);
    fake_process(101)->reading.ppid = 100;
    take_sample();
    assert_holders("101 holds 100");
}

static void a_zombie_holds_nothing(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    take_sample();
    make_zombie(101);
    take_sample();
    assert_rows(machine.sample, "100 compute, 101 zombie");
}

static void two_dead_processes_on_one_gpu_leave_only_candidates(void **state)
{
    (void)state;
    leave_orphan(100, 0);
    leave_orphan(200, 0);
    take_sample();
    assert_holders("101 may hold 100 200, 201 may hold 100 200");
}

static void unrelated_orphans_cannot_both_be_sure_holders_of_one_process(void **state)
{
    (void)state;
    leave_orphan(100, 0);
    leave_orphan(200, 0);
    unlist_pid(0, 200);
    take_sample();
    assert_holders("101 may hold 100, 201 may hold 100");
}

static void the_gpu_tells_orphans_apart_by_its_minor_number(void **state)
{
    (void)state;
    set_gpu_count(2);
    machine.gpus[0].record.minor = 5;
    machine.gpus[1].record.minor = 0;
    leave_orphan(100, 0);
    leave_orphan(200, 1);
    take_sample();
    assert_holders("101 holds 100, 201 holds 200");
    assert_shares(row_of(101), "0:0B");
    assert_shares(row_of(201), "1:0B");
}

static void remembered_ancestry_tells_orphans_apart(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    start_gpu_job(200, 0, GIB);
    fork_process(200, 201);
    take_sample();
    assert_holders("");

    kill_process(100);
    kill_process(200);
    take_sample();
    assert_holders("101 holds 100, 201 holds 200");

    kill_process(101);
    unlist_pid(0, 100);
    take_sample();
    assert_rows(machine.sample, "200 gone compute, 201 holder");
}

static void a_fork_may_have_started_in_the_same_clock_tick_as_its_parent(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    int64_t start_ms = fake_process(100)->reading.start_ms;
    fork_process(100, 101)->reading.start_ms = start_ms;
    take_sample();
    kill_process(100);
    take_sample();
    assert_holders("101 holds 100");
}

static void a_worker_that_has_none_of_the_mappings_is_no_holder(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    start_process(100, 101, "gzip");
    take_sample();
    kill_process(100);
    take_sample();
    assert_rows(machine.sample, "100 gone compute, 101");
}

// It may have closed what it inherited, and we can't see that.
static void another_users_orphan_is_only_a_candidate_for_its_remembered_parent(void **state)
{
    (void)state;
    for (int32_t pid = 100; pid <= 200; pid += 100) {
        start_gpu_job(pid, 0, GIB);
        give_to_other_user(pid);
        fork_process(pid, pid + 1);
    }
    take_sample();
    assert_holders("");

    kill_process(100);
    kill_process(200);
    take_sample();
    assert_holders("101 may hold 100, 201 may hold 200");

    kill_process(101);
    unlist_pid(0, 100);
    take_sample();
    assert_rows(machine.sample, "200 gone compute, 201 holder");
}

static void another_users_orphan_stays_in_sight_during_an_outage(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    give_to_other_user(100);
    fork_process(100, 101);
    take_sample();

    kill_process(100);
    machine.gpus[0].lost = true;
    take_sample();
    assert_rows(machine.sample, "101 attached");
    assert_shares(row_of(101), "0:?");

    machine.driver = DRIVER_CANNOT_START;
    take_sample();
    assert_rows(machine.sample, "101 attached");
    assert_shares(row_of(101), "");

    machine.driver = DRIVER_WORKS;
    machine.gpus[0].lost = false;
    take_sample();
    assert_holders("101 may hold 100");
}

static void another_users_orphan_holds_nothing_while_the_job_that_it_came_from_lives(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    give_to_other_user(100);
    fork_process(100, 101);
    fork_process(101, 102);
    take_sample();
    kill_process(101);
    take_sample();
    assert_rows(machine.sample, "100 compute, 102");
}

static void the_address_of_libcuda_tells_apart_forks_that_were_never_seen_with_their_parents(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    start_gpu_job(200, 0, GIB);
    take_sample();
    // They fork after the sample, so that no sample sees them descend from their parents.
    fork_process(100, 101);
    fork_process(200, 201);
    kill_process(100);
    make_zombie(200);
    take_sample();
    assert_holders("101 holds 100, 201 holds 200");
}

static void a_slow_exit_does_not_lose_the_address_of_libcuda(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    begin_exit(100);
    take_sample();
    make_zombie(100);
    take_sample();
    kill_process(100);
    // This orphan comes from a process that the driver does not list.
    leave_orphan(200, 0);
    unlist_pid(0, 200);
    take_sample();
    assert_rows(machine.sample, "100 gone compute, 201 attached");
}

static void an_orphan_that_was_seen_with_another_parent_is_no_sure_holder(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    take_sample();
    kill_process(100);
    unlist_pid(0, 100);
    list_pid(0, 999, GIB);
    take_sample();
    assert_holders("101 may hold 999");
}

static void a_holder_with_evidence_stays_sure_beside_an_unrelated_candidate(void **state)
{
    (void)state;
    // We may not inspect the job, so we never learn its address of libcuda.
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    fake_process(100)->uninspectable = true;
    take_sample();
    kill_process(100);
    leave_orphan(200, 0);
    unlist_pid(0, 200);
    take_sample();
    assert_holders("101 holds 100, 201 may hold 100");
}

static void a_fork_is_not_the_worker_of_the_next_owner_of_its_parents_pid(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    take_sample();
    kill_process(100);
    start_gpu_job(100, 0, GIB);
    take_sample();
    assert_rows(machine.sample, "100 compute, 101 attached");
}

static void orphans_hold_the_memory_that_nobody_is_listed_for(void **state)
{
    (void)state;
    set_gpu_count(2);
    leave_orphan(100, 0);
    unlist_pid(0, 100);
    machine.gpus[1].unattributed_bytes = 11 * GIB;
    take_sample();
    assert_rows(machine.sample, "101 attached");

    machine.gpus[0].unattributed_bytes = 11 * GIB;
    take_sample();
    assert_rows(machine.sample, "101 holder");
    assert_shares(row_of(101), "0:0B");
    assert_holders("");
}

static void the_worker_of_a_listed_parent_is_never_blamed(void **state)
{
    (void)state;
    leave_memory_unexplained();
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    take_sample();
    assert_blameless_worker(101);
}

static void the_worker_of_an_unlisted_parent_is_never_blamed(void **state)
{
    (void)state;
    leave_memory_unexplained();
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    fork_process(101, 102);
    unlist_pid(0, 100);
    take_sample();
    assert_blameless_worker(101);
    assert_blameless_worker(102);
}

static void the_worker_of_a_parent_that_has_released_its_context_is_never_blamed(void **state)
{
    (void)state;
    leave_memory_unexplained();
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    unlist_pid(0, 100);
    fake_process(100)->reading.signs.context = false;
    fake_process(100)->reading.signs.managed_bytes = 0;
    take_sample();
    assert_blameless_worker(101);
}

static void the_worker_of_a_hidden_parent_is_never_blamed(void **state)
{
    (void)state;
    leave_memory_unexplained();
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    fake_process(100)->hidden = true;
    take_sample();
    assert_blameless_worker(101);
}

static void the_worker_of_a_live_grandparent_is_never_blamed(void **state)
{
    (void)state;
    leave_memory_unexplained();
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    fork_process(101, 102);
    kill_process(101);
    take_sample();
    assert_blameless_worker(102);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(the_descendants_of_a_listed_process_are_its_workers),
        MACHINE_TEST(a_worker_is_found_past_an_ancestor_whose_pid_is_listed_for_a_foreign_process),
        MACHINE_TEST(of_a_desktops_children_only_its_forks_are_workers),
        MACHINE_TEST(cuinit_alone_is_attached_and_a_monitor_is_not),
        MACHINE_TEST(an_attached_process_is_on_the_gpus_that_it_has_open_or_else_on_all),
        MACHINE_TEST(a_context_that_the_driver_does_not_list_has_an_unknown_size),
        MACHINE_TEST(while_a_list_fails_only_a_process_that_cannot_be_in_it_has_no_gpu_memory),
        MACHINE_TEST(a_graphics_program_has_unknown_gpu_memory_while_the_list_fails),
        MACHINE_TEST(a_foreign_pid_may_stand_for_any_process_that_has_started_cuda),
        MACHINE_TEST(without_a_driver_another_users_process_has_no_gpu_memory),
        MACHINE_TEST(the_forks_of_a_listed_dead_process_hold_for_it),
        MACHINE_TEST(a_zombie_has_holders_too),
        MACHINE_TEST(a_fork_that_was_read_just_before_its_parent_died_is_a_holder),
        MACHINE_TEST(a_zombie_holds_nothing),
        MACHINE_TEST(two_dead_processes_on_one_gpu_leave_only_candidates),
        MACHINE_TEST(unrelated_orphans_cannot_both_be_sure_holders_of_one_process),
        MACHINE_TEST(the_gpu_tells_orphans_apart_by_its_minor_number),
        MACHINE_TEST(remembered_ancestry_tells_orphans_apart),
        MACHINE_TEST(a_fork_may_have_started_in_the_same_clock_tick_as_its_parent),
        MACHINE_TEST(a_worker_that_has_none_of_the_mappings_is_no_holder),
        MACHINE_TEST(another_users_orphan_is_only_a_candidate_for_its_remembered_parent),
        MACHINE_TEST(another_users_orphan_stays_in_sight_during_an_outage),
        MACHINE_TEST(another_users_orphan_holds_nothing_while_the_job_that_it_came_from_lives),
        MACHINE_TEST(the_address_of_libcuda_tells_apart_forks_that_were_never_seen_with_their_parents),
        MACHINE_TEST(a_slow_exit_does_not_lose_the_address_of_libcuda),
        MACHINE_TEST(an_orphan_that_was_seen_with_another_parent_is_no_sure_holder),
        MACHINE_TEST(a_holder_with_evidence_stays_sure_beside_an_unrelated_candidate),
        MACHINE_TEST(a_fork_is_not_the_worker_of_the_next_owner_of_its_parents_pid),
        MACHINE_TEST(orphans_hold_the_memory_that_nobody_is_listed_for),
        MACHINE_TEST(the_worker_of_a_listed_parent_is_never_blamed),
        MACHINE_TEST(the_worker_of_an_unlisted_parent_is_never_blamed),
        MACHINE_TEST(the_worker_of_a_parent_that_has_released_its_context_is_never_blamed),
        MACHINE_TEST(the_worker_of_a_hidden_parent_is_never_blamed),
        MACHINE_TEST(the_worker_of_a_live_grandparent_is_never_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
