// Which parents are part of their children's job, and which only start separate programs.
#include "assertions.h"
#include "machine.h"

#define SPAWNED                                                                                              \
    "/env/bin/python -c from multiprocessing.spawn import spawn_main; spawn_main() --multiprocessing-fork"
#define KERNEL "/env/bin/python -m ipykernel_launcher -f kernel.json"
#define JUPYTER "/env/bin/python /env/bin/jupyter-lab"
#define VLLM "/env/bin/python /env/bin/vllm serve Qwen/Qwen3-8B"

#define assert_job(pid, expected) assert_text(row_of(pid)->job, expected)

static void start_on_gpu(int32_t parent, int32_t pid, const char *command)
{
    start_command(parent, pid, "child", command);
    use_gpu(pid, 0, GIB);
}

// Whether two children on a GPU are in their parent's job. If not, each must be a job of its own.
static bool are_one_job(const char *parent_name, const char *parent_command, const char *child_command)
{
    start_command(INIT_PID, 100, parent_name, parent_command);
    start_on_gpu(100, 101, child_command);
    start_on_gpu(100, 102, child_command);
    take_sample();
    bool are_one = text_equal(row_of(101)->job, row_of(102)->job);
    assert_text(row_of(101)->job_command, are_one ? parent_command : child_command);
    assert_int_equal(row_of(101)->launchers.count, are_one ? 1 : 0);
    for (int32_t pid = 100; pid <= 102; pid++) {
        kill_process(pid);
        unlist_pid(0, pid);
    }
    take_sample();
    return are_one;
}

static bool text_finds(Filter filter, int32_t pid)
{
    return filter_shows_process(&filter, machine.sample, row_of(pid));
}

static void a_launcher_is_known_by_its_name_its_script_or_its_module(void **state)
{
    (void)state;
    static const char RANK[] = "/env/bin/python -u train.py";
    assert_true(are_one_job("pt_elastic", "/env/bin/python run.py", RANK));
    assert_true(are_one_job("python", "/env/bin/python /env/bin/torchrun train.py", RANK));
    assert_true(are_one_job("python", "python -m torch.distributed.launch train.py", RANK));
    assert_true(are_one_job("accelerate", "/env/bin/python /env/bin/accelerate launch train.py", RANK));
    assert_true(are_one_job("python", "python -m accelerate.commands.launch train.py", RANK));
    assert_true(are_one_job("mpirun.openmpi", "mpirun.openmpi -np 2 ./solver", "./solver"));
}

static void a_script_that_starts_its_own_ranks_is_their_launcher(void **state)
{
    (void)state;
    assert_true(are_one_job("python", "python train.py --devices 2",
                            "/env/bin/python /home/us/train.py --devices 2"));
    assert_true(are_one_job("solver", "./solver -n 2", "./solver -n 2"));
    assert_true(are_one_job("python", "python train.py", SPAWNED));
}

static void a_retitled_child_is_in_its_parents_job(void **state)
{
    (void)state;
    assert_true(are_one_job("vllm", VLLM, "VLLM::EngineCore"));

    start_command(INIT_PID, 200, "python", "python train.py");
    fork_process(200, 201)->reading.command = "ana rank 0";
    use_gpu(201, 0, GIB);
    take_sample();
    assert_job(201, "python 200");
}

static void notebook_servers_editors_and_sweeps_start_separate_jobs(void **state)
{
    (void)state;
    assert_false(are_one_job("jupyter-lab", JUPYTER, KERNEL));
    assert_false(are_one_job("node", "/home/us/.vscode-server/node /home/us/out/bootstrap-fork", KERNEL));
    assert_false(are_one_job("nvim", "nvim train.py", "python train.py"));
    assert_false(are_one_job("python", "python sweep.py train.py", "python train.py --lr 0.1"));
    assert_false(are_one_job("wandb", "/env/bin/python /env/bin/wandb agent x", "python train.py"));
    assert_false(are_one_job("bash", "bash sweep.sh", "python train.py"));
    assert_false(are_one_job("python", "python sweep.py", "./solver"));
    assert_false(are_one_job("python", "python sweep.py", "gpu_burn"));
    assert_false(are_one_job("jupyter-lab", JUPYTER, "retitled_kernel"));
    assert_false(are_one_job("raylet", "/env/ray/raylet --port 1", "ray::Trainer"));
}

static void a_sweep_that_uses_the_gpu_itself_still_starts_separate_jobs(void **state)
{
    (void)state;
    start_on_gpu(INIT_PID, 100, "python sweep.py");
    start_on_gpu(100, 101, "python train.py --lr 0.1");
    start_on_gpu(100, 102, "python train.py --lr 0.2");
    fork_process(102, 103);
    take_sample();
    assert_job(100, "child 100");
    assert_job(101, "child 101");
    assert_job(102, "child 102");
    assert_job(103, "child 102");
}

static void an_orphan_is_not_in_the_job_of_the_service_manager_that_adopted_it(void **state)
{
    (void)state;
    assert_false(are_one_job("systemd", "/lib/systemd/systemd --user", "VLLM::EngineCore"));
    assert_false(are_one_job("systemd", "/lib/systemd/systemd --user", SPAWNED));
}

static void a_terminal_multiplexer_is_not_the_launcher_of_a_retitled_program(void **state)
{
    (void)state;
    assert_false(are_one_job("tmux: server", "tmux new -d", "VLLM::APIServer"));
}

static void the_outermost_of_several_launchers_names_the_job(void **state)
{
    (void)state;
    start_command(INIT_PID, 90, "bash", "-bash");
    start_command(90, 100, "deepspeed", "/env/bin/python /env/bin/deepspeed train.py");
    start_command(100, 101, "python", "/env/bin/python -u -m deepspeed.launcher.launch train.py");
    start_on_gpu(101, 102, "/env/bin/python -u train.py --local_rank=0");
    take_sample();
    assert_job(102, "deepspeed 100");
    assert_int_equal(row_of(102)->launchers.count, 2);
}

static void a_launcher_is_found_behind_a_shell_wrapper(void **state)
{
    (void)state;
    start_command(INIT_PID, 100, "mpirun", "mpirun -np 2 ./bind.sh ./solver");
    for (int32_t shell = 110; shell <= 120; shell += 10) {
        start_command(100, shell, "bind.sh", "/bin/bash ./bind.sh ./solver");
        start_on_gpu(shell, shell + 1, "./solver");
    }
    take_sample();
    assert_job(111, "mpirun 100");
    assert_job(121, "mpirun 100");
}

static void a_launcher_is_sought_among_six_ancestors(void **state)
{
    (void)state;
    start_process(INIT_PID, 100, "mpirun");
    for (int32_t shell = 101; shell <= 106; shell++)
        start_process(shell - 1, shell, "sh");
    start_on_gpu(105, 200, "./solver");
    start_on_gpu(106, 300, "./solver");
    take_sample();
    assert_job(200, "mpirun 100");
    assert_job(300, "child 300");
}

static void a_job_in_a_notebook_includes_the_kernel_but_not_the_server(void **state)
{
    (void)state;
    start_command(INIT_PID, 100, "jupyter-lab", JUPYTER);
    start_command(100, 101, "python", KERNEL);
    start_on_gpu(101, 102, SPAWNED);
    take_sample();
    assert_job(102, "python 101");
}

static void a_retitled_process_is_named_and_found_by_its_launchers_command(void **state)
{
    (void)state;
    start_command(INIT_PID, 100, "vllm", VLLM);
    start_command(100, 101, "VLLM::EngineCor", "VLLM::EngineCore");
    start_on_gpu(101, 102, "VLLM::Worker_TP0");
    fork_process(102, 103);
    start_gpu_job(200, 0, GIB);
    take_sample();
    assert_job(102, "vllm 100");
    assert_text(row_of(103)->job_command, VLLM);
    assert_true(text_finds((Filter){.text = "qwen3"}, 102));
    assert_false(text_finds((Filter){.text = "qwen3"}, 200));
    Arena arena = {0};
    assert_text(process_script(&arena, row_of(102), false), "vllm");
    assert_text(process_script(&arena, row_of(102), true), "child");
    assert_text(process_script(&arena, row_of(200), false), "train.py");
    arena_free(&arena);
}

static void the_launchers_command_outlives_the_launcher(void **state)
{
    (void)state;
    start_command(INIT_PID, 100, "vllm", VLLM);
    start_on_gpu(100, 101, "VLLM::EngineCore");
    take_sample();
    kill_process(100);
    take_samples(2);
    assert_text(row_of(101)->job_command, VLLM);
    assert_int_equal(row_of(101)->launchers.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_launcher_is_known_by_its_name_its_script_or_its_module),
        MACHINE_TEST(a_script_that_starts_its_own_ranks_is_their_launcher),
        MACHINE_TEST(a_retitled_child_is_in_its_parents_job),
        MACHINE_TEST(notebook_servers_editors_and_sweeps_start_separate_jobs),
        MACHINE_TEST(a_sweep_that_uses_the_gpu_itself_still_starts_separate_jobs),
        MACHINE_TEST(an_orphan_is_not_in_the_job_of_the_service_manager_that_adopted_it),
        MACHINE_TEST(a_terminal_multiplexer_is_not_the_launcher_of_a_retitled_program),
        MACHINE_TEST(the_outermost_of_several_launchers_names_the_job),
        MACHINE_TEST(a_launcher_is_found_behind_a_shell_wrapper),
        MACHINE_TEST(a_launcher_is_sought_among_six_ancestors),
        MACHINE_TEST(a_job_in_a_notebook_includes_the_kernel_but_not_the_server),
        MACHINE_TEST(a_retitled_process_is_named_and_found_by_its_launchers_command),
        MACHINE_TEST(the_launchers_command_outlives_the_launcher),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
