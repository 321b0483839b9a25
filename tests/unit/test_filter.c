// Which GPUs, processes and ended PIDs a filter shows.
#include "assertions.h"
#include "machine.h"

#include <string.h>

// The last digits of a MIG instance's UUID are its id.
#define MIG_3 "MIG-00000003"
#define MIG_5 "MIG-00000005"

static Description describe_shown(Filter filter)
{
    Description pids = {0};
    FOR_EACH (process, machine.sample->processes)
        if (filter_shows_process(&filter, machine.sample, process))
            description_add(&pids, " ", "%d", process->pid);
    return pids;
}

static Description describe_shown_gpus(Filter filter)
{
    Description indices = {0};
    FOR_EACH (gpu, machine.sample->gpus)
        if (filter_shows_gpu(&filter, gpu))
            description_add(&indices, " ", "%d", gpu->index);
    return indices;
}

static Description describe_shown_ended(const Snapshot *previous, Filter filter)
{
    Description pids = {0};
    FOR_EACH (pid, machine.sample->ended)
        if (filter_shows_ended(&filter, previous, machine.sample, *pid))
            description_add(&pids, " ", "%d", *pid);
    return pids;
}

// The last arguments are the members of a Filter.
#define assert_shows(pids, ...) assert_string_equal(describe_shown((Filter){__VA_ARGS__}).text, pids)
#define assert_shows_gpus(indices, ...)                                                                      \
    assert_string_equal(describe_shown_gpus((Filter){__VA_ARGS__}).text, indices)
#define assert_shows_ended(previous, pids, ...)                                                              \
    assert_string_equal(describe_shown_ended(previous, (Filter){__VA_ARGS__}).text, pids)

// We train on GPU 0 as PID 100, another user serves on GPU 1 as PID 200, and PID 300 uses no GPU.
static void sample_two_users(void)
{
    machine.reads_all_processes = true;
    set_gpu_count(2);
    start_gpu_job(100, 0, 3 * GIB);
    fake_process(100)->reading.command = "python3 Train.py --lr=1e-3 Übung";
    start_gpu_job(200, 1, 2 * GIB);
    fake_process(200)->reading.command = "serve a.*b";
    give_to_other_user(200);
    start_process(INIT_PID, 300, "idle");
    take_sample();
}

static void end_both_jobs(void)
{
    kill_process(100);
    unlist_pid(0, 100);
    kill_process(200);
    unlist_pid(1, 200);
    take_sample();
}

static void without_a_filter_only_gpu_processes_show(void **state)
{
    (void)state;
    sample_two_users();
    assert_shows("100 200", 0);
    assert_shows("1 100 200 300", .all = true);
    assert_shows_gpus("0 1", 0);
}

static void each_condition_but_all_counts_as_set(void **state)
{
    (void)state;
    assert_false(filter_is_set(&(Filter){.all = true}));
    assert_true(filter_is_set(&(Filter){.text = "a"}));
    assert_true(filter_is_set(&(Filter){.user = "us"}));
    assert_true(filter_is_set(&(Filter){.gpus = "0"}));
    assert_true(filter_is_set(&(Filter){.pids = PIDS(1)}));
}

static void text_is_sought_literally_in_any_case_in_the_command_the_user_and_the_pid(void **state)
{
    (void)state;
    sample_two_users();
    assert_shows("100", .text = "tRAIN");
    assert_shows("100", .text = "üBUNG");
    assert_shows("100", .text = "--lr");
    assert_shows("200", .text = ".*");
    assert_shows("200", .text = "OTHER");
    assert_shows("200", .text = "200");
    assert_shows("", .text = "idle");
}

static void text_is_sought_in_the_containers_name_pod_and_id(void **state)
{
    (void)state;
    const Container container = {.kind = "kubernetes", .id = "ab12", .name = "main", .pod = "lab-0"};
    start_gpu_job(100, 0, GIB);
    fake_process(100)->reading.container = &container;
    take_sample();
    assert_shows("100", .text = "main");
    assert_shows("100", .text = "lab");
    assert_shows("100", .text = "ab12");
    assert_shows("", .text = "kubernetes");
}

static void a_user_goes_by_name_or_by_number(void **state)
{
    (void)state;
    sample_two_users();
    assert_shows("200", .user = "other");
    assert_shows("100", .user = "1000");
    assert_shows("", .user = "oth");
}

static void named_pids_show_even_if_they_use_no_gpu(void **state)
{
    (void)state;
    sample_two_users();
    assert_shows("300", .pids = PIDS(300));
    assert_shows("200 300", .pids = PIDS(300, 200));
}

static void a_process_must_meet_every_condition(void **state)
{
    (void)state;
    sample_two_users();
    assert_shows("", .user = "us", .text = "serve");
    assert_shows("", .gpus = "0", .pids = PIDS(200));
    assert_shows("200", .user = "other", .text = "serve", .gpus = "1");
}

static void a_gpu_goes_by_its_index_or_by_the_start_of_its_uuid(void **state)
{
    (void)state;
    sample_two_users();
    assert_shows("200", .gpus = "1");
    assert_shows("100 200", .gpus = "1,0");
    assert_shows("100 200", .gpus = "0-1");
    assert_shows("200", .gpus = "1-3");
    assert_shows("100", .gpus = "GPU-00000000-cafe");
    assert_shows_gpus("1", .gpus = "gpu-1111");
    assert_shows_gpus("1", .gpus = "11111111-CAFE");
    assert_shows_gpus("0 1", .gpus = " 0, GPU-1 ");
    assert_shows_gpus("", .gpus = "GPU-00000000-cafe0");
}

static void only_a_list_of_gpus_hides_a_gpu(void **state)
{
    (void)state;
    sample_two_users();
    assert_shows_gpus("0 1", .text = "nothing", .user = "other", .pids = PIDS(300));
}

static void a_list_of_gpus_does_not_hide_a_process_that_is_on_no_gpu(void **state)
{
    (void)state;
    sample_two_users();
    assert_shows("1 200 300", .gpus = "1", .all = true);
}

static void a_list_of_gpus_has_only_indices_and_uuids(void **state)
{
    (void)state;
    assert_true(gpu_list_is_valid("0,1 GPU-1 MIG-2,11111111-cafe"));
    assert_false(gpu_list_is_valid(" ,"));
    assert_false(gpu_list_is_valid("0,first"));
    assert_false(gpu_list_is_valid("-1"));
    assert_false(gpu_list_is_valid("1-"));
    assert_false(gpu_list_is_valid("3-1"));
    assert_false(gpu_list_is_valid("GPU-"));
    assert_false(gpu_list_is_valid("12345"));
    assert_false(gpu_list_is_valid("1111111x"));
}

static void a_list_is_found_only_if_each_item_names_a_gpu(void **state)
{
    (void)state;
    sample_two_users();
    assert_true(gpu_list_is_found("0,GPU-1", machine.sample));
    assert_false(gpu_list_is_found("0,7", machine.sample));
    assert_null(gpu_list_complaint("0,GPU-1", machine.sample));
    char *complaint = gpu_list_complaint("0,7,8", machine.sample);
    assert_text(complaint, "'7': no such GPU; there are only GPUs 0, 1");
    free(complaint);
}

static void a_uuid_that_is_not_found_may_be_that_of_a_lost_gpu(void **state)
{
    (void)state;
    set_gpu_count(2);
    machine.gpus[1].lost = true;
    take_sample();
    char *complaint = gpu_list_complaint("GPU-1", machine.sample);
    assert_text(complaint, "'GPU-1': no such GPU; there are only GPUs 0, 1 (which cannot be read)");
    free(complaint);
}

static void a_mig_instance_shows_only_its_own_processes_dead_or_alive(void **state)
{
    (void)state;
    set_gpu_count(2);
    add_mig_instance(0, 3);
    add_mig_instance(0, 5);
    start_gpu_job(100, 0, GIB)->instance = 3;
    start_gpu_job(200, 0, GIB)->instance = 5;
    fork_process(200, 201);
    kill_process(200);
    take_sample();
    assert_shows("100", .gpus = MIG_3);
    assert_shows("200 201", .gpus = MIG_5);
    assert_shows("100 200 201", .gpus = "0");
    assert_shows_gpus("0", .gpus = MIG_3);
}

static void a_process_whose_instance_is_unknown_shows_under_each_instance(void **state)
{
    (void)state;
    add_mig_instance(0, 3);
    start_process(INIT_PID, 100, "python3");
    init_cuda(100);
    take_sample();
    assert_shows("100", .gpus = MIG_3);
}

static void without_a_gpu_every_process_shows_unless_gpus_are_asked_for(void **state)
{
    (void)state;
    machine.driver = DRIVER_NOT_INSTALLED;
    sample_two_users();
    assert_shows("1 100 200 300", 0);
    assert_shows("100", .gpus = "0");
}

static void a_driver_that_is_still_starting_does_not_show_every_process(void **state)
{
    (void)state;
    machine.driver = DRIVER_STILL_STARTS;
    sample_two_users();
    assert_shows("100", 0);
}

static void an_ended_pid_shows_if_its_last_row_did(void **state)
{
    (void)state;
    sample_two_users();
    end_both_jobs();
    assert_shows_ended(machine.previous_sample, "100 200", 0);
    assert_shows_ended(machine.previous_sample, "100", .user = "us");
    assert_shows_ended(machine.previous_sample, "200", .text = "serve");
    assert_shows_ended(machine.previous_sample, "200", .gpus = "1");
    assert_shows_ended(machine.previous_sample, "100", .pids = PIDS(100));
}

static void at_the_start_of_a_log_an_ended_pid_shows_only_if_the_pid_alone_decides(void **state)
{
    (void)state;
    sample_two_users();
    end_both_jobs();
    assert_shows_ended(NULL, "100 200", 0);
    assert_shows_ended(NULL, "100", .pids = PIDS(100));
    assert_shows_ended(NULL, "", .user = "us");
    assert_shows_ended(NULL, "", .text = "serve");
    assert_shows_ended(NULL, "", .gpus = "1");
}

static void an_ended_pid_is_judged_by_the_process_that_ended_not_by_the_dead_one_before_it(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    start_gpu_job(200, 0, GIB);
    give_to_other_user(200);
    take_sample();
    kill_process(200);
    start_process(100, 200, "gzip");
    take_sample();
    kill_process(200);
    take_sample();
    assert_shows_ended(machine.previous_sample, "200", .user = "us");
    assert_shows_ended(machine.previous_sample, "", .user = "other");
}

static void pids_and_users_are_found_among_all_rows(void **state)
{
    (void)state;
    sample_two_users();
    assert_true(filter_finds_pids(&(Filter){0}, machine.sample));
    assert_true(filter_finds_pids(&(Filter){.pids = PIDS(999, 300)}, machine.sample));
    assert_false(filter_finds_pids(&(Filter){.pids = PIDS(999)}, machine.sample));
    assert_true(filter_finds_user(&(Filter){0}, machine.sample));
    assert_true(filter_finds_user(&(Filter){.user = "other"}, machine.sample));
    assert_false(filter_finds_user(&(Filter){.user = "root"}, machine.sample));
}

static void there_are_figures_if_any_shown_gpu_has_them(void **state)
{
    (void)state;
    set_gpu_count(2);
    machine.gpus[0].lost = true;
    take_sample();
    assert_null(filter_why_no_figures(&(Filter){0}, machine.sample));
    assert_null(filter_why_no_figures(&(Filter){.gpus = "1"}, machine.sample));
    assert_text(filter_why_no_figures(&(Filter){.gpus = "0"}, machine.sample), "the GPU is lost");
}

static void there_are_figures_if_a_shown_instance_has_them(void **state)
{
    (void)state;
    machine.gpus[0].record.total = FIGURE_UNKNOWN;
    strcpy(machine.gpus[0].record.message, "no permission");
    add_mig_instance(0, 3);
    add_mig_instance(0, 5)->total = FIGURE_UNKNOWN;
    take_sample();
    assert_null(filter_why_no_figures(&(Filter){.gpus = MIG_3}, machine.sample));
    assert_text(filter_why_no_figures(&(Filter){.gpus = MIG_5}, machine.sample), "no permission");
}

static void the_figures_of_a_driver_that_hangs_do_not_count(void **state)
{
    (void)state;
    take_sample();
    machine.driver = DRIVER_HANGS;
    take_sample();
    assert_text(filter_why_no_figures(&(Filter){0}, machine.sample), "the driver is not answering");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(without_a_filter_only_gpu_processes_show),
        MACHINE_TEST(each_condition_but_all_counts_as_set),
        MACHINE_TEST(text_is_sought_literally_in_any_case_in_the_command_the_user_and_the_pid),
        MACHINE_TEST(text_is_sought_in_the_containers_name_pod_and_id),
        MACHINE_TEST(a_user_goes_by_name_or_by_number),
        MACHINE_TEST(named_pids_show_even_if_they_use_no_gpu),
        MACHINE_TEST(a_process_must_meet_every_condition),
        MACHINE_TEST(a_gpu_goes_by_its_index_or_by_the_start_of_its_uuid),
        MACHINE_TEST(only_a_list_of_gpus_hides_a_gpu),
        MACHINE_TEST(a_list_of_gpus_does_not_hide_a_process_that_is_on_no_gpu),
        MACHINE_TEST(a_list_of_gpus_has_only_indices_and_uuids),
        MACHINE_TEST(a_list_is_found_only_if_each_item_names_a_gpu),
        MACHINE_TEST(a_uuid_that_is_not_found_may_be_that_of_a_lost_gpu),
        MACHINE_TEST(a_mig_instance_shows_only_its_own_processes_dead_or_alive),
        MACHINE_TEST(a_process_whose_instance_is_unknown_shows_under_each_instance),
        MACHINE_TEST(without_a_gpu_every_process_shows_unless_gpus_are_asked_for),
        MACHINE_TEST(a_driver_that_is_still_starting_does_not_show_every_process),
        MACHINE_TEST(an_ended_pid_shows_if_its_last_row_did),
        MACHINE_TEST(at_the_start_of_a_log_an_ended_pid_shows_only_if_the_pid_alone_decides),
        MACHINE_TEST(an_ended_pid_is_judged_by_the_process_that_ended_not_by_the_dead_one_before_it),
        MACHINE_TEST(pids_and_users_are_found_among_all_rows),
        MACHINE_TEST(there_are_figures_if_any_shown_gpu_has_them),
        MACHINE_TEST(there_are_figures_if_a_shown_instance_has_them),
        MACHINE_TEST(the_figures_of_a_driver_that_hangs_do_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
