// Which script a command line runs, and how the line is shortened.
#include "assertions.h"

#include "gpumemtop/model/command.h"

#include <string.h>

static Description shortened(const char *command, bool with_interpreter, size_t most_bytes)
{
    Buffer text = {0};
    command_shorten(command, with_interpreter, most_bytes, &text);
    Description description = {0};
    description_add(&description, "", "%s", buffer_text(&text));
    buffer_free(&text);
    return description;
}

static Description script_of(const char *command)
{
    Word script = command_parts(command).script;
    Description description = {0};
    description_add(&description, "", "%.*s", (int)script.length, script.start);
    return description;
}

#define assert_short(command, expected) assert_string_equal(shortened(command, true, SIZE_MAX).text, expected)
#define assert_unchanged(command) assert_short(command, command)
#define assert_script(command, expected) assert_string_equal(script_of(command).text, expected)

static void the_folders_of_the_interpreter_and_the_script_are_left_out(void **state)
{
    (void)state;
    assert_short("/home/bob/miniconda3/envs/llm/bin/python /home/bob/src/pretrain.py --lr 3e-4",
                 "python pretrain.py --lr 3e-4");
    assert_short(".venv/bin/python3.12 ../train.py", "python3.12 train.py");
    assert_short("venv/bin/python src/train.py", "python train.py");
    assert_short("/bin/bash ./scripts/run.sh 8", "bash run.sh 8");
    assert_short("/opt/julia/bin/julia --project=. sim/run.jl", "julia run.jl");
    assert_short("node --max-old-space-size=4096 /srv/app/server.js", "node server.js");
    assert_short("/opt/gromacs/bin/gmx mdrun -nb gpu", "gmx mdrun -nb gpu");
    assert_short("./a.out", "a.out");
}

static void the_interpreters_own_options_are_left_out(void **state)
{
    (void)state;
    assert_short("python -u -O train.py -u", "python train.py -u");
    assert_short("python -W ignore -X faulthandler train.py", "python train.py");
    assert_short("python -Wignore -Xfrozen_modules=off train.py", "python train.py");
    assert_short("python -Wonce train.py", "python train.py");
}

static void a_debugger_gives_way_to_the_script_that_it_runs(void **state)
{
    (void)state;
    assert_short("/env/bin/python /ext/launcher/../../debugpy --connect 127.0.0.1:5678 /src/train.py --lr 1",
                 "python train.py --lr 1");
    assert_short("python -m pdb train.py", "python train.py");
    assert_unchanged("python -m pdb -m package.train");
    assert_unchanged("python sweep.py train.py");
}

static void a_module_keeps_its_option(void **state)
{
    (void)state;
    assert_short("/opt/conda/bin/python -m ipykernel_launcher -f k.json",
                 "python -m ipykernel_launcher -f k.json");
    assert_short("python -um torch.distributed.run train.py", "python -m torch.distributed.run train.py");
    assert_script("python3 -u -m vllm.entrypoints.openai.api_server --port 80",
                  "vllm.entrypoints.openai.api_server");
}

static void a_module_may_be_attached_to_its_option(void **state)
{
    (void)state;
    assert_script("python -mtorch.distributed.run --nproc_per_node 8 train.py", "torch.distributed.run");
    assert_script("python -mtrain --lr 0.1", "train");
}

static void the_value_of_an_option_is_not_taken_for_the_script(void **state)
{
    (void)state;
    assert_script("julia -t 8 run.jl", "run.jl");
    assert_script("bash -euo pipefail run.sh", "run.sh");
    assert_script("node -r dotenv/config server.js", "server.js");
}

static void a_tool_that_people_start_by_name_loses_its_interpreter(void **state)
{
    (void)state;
    assert_short("/opt/env/bin/python3.11 /opt/env/bin/torchrun --nproc_per_node 8 train.py",
                 "torchrun --nproc_per_node 8 train.py");
    assert_short("/usr/bin/python3 /usr/local/bin/vllm serve Qwen/Qwen3-8B", "vllm serve Qwen/Qwen3-8B");
}

static void inline_code_and_a_bare_interpreter_have_no_script(void **state)
{
    (void)state;
    assert_short("/usr/bin/python3 -c import torch", "python3 -c import torch");
    assert_script("python3 -uc import torch", "python3");
    assert_script("bash -lc python train.py", "bash");
    assert_unchanged("python - train.py");
    assert_unchanged("python -i");
    assert_unchanged("python -m");
    assert_unchanged("python -W");
}

static void only_an_argument_that_is_a_long_absolute_path_is_cut(void **state)
{
    (void)state;
    assert_short("python t.py --data /mnt/sets/c4 /mnt/sets/pile/", "python t.py --data .../c4 .../pile/");
    assert_unchanged("python t.py /data/c4 configs/a/b/c.yaml https://example.org/a/b");
}

static void titles_and_odd_lines_stay_as_they_are(void **state)
{
    (void)state;
    assert_unchanged("VLLM::EngineCore");
    assert_unchanged("[kworker/0:1-events]");
    assert_unchanged("sshd: ana@pts/3");
    assert_unchanged("pythonic train.py");
    assert_unchanged("python 訓練.py");
    assert_unchanged("/");
    assert_unchanged("");
    assert_short("  python   train.py  ", "python train.py");
}

static void the_interpreter_can_be_left_out(void **state)
{
    (void)state;
    assert_string_equal(shortened("python -u src/train.py --lr 1", false, SIZE_MAX).text, "train.py --lr 1");
    assert_string_equal(shortened("python -m lab.train", false, SIZE_MAX).text, "lab.train");
}

static void shortening_stops_at_the_first_word_past_the_limit(void **state)
{
    (void)state;
    assert_string_equal(shortened("prog aa bb cc", true, 6).text, "prog aa");
    assert_string_equal(shortened("prog aa bb cc", true, 7).text, "prog aa bb");
    assert_string_equal(shortened("python train.py aa", true, 0).text, "python train.py");
}

static void a_title_has_two_colons_in_its_first_word(void **state)
{
    (void)state;
    assert_true(command_is_title("VLLM::Worker_TP0"));
    assert_true(command_is_title("sglang::scheduler_TP1"));
    assert_true(command_is_title("ray::Trainer.fit()"));
    assert_false(command_is_title("pytest test_model.py::test_fit"));
    assert_false(command_is_title("/opt/a::b/run"));
    assert_false(command_is_title(""));
}

static void the_children_of_multiprocessing_are_recognised(void **state)
{
    (void)state;
    assert_true(
        command_is_python_child("python -c from multiprocessing.spawn import spawn_main; spawn_main()"));
    assert_true(command_is_python_child("python -B -c from multiprocessing.forkserver import main; main(3)"));
    assert_false(command_is_python_child("python multiprocessing.py"));
}

static void a_very_long_word_matches_no_pattern(void **state)
{
    (void)state;
    char word[129];
    memset(word, 'a', sizeof word);
    assert_true(word_matches((Word){word, 128}, "a*"));
    assert_false(word_matches((Word){word, 129}, "a*"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_folders_of_the_interpreter_and_the_script_are_left_out),
        cmocka_unit_test(the_interpreters_own_options_are_left_out),
        cmocka_unit_test(a_debugger_gives_way_to_the_script_that_it_runs),
        cmocka_unit_test(a_module_keeps_its_option),
        cmocka_unit_test(a_module_may_be_attached_to_its_option),
        cmocka_unit_test(the_value_of_an_option_is_not_taken_for_the_script),
        cmocka_unit_test(a_tool_that_people_start_by_name_loses_its_interpreter),
        cmocka_unit_test(inline_code_and_a_bare_interpreter_have_no_script),
        cmocka_unit_test(only_an_argument_that_is_a_long_absolute_path_is_cut),
        cmocka_unit_test(titles_and_odd_lines_stay_as_they_are),
        cmocka_unit_test(the_interpreter_can_be_left_out),
        cmocka_unit_test(shortening_stops_at_the_first_word_past_the_limit),
        cmocka_unit_test(a_title_has_two_colons_in_its_first_word),
        cmocka_unit_test(the_children_of_multiprocessing_are_recognised),
        cmocka_unit_test(a_very_long_word_matches_no_pattern),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
