// What is said of where a process came from.
#include "assertions.h"
#include "machine.h"

#include "gpumemtop/present/identity.h"

#include <string.h>

static const Ancestor PARENTS[] = {
    {.pid = 100, .name = "vllm", .command = "/env/bin/python /env/bin/vllm serve secret"},
    {.pid = 50, .name = "bash"}};
static const Origin ORIGIN = {.folder = "/home/us/secret", .ancestors = {PARENTS, COUNT_OF(PARENTS)}};

static void sample_an_engine(void)
{
    start_command(INIT_PID, 100, PARENTS[0].name, PARENTS[0].command);
    start_command(100, 101, "engine", "VLLM::EngineCore");
    use_gpu(101, 0, GIB);
    take_sample();
}

static bool says(Identity identity, const char *words)
{
    identity.snapshot = machine.sample;
    identity.process = row_of(101);
    Page page = {.width = 120};
    identity_draw(&page, &identity);
    Buffer text = {0};
    page_to_text(&page, &text);
    bool has_words = strstr(text.bytes, words) != NULL;
    buffer_free(&text);
    page_free(&page);
    return has_words;
}

static void the_folder_and_the_ancestors_are_shown_in_full_or_on_one_line(void **state)
{
    (void)state;
    sample_an_engine();
    assert_true(says((Identity){.origin = &ORIGIN}, "/home/us/secret"));
    assert_true(says((Identity){.origin = &ORIGIN}, "100 /env/bin/python /env/bin/vllm serve secret\n"));
    assert_true(says((Identity){.origin = &ORIGIN, .command_lines = 2}, "100 vllm serve secret ← 50 bash"));
}

static void without_an_origin_the_launchers_command_is_shown(void **state)
{
    (void)state;
    sample_an_engine();
    assert_true(says((Identity){0}, "vllm serve secret"));
}

static void short_commands_hide_the_folder_and_all_arguments(void **state)
{
    (void)state;
    sample_an_engine();
    assert_true(says((Identity){.origin = &ORIGIN, .short_command = true}, "100 vllm"));
    assert_false(says((Identity){.origin = &ORIGIN, .short_command = true}, "secret"));
    assert_false(says((Identity){.origin = &ORIGIN, .short_command = true, .command_lines = 2}, "secret"));
    assert_false(says((Identity){.short_command = true}, "secret"));
}

static void it_says_how_busy_or_for_how_long_idle_the_process_is(void **state)
{
    (void)state;
    sample_an_engine();
    take_samples(120);
    assert_true(says((Identity){0}, "Idle for at least 2m."));
    set_gpu_percent(0, 101, 40);
    take_sample();
    assert_true(says((Identity){0}, "Uses 40% of the GPU's time."));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(the_folder_and_the_ancestors_are_shown_in_full_or_on_one_line),
        MACHINE_TEST(without_an_origin_the_launchers_command_is_shown),
        MACHINE_TEST(short_commands_hide_the_folder_and_all_arguments),
        MACHINE_TEST(it_says_how_busy_or_for_how_long_idle_the_process_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
