// Which processes are called idle, and what share of a GPU's time each has.
#include "assertions.h"
#include "machine.h"

#include <math.h>

// These were measured on an H100. The driver reported 0% for all of them.
static const ThreadLoad ASLEEP = {0};
static const ThreadLoad SLEEPING_IN_A_LOOP = {.main_microseconds = 69, .main_wakeups = 1};
static const ThreadLoad COPYING_TWICE_A_SECOND = {.main_microseconds = 741, .main_wakeups = 2};
static const ThreadLoad COPYING_ON_ANOTHER_THREAD = {.other_microseconds = 845};
static const ThreadLoad IDLE_JAX = {.other_microseconds = 32};
static const ThreadLoad IDLE_NOTEBOOK = {.other_microseconds = 159};
static const double CUDA_THREAD_SECONDS = 0.00115;

// "40% 0s", "0% 12s" or "? ?": its share of the GPU's time, and for how long it has been idle.
static Description describe_activity(int32_t pid)
{
    const Process *row = row_of(pid);
    Description text = {0};
    description_add(&text, "", isnan(row->gpu_percent) ? "?" : "%.0f%%", row->gpu_percent);
    description_add(&text, " ", isnan(row->idle_seconds) ? "?" : "%.0fs", row->idle_seconds);
    return text;
}

#define assert_activity(pid, expected) assert_string_equal(describe_activity(pid).text, expected)

// In how many of the next samples PID 100 is called idle.
static int count_idle_samples(int samples)
{
    int count = 0;
    for (int i = 0; i < samples; i++) {
        fake_process(100)->reading.cpu_seconds += CUDA_THREAD_SECONDS;
        take_sample();
        count += process_is_idle(row_of(100));
    }
    return count;
}

// Starts PID 100 afresh, and watches it for a minute.
static bool is_ever_idle(ThreadLoad load)
{
    start_gpu_job(100, 0, GIB);
    fake_process(100)->load = load;
    int idle_samples = count_idle_samples(60);
    // A steady load gets a steady verdict, from the eleventh sample on.
    assert_true(idle_samples == 0 || idle_samples == 50);
    kill_process(100);
    unlist_pid(0, 100);
    take_sample();
    return idle_samples > 0;
}

static void work_for_one_sample(void)
{
    set_gpu_percent(0, 100, 80);
    take_sample();
    set_gpu_percent(0, 100, 0);
}

static size_t count_quiet_pids(void)
{
    Arena arena = {0};
    size_t count = rules_quiet_pids(&machine.rules, &arena).count;
    arena_free(&arena);
    return count;
}

static void a_process_that_does_nothing_is_unknown_for_ten_seconds_and_then_idle(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_samples(10);
    assert_activity(100, "0% ?");
    take_sample();
    assert_activity(100, "0% 10s");
    take_samples(50);
    assert_activity(100, "0% 60s");
}

static void a_busy_process_has_its_share_and_no_idle_time_from_the_first_sample(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    set_gpu_percent(0, 100, 98);
    take_sample();
    assert_activity(100, "98% 0s");
    assert_int_equal(count_idle_samples(60), 0);
}

static void work_that_rounds_to_no_percent_is_still_work(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB)->activity.has_run = true;
    assert_int_equal(count_idle_samples(60), 0);
    assert_activity(100, "0% 0s");
}

static void sleeping_programs_and_idle_notebooks_are_idle(void **state)
{
    (void)state;
    assert_true(is_ever_idle(ASLEEP));
    assert_true(is_ever_idle(SLEEPING_IN_A_LOOP));
    assert_true(is_ever_idle(IDLE_JAX));
    assert_true(is_ever_idle(IDLE_NOTEBOOK));
}

static void light_work_that_the_driver_misses_is_never_idle(void **state)
{
    (void)state;
    assert_false(is_ever_idle(COPYING_TWICE_A_SECOND));
    assert_false(is_ever_idle(COPYING_ON_ANOTHER_THREAD));
}

static void a_main_thread_works_if_it_wakes_often_or_for_long(void **state)
{
    (void)state;
    assert_true(is_ever_idle((ThreadLoad){.main_microseconds = 60, .main_wakeups = 1.5}));
    assert_false(is_ever_idle((ThreadLoad){.main_microseconds = 60, .main_wakeups = 1.75}));
    assert_true(is_ever_idle((ThreadLoad){.main_microseconds = 119, .main_wakeups = 1}));
    assert_false(is_ever_idle((ThreadLoad){.main_microseconds = 121, .main_wakeups = 1}));
    assert_false(is_ever_idle((ThreadLoad){.main_microseconds = 100, .main_wakeups = 0}));
}

static void another_thread_works_from_300_microseconds_a_second(void **state)
{
    (void)state;
    assert_true(is_ever_idle((ThreadLoad){.other_microseconds = 299}));
    assert_false(is_ever_idle((ThreadLoad){.other_microseconds = 301}));
}

static void cpu_time_that_no_living_thread_accounts_for_is_work_above_two_percent(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    wait_until_idle();
    fake_process(100)->reading.cpu_seconds += 0.02;
    take_sample();
    assert_activity(100, "0% 11s");
    fake_process(100)->reading.cpu_seconds += 0.03;
    take_sample();
    assert_activity(100, "0% 0s");
}

static void light_work_ends_the_idle_time_at_the_next_read_of_the_threads(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    wait_until_idle();
    fake_process(100)->load = COPYING_TWICE_A_SECOND;
    take_samples(4);
    assert_int_equal(count_idle_samples(60), 0);
}

static void a_change_of_gpu_memory_in_either_direction_is_work(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    start_gpu_job(200, 0, GIB);
    wait_until_idle();
    list_pid(0, 100, GIB + 2 * MIB);
    list_pid(0, 200, GIB - 2 * MIB);
    take_sample();
    assert_activity(100, "0% 0s");
    assert_activity(200, "0% 0s");
}

static void bursts_ten_seconds_apart_are_never_idle(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    for (int burst = 0; burst < 10; burst++) {
        work_for_one_sample();
        assert_int_equal(count_idle_samples(9), 0);
    }
}

static void a_pause_that_ended_in_work_excuses_one_of_twice_its_length(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    work_for_one_sample();
    take_samples(19);
    work_for_one_sample();
    assert_int_equal(count_idle_samples(39), 0);
    take_sample();
    assert_activity(100, "0% 40s");
}

static void no_pause_is_excused_for_more_than_a_minute(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_samples(300);
    work_for_one_sample();
    assert_int_equal(count_idle_samples(59), 0);
    take_sample();
    assert_activity(100, "0% 60s");
}

static void where_the_driver_cannot_tell_both_figures_stay_unknown(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    set_gpu_percent(0, 100, NAN);
    take_samples(60);
    assert_activity(100, "? ?");
}

static void without_figures_for_its_threads_a_process_is_never_idle(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fake_process(100)->hides_threads = true;
    take_samples(60);
    assert_activity(100, "0% ?");
}

static void both_figures_are_unknown_while_the_driver_hangs_or_its_list_fails(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    wait_until_idle();
    machine.driver = DRIVER_HANGS;
    take_sample();
    assert_activity(100, "? ?");
    machine.driver = DRIVER_WORKS;
    machine.gpus[0].list = LIST_FAILS;
    take_sample();
    assert_activity(100, "? ?");
}

static void light_work_that_began_while_the_driver_hung_is_not_called_idle_afterwards(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    wait_until_idle();
    machine.driver = DRIVER_HANGS;
    take_samples(5);
    fake_process(100)->load = COPYING_TWICE_A_SECOND;
    take_samples(60);
    machine.driver = DRIVER_WORKS;
    assert_int_equal(count_idle_samples(10), 0);
}

static void the_memory_of_a_process_that_was_seen_to_die_becomes_idle(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    work_for_one_sample();
    kill_process(100);
    take_samples(9);
    assert_activity(100, "0% 0s");
    take_sample();
    assert_activity(100, "0% 10s");
}

static void a_pid_that_was_never_seen_alive_or_is_hidden_is_never_idle(void **state)
{
    (void)state;
    list_pid(0, 100, GIB);
    start_gpu_job(200, 0, GIB);
    fake_process(200)->hidden = true;
    take_samples(60);
    assert_activity(100, "0% ?");
    assert_activity(200, "0% ?");
}

static void a_foreign_pid_can_be_busy_but_never_idle(void **state)
{
    (void)state;
    machine.host.in_pid_namespace = machine.driver_gives_host_pids = true;
    list_pid(0, 100, GIB);
    take_samples(60);
    assert_rows(machine.sample, "100 foreign compute");
    assert_activity(100, "0% ?");
    work_for_one_sample();
    assert_activity(100, "80% 0s");
}

static void another_users_process_can_be_idle_though_we_may_not_inspect_it(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    give_to_other_user(100);
    wait_until_idle();
    assert_activity(100, "0% 10s");
}

static void of_several_gpus_the_highest_share_counts_unless_one_is_unknown(void **state)
{
    (void)state;
    set_gpu_count(3);
    start_gpu_job(100, 0, GIB);
    use_gpu(100, 1, GIB);
    use_gpu(100, 2, GIB);
    set_gpu_percent(1, 100, 70);
    set_gpu_percent(2, 100, 30);
    take_samples(20);
    assert_activity(100, "70% 0s");
    set_gpu_percent(0, 100, NAN);
    take_sample();
    assert_activity(100, "? ?");
}

static void a_worker_has_no_share_and_no_idle_time(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    wait_until_idle();
    assert_activity(101, "0% ?");
}

static void the_next_owner_of_a_pid_is_not_idle(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    wait_until_idle();
    kill_process(100);
    start_gpu_job(100, 0, GIB);
    take_sample();
    assert_activity(100, "0% ?");
}

static void only_the_threads_of_a_process_that_shows_no_work_are_asked_for(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    fork_process(100, 101);
    work_for_one_sample();
    assert_int_equal(count_quiet_pids(), 0);
    take_sample();
    assert_int_equal(count_quiet_pids(), 1);
    set_gpu_percent(0, 100, NAN);
    take_sample();
    assert_int_equal(count_quiet_pids(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_process_that_does_nothing_is_unknown_for_ten_seconds_and_then_idle),
        MACHINE_TEST(a_busy_process_has_its_share_and_no_idle_time_from_the_first_sample),
        MACHINE_TEST(work_that_rounds_to_no_percent_is_still_work),
        MACHINE_TEST(sleeping_programs_and_idle_notebooks_are_idle),
        MACHINE_TEST(light_work_that_the_driver_misses_is_never_idle),
        MACHINE_TEST(a_main_thread_works_if_it_wakes_often_or_for_long),
        MACHINE_TEST(another_thread_works_from_300_microseconds_a_second),
        MACHINE_TEST(cpu_time_that_no_living_thread_accounts_for_is_work_above_two_percent),
        MACHINE_TEST(light_work_ends_the_idle_time_at_the_next_read_of_the_threads),
        MACHINE_TEST(a_change_of_gpu_memory_in_either_direction_is_work),
        MACHINE_TEST(bursts_ten_seconds_apart_are_never_idle),
        MACHINE_TEST(a_pause_that_ended_in_work_excuses_one_of_twice_its_length),
        MACHINE_TEST(no_pause_is_excused_for_more_than_a_minute),
        MACHINE_TEST(where_the_driver_cannot_tell_both_figures_stay_unknown),
        MACHINE_TEST(without_figures_for_its_threads_a_process_is_never_idle),
        MACHINE_TEST(both_figures_are_unknown_while_the_driver_hangs_or_its_list_fails),
        MACHINE_TEST(light_work_that_began_while_the_driver_hung_is_not_called_idle_afterwards),
        MACHINE_TEST(the_memory_of_a_process_that_was_seen_to_die_becomes_idle),
        MACHINE_TEST(a_pid_that_was_never_seen_alive_or_is_hidden_is_never_idle),
        MACHINE_TEST(a_foreign_pid_can_be_busy_but_never_idle),
        MACHINE_TEST(another_users_process_can_be_idle_though_we_may_not_inspect_it),
        MACHINE_TEST(of_several_gpus_the_highest_share_counts_unless_one_is_unknown),
        MACHINE_TEST(a_worker_has_no_share_and_no_idle_time),
        MACHINE_TEST(the_next_owner_of_a_pid_is_not_idle),
        MACHINE_TEST(only_the_threads_of_a_process_that_shows_no_work_are_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
