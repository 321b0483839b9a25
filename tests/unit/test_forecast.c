// Which growth is worth a note, and what that note says.
#include "assertions.h"
#include "machine.h"

#include "gpumemtop/present/note_text.h"

#include <math.h>
#include <string.h>

#define STEP (16 * MIB)
enum { STEPS = 30, TWO_DAYS = 2 * 24 * 3600, MARGIN = 600 };

// Each sample, every listed process grows by this much.
static void grow(uint64_t gpu_bytes, uint64_t rss_bytes, int samples)
{
    for (int i = 0; i < samples; i++) {
        for (size_t gpu = 0; gpu < machine.gpu_count; gpu++) {
            FOR_EACH (usage, machine.gpus[gpu].usages) {
                usage->bytes.bytes += gpu_bytes;
                fake_process(usage->pid)->reading.rss.bytes += rss_bytes;
            }
        }
        take_sample();
    }
}

// Each note is followed by a newline.
static Description notes_in(View view, bool with_hints_about_root)
{
    Page page = {.width = UNLIMITED_WIDTH};
    notes_draw(&page, machine.sample, &view, with_hints_about_root);
    Buffer text = {0};
    page_to_text(&page, &text);
    Description description = {0};
    description_add(&description, "", "%s", buffer_text(&text));
    buffer_free(&text);
    page_free(&page);
    return description;
}

static void assert_one_note_with(const char *words)
{
    Description notes = notes_in((View){0}, true);
    if (!strstr(notes.text, words) || strchr(notes.text, '\n') != strrchr(notes.text, '\n'))
        fail_msg("expected one note with '%s', but got: %s", words, notes.text);
}

#define assert_no_note() assert_string_equal(notes_in((View){0}, true).text, "")

static void start_two_ranks(void)
{
    set_gpu_count(2);
    start_process(INIT_PID, 100, "torchrun");
    give_to_user(100, 1002, "ana");
    for (int32_t rank = 0; rank < 2; rank++) {
        start_command(100, 101 + rank, "python3", "python3 /home/ana/finetune.py");
        use_gpu(101 + rank, (size_t)rank, (uint64_t)(40 + 20 * rank) * GIB);
    }
}

static void a_job_that_leaks_on_two_gpus_and_the_host_gets_one_note(void **state)
{
    (void)state;
    start_two_ranks();
    grow(64 * MIB, MIB, STEPS);
    assert_one_note_with("ana's finetune.py (2 ranks) is growing");
    assert_one_note_with("64MiB/s on GPU 1, which will be full in 4m.");
}

static void a_rate_in_a_sentence_has_no_plus_sign(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    grow(STEP, 0, STEPS);
    assert_one_note_with("is growing by 16MiB/s");
}

static void short_commands_keep_the_script_out_of_a_note(void **state)
{
    (void)state;
    start_two_ranks();
    grow(STEP, 0, STEPS);
    Description notes = notes_in((View){.short_command = true}, true);
    assert_non_null(strstr(notes.text, "ana's python3"));
    assert_null(strstr(notes.text, "finetune"));
}

static void growth_on_a_gpu_gets_a_note_only_within_two_days_of_filling_it(void **state)
{
    (void)state;
    machine.gpus[0].record.total = figure_of(STEP * (TWO_DAYS + MARGIN));
    start_gpu_job(100, 0, 0);
    grow(STEP, 0, STEPS);
    assert_no_note();
    machine.gpus[0].record.total = figure_of(STEP * (TWO_DAYS - MARGIN));
    grow(STEP, 0, 1);
    assert_one_note_with("GPU 0 will be full in 47h.");
}

static void growing_rss_gets_a_note_only_within_two_days_of_filling_the_host(void **state)
{
    (void)state;
    machine.host.memory.total = figure_of(512 * GIB);
    machine.host.memory.available = figure_of(MIB * (TWO_DAYS + MARGIN));
    start_gpu_job(100, 0, GIB);
    grow(0, MIB, STEPS);
    assert_no_note();
    machine.host.memory.available = figure_of(MIB * (TWO_DAYS - MARGIN));
    grow(0, MIB, 1);
    assert_one_note_with("the host will run out of RAM in 47h.");
}

static void growing_rss_gets_a_note_only_within_two_days_of_its_containers_limit(void **state)
{
    (void)state;
    machine.host.memory.total = machine.host.memory.available = figure_of(512 * GIB);
    Container container = {
        .kind = "docker", .id = "ab12", .limit = figure_of(MIB * (TWO_DAYS + MARGIN)), .used = figure_of(0)};
    start_gpu_job(100, 0, GIB);
    fake_process(100)->reading.container = &container;
    grow(0, MIB, STEPS);
    assert_no_note();
    container.used = figure_of(MIB * 2 * MARGIN);
    grow(0, MIB, 1);
    assert_one_note_with("docker ab12 will reach its memory limit in 47h.");
    container.used = figure_of(container.limit.bytes - 90 * MIB);
    grow(0, MIB, 1);
    assert_one_note_with("docker ab12 will reach its memory limit in 1m.");
}

static void our_own_cgroup_limits_other_processes_only_inside_a_container(void **state)
{
    (void)state;
    machine.host.memory.limit = figure_of(10 * GIB);
    machine.host.memory.limit_used = figure_of(8 * GIB);
    start_gpu_job(100, 0, GIB);
    grow(0, MIB, STEPS);
    assert_one_note_with("the host will run out of RAM");
    machine.host.in_pid_namespace = true;
    machine.host.memory.limit_used = figure_of(9 * GIB);
    grow(0, MIB, 1);
    assert_one_note_with("the cgroup will reach its memory limit in 17m.");
}

static void a_healthy_run_whose_rss_rises_by_two_mib_a_minute_gets_no_note(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 20 * GIB);
    for (int minute = 0; minute < 60; minute++) {
        grow(0, 2 * MIB / 60, 60);
        assert_no_note();
    }
    assert_true(row_of(100)->rss_growth.bytes_per_second > 0);
}

static void what_runs_out_first_is_named(void **state)
{
    (void)state;
    machine.host.memory.available = figure_of(GIB);
    start_gpu_job(100, 0, GIB);
    grow(STEP, MIB, STEPS);
    assert_one_note_with("the host will run out of RAM in 17m.");
}

static void under_mig_it_is_the_instance_that_fills(void **state)
{
    (void)state;
    add_mig_instance(0, 3);
    start_gpu_job(100, 0, GIB)->instance = 3;
    grow(STEP, 0, STEPS);
    assert_one_note_with("GPU 0 MIG 3 will be full in 19m.");
}

static void a_gpu_that_no_job_alone_would_fill_in_time_gets_the_note_itself(void **state)
{
    (void)state;
    machine.gpus[0].record.total = figure_of(STEP * (TWO_DAYS + MARGIN));
    start_gpu_job(100, 0, 0);
    start_gpu_job(200, 0, 0);
    grow(STEP, 0, STEPS);
    assert_one_note_with("32MiB/s: it will be full in 24h.");
}

static void a_gpu_that_a_growing_job_has_nearly_filled_gets_no_second_note(void **state)
{
    (void)state;
    start_gpu_job(100, 0, 77 * GIB);
    grow(STEP, 0, STEPS);
    assert_one_note_with("is growing");
}

static void the_note_ends_as_soon_as_the_job_does(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    grow(STEP, MIB, STEPS);
    assert_one_note_with("is growing");
    kill_process(100);
    unlist_pid(0, 100);
    take_sample();
    assert_no_note();
}

static void the_note_ends_when_the_growth_stops_and_does_not_pass_to_the_gpu(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    grow(STEP, 0, STEPS);
    assert_one_note_with("is growing");
    for (int i = 0; i < STEPS; i++) {
        take_sample();
        assert_null(strstr(notes_in((View){0}, true).text, "GPU 0 is growing"));
    }
    assert_no_note();
}

static void the_hint_about_root_can_be_left_out_while_other_notes_stay(void **state)
{
    (void)state;
    start_gpu_job(100, 0, GIB);
    give_to_other_user(100);
    grow(STEP, 0, STEPS);
    assert_non_null(strstr(notes_in((View){0}, true).text, "root"));
    assert_null(strstr(notes_in((View){0}, false).text, "root"));
    assert_non_null(strstr(notes_in((View){0}, false).text, "is growing"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(a_job_that_leaks_on_two_gpus_and_the_host_gets_one_note),
        MACHINE_TEST(a_rate_in_a_sentence_has_no_plus_sign),
        MACHINE_TEST(short_commands_keep_the_script_out_of_a_note),
        MACHINE_TEST(growth_on_a_gpu_gets_a_note_only_within_two_days_of_filling_it),
        MACHINE_TEST(growing_rss_gets_a_note_only_within_two_days_of_filling_the_host),
        MACHINE_TEST(growing_rss_gets_a_note_only_within_two_days_of_its_containers_limit),
        MACHINE_TEST(our_own_cgroup_limits_other_processes_only_inside_a_container),
        MACHINE_TEST(a_healthy_run_whose_rss_rises_by_two_mib_a_minute_gets_no_note),
        MACHINE_TEST(what_runs_out_first_is_named),
        MACHINE_TEST(under_mig_it_is_the_instance_that_fills),
        MACHINE_TEST(a_gpu_that_no_job_alone_would_fill_in_time_gets_the_note_itself),
        MACHINE_TEST(a_gpu_that_a_growing_job_has_nearly_filled_gets_no_second_note),
        MACHINE_TEST(the_note_ends_as_soon_as_the_job_does),
        MACHINE_TEST(the_note_ends_when_the_growth_stops_and_does_not_pass_to_the_gpu),
        MACHINE_TEST(the_hint_about_root_can_be_left_out_while_other_notes_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
