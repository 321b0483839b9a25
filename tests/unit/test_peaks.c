// The peaks of GPUs, of processes, of processes that have ended, and of the command that `run` measures.
#include "assertions.h"
#include "machine.h"

static void poll_with(size_t gpu, int32_t pid, uint64_t bytes)
{
    list_pid(gpu, pid, bytes);
    poll_driver();
}

static void end_job(size_t gpu, int32_t pid)
{
    unlist_pid(gpu, pid);
    kill_process(pid);
}

// It has 8 GiB of GPU 0, whose list has never been read, and 1 GiB of GPU 1.
static void start_job_that_is_read_in_part(int32_t pid)
{
    set_gpu_count(2);
    machine.gpus[0].list = LIST_FAILS;
    start_gpu_job(pid, 0, 8 * GIB);
    use_gpu(pid, 1, GIB);
}

static Figure command_peak(void)
{
    return peaks_of_command(&machine.rules.peaks, false);
}

static Figure command_peak_with_missed_readings(void)
{
    return peaks_of_command(&machine.rules.peaks, true);
}

// "GPU-00000000-cafe 1.0GiB", for each GPU that the command was seen on
static Description describe_command_gpus(void)
{
    Description gpus = {0};
    FOR_EACH (gpu, machine.rules.peaks.gpus)
        if (gpu->has_command)
            description_add(&gpus, ", ", "%s %s", gpu->device.uuid,
                            figure_text(gpu->command, UNITS_AUTO).text);
    return gpus;
}

#define assert_command_gpus(expected) assert_string_equal(describe_command_gpus().text, expected)

static void the_peak_stays_while_the_interval_peak_falls_again(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 5 * GIB);
    take_sample();
    list_pid(0, 100, GIB);
    fake_process(100)->reading.rss = figure_of(10 * MIB);
    take_sample();
    take_sample();
    assert_size(gpu_at(0)->peak_used, 5 * GIB);
    assert_size(gpu_at(0)->interval_peak_used, GIB);
    assert_size(row_of(100)->gpu_peak, 5 * GIB);
    assert_size(row_of(100)->gpu_interval_peak, GIB);
    assert_size(row_of(100)->rss_peak, 100 * MIB);
}

static void a_poll_catches_a_spike_between_samples(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    poll_with(0, 100, 5 * GIB);
    poll_with(0, 100, GIB);
    take_sample();
    assert_size(gpu_at(0)->used, GIB);
    assert_size(gpu_at(0)->interval_peak_used, 5 * GIB);
    assert_size(row_of(100)->gpu_interval_peak, 5 * GIB);

    take_sample();
    assert_size(gpu_at(0)->interval_peak_used, GIB);
    assert_size(gpu_at(0)->peak_used, 5 * GIB);
    assert_size(row_of(100)->gpu_interval_peak, GIB);
    assert_size(row_of(100)->gpu_peak, 5 * GIB);
}

static void a_process_that_no_sample_saw_counts_only_for_its_gpu(void **state)
{
    (void)state;
    take_sample();
    start_gpu_job(100, 0, 5 * GIB);
    poll_driver();
    end_job(0, 100);
    take_sample();
    assert_size(gpu_at(0)->peak_used, 5 * GIB);
    assert_pids(machine.sample->ended, "");
    assert_int_equal(machine.sample->ended_peaks.count, 0);
}

static void a_process_that_used_the_gpu_only_between_samples_has_that_peak(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "python3");
    take_sample();
    poll_with(0, 100, 5 * GIB);
    unlist_pid(0, 100);
    take_sample();
    assert_size(row_of(100)->gpu, 0);
    assert_size(row_of(100)->gpu_peak, 5 * GIB);
}

static void the_peak_of_shared_memory_is_that_of_the_gpus_processes(void **state)
{
    (void)state;
    machine.gpus[0].record.shared_with_host = true;
    machine.gpus[0].record.total = FIGURE_UNKNOWN;
    poll_with(0, 100, 2 * GIB);
    poll_with(0, 200, 3 * GIB);
    unlist_pid(0, 200);
    take_sample();
    assert_size(gpu_at(0)->peak_used, 5 * GIB);
}

static void a_gpu_keeps_its_own_peak_when_it_takes_anothers_index(void **state)
{
    (void)state;
    set_gpu_count(2);
    machine.gpus[0].unattributed_bytes = 9 * GIB;
    machine.gpus[1].unattributed_bytes = 2 * GIB;
    take_sample();
    assert_size(gpu_at(0)->peak_used, 9 * GIB);
    poll_driver();
    machine.gpus[0].removed = true;
    machine.gpus[1].unattributed_bytes = 0;
    take_sample();
    assert_size(gpu_at(0)->peak_used, 2 * GIB);
}

static void a_lost_gpu_keeps_its_peak(void **state)
{
    (void)state;
    machine.gpus[0].unattributed_bytes = 9 * GIB;
    take_sample();
    machine.gpus[0].lost = true;
    take_sample();
    assert_size(gpu_at(0)->peak_used, 9 * GIB);
    assert_unknown(gpu_at(0)->interval_peak_used);
}

static void a_job_that_dies_during_an_outage_still_has_its_peak_afterwards(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 8 * GIB);
    take_sample();
    list_pid(0, 100, 2 * GIB);
    machine.gpus[0].lost = true;
    kill_process(100);
    take_sample();
    machine.gpus[0].lost = false;
    take_sample();
    assert_size(row_of(100)->gpu_peak, 8 * GIB);
}

static void the_spike_that_ends_a_job_is_its_ended_peak(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    poll_with(0, 100, 5 * GIB);
    end_job(0, 100);
    take_sample();
    assert_int_equal(machine.sample->ended_peaks.count, 1);
    assert_size(snapshot_ended_peak(machine.sample, 100), 5 * GIB);
}

static void a_job_that_ends_without_a_new_peak_has_no_ended_peak(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 5 * GIB);
    take_sample();
    poll_driver();
    end_job(0, 100);
    take_sample();
    assert_pids(machine.sample->ended, "100");
    assert_int_equal(machine.sample->ended_peaks.count, 0);
}

static void a_process_that_starts_cuda_and_ends_between_two_samples_keeps_its_peak(void **state)
{
    (void)state;
    machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "python3");
    start_process(INIT_PID, 200, "python3");
    take_sample();
    poll_with(0, 100, 5 * GIB);
    poll_with(0, 200, 3 * GIB);
    end_job(0, 100);
    unlist_pid(0, 200);
    make_zombie(200);
    take_sample();
    assert_size(snapshot_ended_peak(machine.sample, 100), 5 * GIB);
    assert_size(snapshot_ended_peak(machine.sample, 200), 3 * GIB);
    assert_size(row_of(200)->gpu_peak, 3 * GIB);
}

static void a_polled_peak_goes_to_neither_process_if_the_next_owner_of_the_pid_uses_a_gpu(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    poll_with(0, 100, 5 * GIB);
    end_job(0, 100);
    start_gpu_job(100, 0, 2 * GIB);
    take_sample();
    assert_size(row_of(100)->gpu_peak, 2 * GIB);
    assert_int_equal(machine.sample->ended_peaks.count, 0);
    assert_size(gpu_at(0)->peak_used, 5 * GIB);
}

static void a_polled_peak_stays_with_the_dead_process_if_the_next_owner_of_the_pid_uses_no_gpu(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    poll_with(0, 100, 5 * GIB);
    end_job(0, 100);
    start_process(INIT_PID, 100, "editor");
    take_sample();
    assert_size(row_of(100)->gpu_peak, 0);
    assert_size(snapshot_ended_peak(machine.sample, 100), 5 * GIB);
}

static void a_foreign_pids_peak_does_not_go_to_our_process_with_that_pid(void **state)
{
    (void)state;
    machine.host.in_pid_namespace = machine.driver_gives_host_pids = true;
    start_gpu_job(100, 0, GIB);
    take_sample();
    poll_with(0, 100, 5 * GIB);
    list_pid(0, 100, GIB);
    take_sample();
    assert_size(row_in_state(100, STATE_FOREIGN)->gpu_peak, 5 * GIB);
    assert_unknown(row_in_state(100, STATE_ALIVE)->gpu_peak);

    poll_driver();
    unlist_pid(0, 100);
    take_sample();
    assert_unknown(row_of(100)->gpu_peak);
}

static void in_a_sandbox_the_last_poll_of_a_foreign_pid_does_not_count_for_our_process(void **state)
{
    (void)state;
    machine.host.in_pid_namespace = machine.reads_all_processes = true;
    start_process(INIT_PID, 100, "bystander");
    list_pid(0, 100, GIB);
    take_sample();
    poll_driver();
    unlist_pid(0, 100);
    take_sample();
    assert_size(row_of(100)->gpu_peak, 0);
}

static void a_spike_on_one_gpu_is_not_the_peak_of_a_job_that_was_never_read_whole(void **state)
{
    (void)state;
    start_job_that_is_read_in_part(100);
    take_sample();
    poll_with(1, 100, 2 * GIB);
    list_pid(1, 100, GIB);
    take_sample();
    assert_size(gpu_at(1)->peak_used, 2 * GIB);
    assert_unknown(row_of(100)->gpu_peak);
}

static void a_spike_on_one_gpu_is_not_the_ended_peak_of_a_job_that_was_never_read_whole(void **state)
{
    (void)state;
    start_job_that_is_read_in_part(100);
    take_sample();
    poll_with(1, 100, 2 * GIB);
    end_job(1, 100);
    take_sample();
    assert_size(gpu_at(1)->peak_used, 2 * GIB);
    assert_rows(machine.sample, "");
    assert_int_equal(machine.sample->ended_peaks.count, 0);
}

static void a_spike_that_was_read_whole_counts_though_a_list_fails_afterwards(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_gpu_job(100, 0, GIB);
    use_gpu(100, 1, GIB);
    take_sample();
    poll_with(0, 100, 5 * GIB);
    machine.gpus[0].list = LIST_FAILS;
    take_sample();
    assert_unknown(row_of(100)->gpu);
    assert_size(row_of(100)->gpu_peak, 6 * GIB);
}

static void the_pids_of_one_interval_do_not_pile_up(void **state)
{
    (void)state;
    for (int32_t pid = 100; pid < 5000; pid++) {
        poll_with(0, pid, (uint64_t)pid * MIB);
        unlist_pid(0, pid);
    }
    assert_int_equal(machine.rules.peaks.pids.count, 4096);
    take_sample();
    assert_size(gpu_at(0)->peak_used, 4999 * MIB);
}

static void the_commands_peak_counts_its_processes_and_nobody_else(void **state)
{
    (void)state;
    set_gpu_count(3);
    machine.command = PIDS(100, 101);
    list_pid(0, 900, 30 * GIB);
    list_pid(1, 901, 20 * GIB);
    poll_with(0, 100, GIB);
    poll_with(0, 101, 2 * GIB);
    poll_with(2, 101, 4 * GIB);
    assert_size(command_peak(), 7 * GIB);
    assert_command_gpus("GPU-00000000-cafe 3.0GiB, GPU-22222222-cafe 4.0GiB");
}

static void the_commands_peak_is_not_the_sum_of_each_gpus_peak(void **state)
{
    (void)state;
    set_gpu_count(2);
    machine.command = PIDS(100);
    poll_with(0, 100, 5 * GIB);
    poll_with(0, 100, GIB);
    poll_with(1, 100, 3 * GIB);
    assert_size(command_peak(), 5 * GIB);
    assert_command_gpus("GPU-00000000-cafe 5.0GiB, GPU-11111111-cafe 3.0GiB");
}

static void the_commands_peak_on_a_gpu_does_not_pass_to_the_gpu_that_takes_its_index(void **state)
{
    (void)state;
    set_gpu_count(2);
    machine.command = PIDS(100);
    poll_with(0, 100, 9 * GIB);
    machine.gpus[0].removed = true;
    poll_with(1, 100, GIB);
    assert_command_gpus("GPU-00000000-cafe 9.0GiB, GPU-11111111-cafe 1.0GiB");
}

static void a_command_that_was_never_listed_has_a_peak_of_0_unless_readings_were_missed(void **state)
{
    (void)state;
    machine.command = PIDS(100);
    poll_with(0, 900, GIB);
    assert_false(peaks_saw_command(&machine.rules.peaks));
    assert_size(command_peak(), 0);
    assert_unknown(command_peak_with_missed_readings());
}

static void a_command_that_is_listed_without_a_size_has_an_unknown_peak(void **state)
{
    (void)state;
    machine.command = PIDS(100);
    poll_driver();
    list_pid(0, 100, 0)->bytes = FIGURE_UNKNOWN;
    poll_driver();
    assert_unknown(command_peak());
    assert_command_gpus("GPU-00000000-cafe ?");
}

static void with_one_gpu_unread_the_commands_peak_is_that_of_the_others(void **state)
{
    (void)state;
    set_gpu_count(2);
    machine.gpus[1].list = LIST_FAILS;
    machine.command = PIDS(100);
    poll_with(0, 100, GIB);
    assert_size(command_peak_with_missed_readings(), GIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(the_peak_stays_while_the_interval_peak_falls_again),
        MACHINE_TEST(a_poll_catches_a_spike_between_samples),
        MACHINE_TEST(a_process_that_no_sample_saw_counts_only_for_its_gpu),
        MACHINE_TEST(a_process_that_used_the_gpu_only_between_samples_has_that_peak),
        MACHINE_TEST(the_peak_of_shared_memory_is_that_of_the_gpus_processes),
        MACHINE_TEST(a_gpu_keeps_its_own_peak_when_it_takes_anothers_index),
        MACHINE_TEST(a_lost_gpu_keeps_its_peak),
        MACHINE_TEST(a_job_that_dies_during_an_outage_still_has_its_peak_afterwards),
        MACHINE_TEST(the_spike_that_ends_a_job_is_its_ended_peak),
        MACHINE_TEST(a_job_that_ends_without_a_new_peak_has_no_ended_peak),
        MACHINE_TEST(a_process_that_starts_cuda_and_ends_between_two_samples_keeps_its_peak),
        MACHINE_TEST(a_polled_peak_goes_to_neither_process_if_the_next_owner_of_the_pid_uses_a_gpu),
        MACHINE_TEST(a_polled_peak_stays_with_the_dead_process_if_the_next_owner_of_the_pid_uses_no_gpu),
        MACHINE_TEST(a_foreign_pids_peak_does_not_go_to_our_process_with_that_pid),
        MACHINE_TEST(in_a_sandbox_the_last_poll_of_a_foreign_pid_does_not_count_for_our_process),
        MACHINE_TEST(a_spike_on_one_gpu_is_not_the_peak_of_a_job_that_was_never_read_whole),
        MACHINE_TEST(a_spike_on_one_gpu_is_not_the_ended_peak_of_a_job_that_was_never_read_whole),
        MACHINE_TEST(a_spike_that_was_read_whole_counts_though_a_list_fails_afterwards),
        MACHINE_TEST(the_pids_of_one_interval_do_not_pile_up),
        MACHINE_TEST(the_commands_peak_counts_its_processes_and_nobody_else),
        MACHINE_TEST(the_commands_peak_is_not_the_sum_of_each_gpus_peak),
        MACHINE_TEST(the_commands_peak_on_a_gpu_does_not_pass_to_the_gpu_that_takes_its_index),
        MACHINE_TEST(a_command_that_was_never_listed_has_a_peak_of_0_unless_readings_were_missed),
        MACHINE_TEST(a_command_that_is_listed_without_a_size_has_an_unknown_peak),
        MACHINE_TEST(with_one_gpu_unread_the_commands_peak_is_that_of_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
