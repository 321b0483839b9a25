// Which rows the live view folds away, and where it puts the others.
#include "assertions.h"
#include "machine.h"

#include "gpumemtop/model/view.h"

#include <math.h>

static View view;
static Folds folds;

static int set_up(void **state)
{
    view = view_default();
    return machine_set_up(state);
}

static int tear_down(void **state)
{
    folds_reset(&folds);
    return machine_tear_down(state);
}

#define FOLD_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

// "[a group], >100 +2, >>101 ended": each > is one level of indent, and +2 counts the rows that are folded.
static Description describe_view(const Folds *chosen)
{
    RowList list = view_rows(&view, machine.sample, machine.history, ENDED_ALL, chosen);
    Description rows = {0};
    FOR_EACH (row, list.rows) {
        if (row->heads)
            description_add(&rows, ", ", "[%s]", text_or(row->heads->name, ""));
        else
            description_add(&rows, ", ", "%.*s%d%s", row->depth, ">>>>", row->process->pid,
                            row->ended ? " ended" : "");
        if (row->folded_count > 0)
            description_add(&rows, " ", "+%zu", row->folded_count);
    }
    row_list_free(&list);
    return rows;
}

#define assert_live(expected) assert_string_equal(describe_view(&folds).text, expected)
#define assert_batch(expected) assert_string_equal(describe_view(NULL).text, expected)

static RowList live_rows(void)
{
    return view_rows(&view, machine.sample, machine.history, ENDED_ALL, &folds);
}

static void fold_row(size_t position, Fold fold)
{
    RowList list = live_rows();
    folds_choose(&folds, &list.rows.items[position], fold);
    row_list_free(&list);
}

// The workers have the next two PIDs.
static void start_job_with_workers(int32_t pid, uint64_t bytes)
{
    start_gpu_job(pid, 0, bytes);
    fork_process(pid, pid + 1);
    fork_process(pid, pid + 2);
}

static void workers_fold_into_their_parents_row_but_batch_output_keeps_every_row(void **state)
{
    (void)state;
    start_job_with_workers(100, 2 * GIB);
    fork_process(101, 103);
    start_gpu_job(200, 0, GIB);
    take_sample();
    assert_live("100 +3, 200");
    assert_batch("100, 200, 101, 102, 103");
    view.tree = true;
    assert_live("100 +3, 200");
    assert_batch("100, >101, >>103, >102, 200");
}

static void a_choice_for_one_row_lasts_and_comes_before_the_choice_for_all(void **state)
{
    (void)state;
    start_job_with_workers(100, 2 * GIB);
    start_job_with_workers(200, GIB);
    take_sample();
    fold_row(0, FOLD_NOTHING);
    list_pid(0, 200, 3 * GIB);
    take_sample();
    assert_live("200 +2, 100, >101, >102");
    fold_row(1, FOLD_WORKERS);
    folds.all_open = true;
    assert_live("200, >201, >202, 100 +2");
    folds_reset(&folds);
    assert_live("200 +2, 100 +2");
}

static void the_next_owner_of_a_pid_does_not_inherit_its_fold(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_sample();
    fold_row(0, FOLD_NOTHING);
    kill_process(100);
    start_job_with_workers(100, GIB);
    take_samples(10);
    assert_live("100 +2");
}

static void a_child_with_gpu_memory_is_not_folded_unless_the_user_asks(void **state)
{
    (void)state;
    start_job_with_workers(100, 2 * GIB);
    use_gpu(102, 0, GIB);
    take_sample();
    assert_live("100 +1, 102");
    view.tree = true;
    assert_live("100 +1, >102");
    fold_row(0, FOLD_EVERYTHING);
    assert_live("100 +2");
}

static void a_worker_whose_parent_is_filtered_out_has_its_own_row(void **state)
{
    (void)state;
    start_job_with_workers(100, GIB);
    take_sample();
    view.filter.pids = PIDS(101);
    assert_live("101");
}

static void holders_stay_in_view_under_the_dead_process(void **state)
{
    (void)state;
    start_job_with_workers(100, 2 * GIB);
    start_gpu_job(200, 0, GIB);
    take_sample();
    kill_process(100);
    take_sample();
    assert_live("100, >101, >102, 200");
    view.group_by = GROUP_USER;
    assert_live("[us], >100, >>101, >>102, >200");
}

static void a_candidate_for_several_dead_processes_stays_beside_them(void **state)
{
    (void)state;
    start_gpu_job(300, 0, GIB);
    for (int32_t pid = 100; pid <= 200; pid += 100) {
        start_gpu_job(pid, 0, 20 * GIB);
        fork_process(pid, pid + 1);
        kill_process(pid);
    }
    take_sample();
    assert_pids(row_of(101)->holds_for, "100 200");
    RowList list = live_rows();
    int32_t last_pid = list.rows.items[list.rows.count - 1].process->pid;
    row_list_free(&list);
    assert_int_equal(last_pid, 300);
}

static void an_ended_job_keeps_its_place_and_its_ended_workers_get_no_rows(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 3 * GIB);
    start_job_with_workers(200, 2 * GIB);
    start_gpu_job(300, 0, GIB);
    take_sample();
    for (int32_t pid = 200; pid <= 202; pid++)
        kill_process(pid);
    unlist_pid(0, 200);
    take_sample();
    assert_live("100, 200 ended, 300");
}

static void groups_are_open_until_they_are_folded(void **state)
{
    (void)state;
    start_job_with_workers(100, 2 * GIB);
    start_gpu_job(200, 0, GIB);
    give_to_other_user(200);
    take_sample();
    view.group_by = GROUP_USER;
    assert_live("[us], >100 +2, [other], >200");
    folds.groups_folded = true;
    assert_live("[us] +3, [other] +1");
    fold_row(1, FOLD_NOTHING);
    assert_live("[us] +3, [other], >200");
    assert_batch("[us], >100, >101, >102, [other], >200");
}

static void sorted_by_idle_the_most_idle_memory_comes_first_and_unknown_last(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    take_samples(30);
    start_gpu_job(200, 0, 2 * GIB);
    start_gpu_job(300, 0, 3 * GIB);
    start_gpu_job(400, 0, 4 * GIB);
    start_gpu_job(500, 0, 5 * GIB);
    set_gpu_percent(0, 300, 50);
    set_gpu_percent(0, 400, 10);
    set_gpu_percent(0, 500, NAN);
    wait_until_idle();
    view.sort = column_named("idle");
    assert_live("200, 100, 400, 300, 500");
}

static void a_group_sums_its_idle_memory_and_works_if_one_member_does(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 2 * GIB);
    start_gpu_job(200, 0, 2 * GIB);
    start_gpu_job(300, 0, GIB);
    set_gpu_percent(0, 300, 70);
    start_gpu_job(400, 0, 3 * GIB);
    give_to_other_user(400);
    wait_until_idle();
    view.sort = column_named("idle");
    view.group_by = GROUP_USER;
    assert_live("[us], >100, >200, >300, [other], >400");
    RowList list = live_rows();
    const Group *ours = list.rows.items[0].heads;
    assert_int_equal(ours->idle_bytes, 4 * GIB);
    assert_true(ours->total.gpu_percent == 70 && ours->total.idle_seconds == 0);
    assert_true(list.rows.items[4].heads->total.idle_seconds == 10);
    row_list_free(&list);
}

static void a_group_is_not_idle_while_one_member_is_unknown(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    start_gpu_job(200, 0, GIB);
    set_gpu_percent(0, 200, NAN);
    wait_until_idle();
    view.group_by = GROUP_USER;
    RowList list = live_rows();
    const Process *total = &list.rows.items[0].heads->total;
    assert_true(isnan(total->gpu_percent) && isnan(total->idle_seconds));
    row_list_free(&list);
}

static void a_jobs_heading_has_its_user_and_the_script_of_its_ranks(void **state)
{
    (void)state;
    start_process(INIT_PID, 100, "torchrun");
    init_cuda(100);
    start_command(100, 101, "python3", "python3 -u src/pretrain.py --lr 0.1");
    use_gpu(101, 0, GIB);
    take_sample();
    view.group_by = GROUP_JOB;
    RowList list = live_rows();
    assert_text(list.rows.items[0].heads->total.user, "us");
    assert_text(list.rows.items[0].heads->script, "pretrain.py");
    row_list_free(&list);
    view.short_command = true;
    list = live_rows();
    assert_text(list.rows.items[0].heads->script, "python3");
    row_list_free(&list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLD_TEST(workers_fold_into_their_parents_row_but_batch_output_keeps_every_row),
        FOLD_TEST(a_choice_for_one_row_lasts_and_comes_before_the_choice_for_all),
        FOLD_TEST(the_next_owner_of_a_pid_does_not_inherit_its_fold),
        FOLD_TEST(a_child_with_gpu_memory_is_not_folded_unless_the_user_asks),
        FOLD_TEST(a_worker_whose_parent_is_filtered_out_has_its_own_row),
        FOLD_TEST(holders_stay_in_view_under_the_dead_process),
        FOLD_TEST(a_candidate_for_several_dead_processes_stays_beside_them),
        FOLD_TEST(an_ended_job_keeps_its_place_and_its_ended_workers_get_no_rows),
        FOLD_TEST(groups_are_open_until_they_are_folded),
        FOLD_TEST(sorted_by_idle_the_most_idle_memory_comes_first_and_unknown_last),
        FOLD_TEST(a_group_sums_its_idle_memory_and_works_if_one_member_does),
        FOLD_TEST(a_group_is_not_idle_while_one_member_is_unknown),
        FOLD_TEST(a_jobs_heading_has_its_user_and_the_script_of_its_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
