// Which processes a signal for a job goes to, and in which order.
#include "assertions.h"
#include "machine.h"

#include "gpumemtop/ui/signal_targets.h"

// "100 launcher, 101"
static Description describe_targets(PidList pids, bool whole_jobs)
{
    TargetList chosen = {0};
    FOR_EACH (pid, pids)
        *ARRAY_PUSH(chosen) = row_of(*pid);
    Targets targets = whole_jobs ? targets_of_jobs(machine.sample, chosen) : targets_of_processes(chosen);
    Description text = {0};
    FOR_EACH (target, targets) {
        // The start time keeps a signal from the next owner of the PID.
        assert_int_equal(target->process.start_ms, fake_process(target->process.pid)->reading.start_ms);
        description_add(&text, ", ", "%d%s", target->process.pid, target->is_launcher ? " launcher" : "");
    }
    ARRAY_FREE(targets);
    ARRAY_FREE(chosen);
    return text;
}

#define assert_job_targets(pids, expected) assert_string_equal(describe_targets(pids, true).text, expected)

// Its two ranks have the next PIDs.
static void start_torchrun(int32_t parent, int32_t pid)
{
    start_process(parent, pid, "torchrun");
    for (int32_t rank = pid + 1; rank <= pid + 2; rank++) {
        start_command(pid, rank, "python3", "python3 train.py");
        use_gpu(rank, 0, GIB);
    }
}

static void a_job_is_its_launcher_and_then_its_ranks_and_workers_but_not_its_shell(void **state)
{
    (void)state;
    start_process(INIT_PID, 50, "bash");
    start_torchrun(50, 100);
    start_torchrun(50, 200);
    fork_process(102, 103);
    take_sample();
    assert_job_targets(PIDS(101), "100 launcher, 101, 102, 103");
    assert_job_targets(PIDS(103), "100 launcher, 101, 102, 103");
    assert_job_targets(PIDS(101, 102, 202), "100 launcher, 200 launcher, 101, 102, 103, 201, 202");
}

static void chosen_processes_alone_are_not_widened(void **state)
{
    (void)state;
    start_torchrun(INIT_PID, 100);
    take_sample();
    assert_string_equal(describe_targets(PIDS(102), false).text, "102");
}

static void the_outermost_launcher_comes_first_whatever_its_pid(void **state)
{
    (void)state;
    start_process(INIT_PID, 900, "mpirun");
    start_torchrun(900, 100);
    take_sample();
    assert_job_targets(PIDS(101), "900 launcher, 100 launcher, 101, 102");
}

static void a_launcher_that_has_a_row_is_signalled_once(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_torchrun(INIT_PID, 100);
    take_sample();
    assert_job_targets(PIDS(100), "100 launcher, 101, 102");
}

static void the_dead_are_left_out_and_their_holders_are_not(void **state)
{
    (void)state;
    start_torchrun(INIT_PID, 100);
    fork_process(101, 103);
    take_sample();
    kill_process(100);
    kill_process(101);
    take_sample();
    assert_job_targets(PIDS(101), "102, 103");
}

static void processes_without_a_job_are_not_one_job(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "editor");
    start_process(INIT_PID, 200, "editor");
    take_sample();
    assert_job_targets(PIDS(100), "100");
}

static void a_notebook_server_and_its_other_kernels_are_spared(void **state)
{
    (void)state;
    start_command(INIT_PID, 100, "jupyter-lab", "python /env/bin/jupyter-lab");
    for (int32_t pid = 101; pid <= 102; pid++) {
        start_command(100, pid, "python", "python -m ipykernel_launcher");
        use_gpu(pid, 0, GIB);
    }
    take_sample();
    assert_job_targets(PIDS(101), "101");
}

static void the_service_manager_that_adopts_an_orphan_is_spared(void **state)
{
    (void)state;
    start_command(INIT_PID, 50, "systemd", "/lib/systemd/systemd --user");
    start_command(50, 100, "vllm", "python /env/bin/vllm serve model");
    start_command(100, 101, "VLLM::EngineCor", "VLLM::EngineCore");
    use_gpu(101, 0, GIB);
    take_sample();
    kill_process(100);
    fake_process(101)->reading.ppid = 50;
    take_sample();
    assert_job_targets(PIDS(101), "101");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_job_is_its_launcher_and_then_its_ranks_and_workers_but_not_its_shell),
        MACHINE_TEST(chosen_processes_alone_are_not_widened),
        MACHINE_TEST(the_outermost_launcher_comes_first_whatever_its_pid),
        MACHINE_TEST(a_launcher_that_has_a_row_is_signalled_once),
        MACHINE_TEST(the_dead_are_left_out_and_their_holders_are_not),
        MACHINE_TEST(processes_without_a_job_are_not_one_job),
        MACHINE_TEST(a_notebook_server_and_its_other_kernels_are_spared),
        MACHINE_TEST(the_service_manager_that_adopts_an_orphan_is_spared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
