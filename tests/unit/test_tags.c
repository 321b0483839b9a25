// What Space tags, what the footer says of the tags, and which processes a signal goes to.
#include "unit.h"

#include "gpumemtop/ui/tags.h"

// The tags of one test, and the snapshot on its screen.
typedef struct {
    TagList tags;
    Filter filter;
    const Snapshot *shown;
} Fixture;

static int set_up(void **state)
{
    *state = alloc_zeroed(1, sizeof(Fixture));
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    ARRAY_FREE(fixture->tags);
    snapshot_release(fixture->shown);
    free(fixture);
    return 0;
}

static Process process_of(int32_t pid, ProcessKind kind, ProcessState process_state)
{
    Process process = process_blank(pid);
    process.start_ms = 1000;
    process.kind = kind;
    process.state = process_state;
    return process;
}

static Process gpu_job(int32_t pid)
{
    return process_of(pid, KIND_COMPUTE, STATE_ALIVE);
}

static Process plain_job(int32_t pid)
{
    return process_of(pid, KIND_NONE, STATE_ALIVE);
}

// The processes must be in the order of their PIDs.
static void deliver(Fixture *fixture, bool paused, const Process *processes, size_t count)
{
    Snapshot *snapshot = snapshot_new();
    const Gpu gpu = gpu_blank(0);
    SPAN_APPEND(&snapshot->arena, snapshot->gpus, gpu);
    for (size_t i = 0; i < count; i++)
        SPAN_APPEND(&snapshot->arena, snapshot->processes, processes[i]);
    tags_update(&fixture->tags, snapshot, &fixture->filter);
    if (!paused)
        snapshot_hold(&fixture->shown, snapshot);
    snapshot_release(snapshot);
}

#define LIST_OF(...) (Process[]){__VA_ARGS__}, COUNT_OF(((Process[]){__VA_ARGS__}))
#define SHOW(fixture, ...) deliver(fixture, false, LIST_OF(__VA_ARGS__))

static Row row_of(const Fixture *fixture, int32_t pid)
{
    const Process *process = snapshot_process(fixture->shown, pid);
    assert_non_null(process);
    return (Row){.process = process};
}

static void toggle(Fixture *fixture, Row row)
{
    tags_toggle_row(&fixture->tags, fixture->shown, &row);
}

// `pids` has a space after each.
static void expect_targets(const Fixture *fixture, Row selected, const char *pids)
{
    TargetList targets = tags_signal_targets(&fixture->tags, fixture->shown, &selected);
    Buffer text = {0};
    FOR_EACH (target, targets)
        buffer_printf(&text, "%d ", (*target)->pid);
    assert_string_equal(buffer_text(&text), pids);
    buffer_free(&text);
    ARRAY_FREE(targets);
}

static void expect_description(const Fixture *fixture, const char *expected)
{
    Buffer text = {0};
    tags_describe(&fixture->tags, &text);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static void without_tags_the_target_is_the_selected_process_if_it_is_alive(void **state)
{
    Fixture *fixture = *state;
    SHOW(fixture, gpu_job(1), gpu_job(2), process_of(3, KIND_COMPUTE, STATE_GONE),
         process_of(4, KIND_COMPUTE, STATE_FOREIGN), process_of(5, KIND_COMPUTE, STATE_HIDDEN));
    expect_targets(fixture, row_of(fixture, 2), "2 ");
    for (int32_t pid = 3; pid <= 5; pid++)
        expect_targets(fixture, row_of(fixture, pid), "");
    assert_int_equal(tags_signal_targets(&fixture->tags, fixture->shown, NULL).count, 0);
}

static void tags_replace_the_selection_until_the_last_is_removed(void **state)
{
    Fixture *fixture = *state;
    SHOW(fixture, gpu_job(1), gpu_job(2), gpu_job(3));
    toggle(fixture, row_of(fixture, 1));
    toggle(fixture, row_of(fixture, 3));
    expect_description(fixture, "2 tagged");
    expect_targets(fixture, row_of(fixture, 2), "1 3 ");
    toggle(fixture, row_of(fixture, 1));
    assert_false(tags_has(&fixture->tags, row_of(fixture, 1).process));
    expect_targets(fixture, row_of(fixture, 2), "3 ");
    tags_clear(&fixture->tags);
    expect_targets(fixture, row_of(fixture, 2), "2 ");
}

static void when_every_tagged_process_has_ended_there_is_no_target(void **state)
{
    Fixture *fixture = *state;
    SHOW(fixture, gpu_job(1), gpu_job(2));
    toggle(fixture, row_of(fixture, 1));
    const ProcessState DEAD_STATES[] = {STATE_ZOMBIE, STATE_GONE};
    for (size_t i = 0; i < COUNT_OF(DEAD_STATES); i++) {
        SHOW(fixture, process_of(1, KIND_COMPUTE, DEAD_STATES[i]), gpu_job(2));
        expect_description(fixture, "1 tagged, 1 ended");
        expect_targets(fixture, row_of(fixture, 2), "");
    }
    SHOW(fixture, gpu_job(2));
    expect_description(fixture, "1 tagged, 1 ended");
    expect_targets(fixture, row_of(fixture, 2), "");
}

static void when_some_have_ended_the_rest_are_the_targets(void **state)
{
    Fixture *fixture = *state;
    SHOW(fixture, gpu_job(1), gpu_job(2), gpu_job(3));
    toggle(fixture, row_of(fixture, 1));
    toggle(fixture, row_of(fixture, 2));
    SHOW(fixture, gpu_job(2), gpu_job(3));
    expect_description(fixture, "2 tagged, 1 ended");
    expect_targets(fixture, row_of(fixture, 3), "2 ");
}

static void a_tag_does_not_pass_to_a_process_that_reuses_the_pid(void **state)
{
    Fixture *fixture = *state;
    SHOW(fixture, gpu_job(1));
    toggle(fixture, row_of(fixture, 1));
    Process successor = gpu_job(1);
    successor.start_ms++;
    SHOW(fixture, successor);
    assert_false(tags_has(&fixture->tags, &successor));
    expect_description(fixture, "1 tagged, 1 ended");
    expect_targets(fixture, row_of(fixture, 1), "");
}

static void a_process_that_ends_during_a_pause_is_no_target(void **state)
{
    Fixture *fixture = *state;
    SHOW(fixture, gpu_job(1), gpu_job(2));
    toggle(fixture, row_of(fixture, 1));
    deliver(fixture, true, LIST_OF(gpu_job(2)));
    expect_description(fixture, "1 tagged, 1 ended");
    expect_targets(fixture, row_of(fixture, 2), "");
}

static void a_process_that_samples_no_longer_cover_is_not_called_ended(void **state)
{
    Fixture *fixture = *state;
    SHOW(fixture, gpu_job(1), gpu_job(2));
    toggle(fixture, row_of(fixture, 1));
    SHOW(fixture, plain_job(1), gpu_job(2));
    SHOW(fixture, gpu_job(2));
    expect_description(fixture, "1 tagged, 1 no longer watched");
    expect_targets(fixture, row_of(fixture, 2), "");

    fixture->filter.all = true;
    SHOW(fixture, plain_job(1), gpu_job(2));
    expect_description(fixture, "1 tagged");
    expect_targets(fixture, row_of(fixture, 2), "1 ");
    SHOW(fixture, gpu_job(2));
    expect_description(fixture, "1 tagged, 1 ended");
}

static void a_group_stands_for_its_living_members(void **state)
{
    Fixture *fixture = *state;
    SHOW(fixture, gpu_job(1), process_of(2, KIND_COMPUTE, STATE_GONE), gpu_job(3), gpu_job(4));
    const Group group = {.pids = {(int32_t[]){1, 2, 3}, 3}, .total = process_blank(0)};
    const Row heading = {.process = &group.total, .heads = &group};
    expect_targets(fixture, heading, "1 3 ");
    toggle(fixture, heading);
    expect_description(fixture, "2 tagged");
    expect_targets(fixture, row_of(fixture, 4), "1 3 ");
}

static void the_holders_of_a_dead_process_are_targets_only_once_tagged(void **state)
{
    Fixture *fixture = *state;
    Process holder = process_of(2, KIND_HOLDER, STATE_ALIVE);
    holder.holds_for = (PidList){(int32_t[]){1}, 1};
    SHOW(fixture, process_of(1, KIND_COMPUTE, STATE_GONE), holder, gpu_job(3));
    expect_targets(fixture, row_of(fixture, 1), "");
    toggle(fixture, row_of(fixture, 1));
    expect_targets(fixture, row_of(fixture, 1), "2 ");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(without_tags_the_target_is_the_selected_process_if_it_is_alive),
        TEST(tags_replace_the_selection_until_the_last_is_removed),
        TEST(when_every_tagged_process_has_ended_there_is_no_target),
        TEST(when_some_have_ended_the_rest_are_the_targets),
        TEST(a_tag_does_not_pass_to_a_process_that_reuses_the_pid),
        TEST(a_process_that_ends_during_a_pause_is_no_target),
        TEST(a_process_that_samples_no_longer_cover_is_not_called_ended),
        TEST(a_group_stands_for_its_living_members),
        TEST(the_holders_of_a_dead_process_are_targets_only_once_tagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
