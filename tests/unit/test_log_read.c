#include "unit.h"

#include "invariants.h"
#include "json_mutation.h"

#include "gpumemtop/base/size.h"
#include "gpumemtop/format/format.h"
#include "gpumemtop/log/log_read.h"
#include "gpumemtop/log/log_skim.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#define START "{\"schema\":1,\"time\":\"2026-03-01T11:21:37.120Z\","
#define WITH_PROCESS(members) START "\"gpus\":[],\"processes\":[{" members "}]}"
#define SMALLEST WITH_PROCESS("\"pid\":7")

static Buffer full_sample(void)
{
    return file_text("tests/fuzz/seeds/log/every-key");
}

static const Snapshot *sample_in(const char *text)
{
    LogLine line = log_read_line(text, strlen(text), NULL);
    assert_string_equal(line.problem, "");
    assert_non_null(line.snapshot);
    return line.snapshot;
}

// Later releases may add keys.
static void expect_contained(json_t *expected, json_t *actual, const char *key)
{
    const char *member = NULL;
    json_t *value = NULL;
    json_object_foreach (expected, member, value)
        expect_contained(value, json_object_get(actual, member), member);
    assert_int_equal(json_array_size(actual), json_array_size(expected));
    for (size_t i = 0; i < json_array_size(expected); i++)
        expect_contained(json_array_get(expected, i), json_array_get(actual, i), key);
    if (!json_is_object(expected) && !json_is_array(expected) && !json_equal(expected, actual))
        fail_msg("\"%s\" has changed", key);
}

static void every_key_survives_a_round_trip(void **state)
{
    (void)state;
    Buffer text = full_sample();
    const Snapshot *snapshot = sample_in(text.bytes);
    assert_int_equal(snapshot->gpus.items->used.bytes, 30 * GIB);
    assert_int_equal(snapshot->processes.items->uva.bytes, 31 * GIB);
    assert_string_equal(snapshot->processes.items->container->pod_namespace, "ml");
    const View view = {.filter.all = true};
    RowList rows = view_rows(&view, snapshot, NULL, ENDED_NONE, NULL);
    Buffer written = {0};
    format_json(&(Report){snapshot, &rows, &view, NULL}, &written);
    json_t *expected = json_loads(text.bytes, 0, NULL);
    json_t *actual = json_loads(written.bytes, 0, NULL);
    assert_non_null(expected);
    expect_contained(expected, actual, "");
    json_decref(expected);
    json_decref(actual);
    buffer_free(&written);
    row_list_free(&rows);
    snapshot_release(snapshot);
    buffer_free(&text);
}

static void missing_is_unknown_and_text_is_cleaned(void **state)
{
    (void)state;
    const Snapshot *snapshot = sample_in("\xef\xbb\xbf " WITH_PROCESS(
        "\"pid\":7,\"rss_bytes\":null,"
        "\"virt_bytes\":1e3,\"name\":\"a\\u001b\\u0000b\",\"from_the_future\":[1]") "\r\n");
    const Process *process = snapshot->processes.items;
    assert_false(process->rss.known || process->gpu.known || snapshot->host.total.known);
    assert_true(isnan(process->cpu_percent));
    assert_int_equal(process->virt.bytes, 1000);
    assert_string_equal(process->name, "a\uFFFD b");
    snapshot_release(snapshot);
}

static void a_bad_line_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        LineKind kind;
        const char *problem;
    } CASES[] = {
        {" \r\n", LINE_BLANK, ""},
        {"[INFO] starting", LINE_DAMAGED, "not valid JSON"},
        {"time,pid", LINE_DAMAGED, "CSV"},
        {"2026-03-01T11:21:37.120Z,7", LINE_DAMAGED, "CSV"},
        {"  \"schema\": 1,", LINE_DAMAGED, "pretty-printed"},
        {"[\r\n", LINE_DAMAGED, "a JSON array"},
        {"[" SMALLEST "]", LINE_DAMAGED, "a JSON array"},
        {"\x28\xb5\x2f\xfd", LINE_DAMAGED, "zstd"},
        {"\xff\xfe{", LINE_DAMAGED, "UTF-16"},
        {"[1]", LINE_DAMAGED, "schema"},
        {"{\"schema\":99}", LINE_TOO_NEW, "upgrade"},
        {"{\"time\":[{}],\"gpus\":[1,{}],\"schema\":99}", LINE_TOO_NEW, "upgrade"},
        {"{\"host\":{\"schema\":1}}", LINE_DAMAGED, "schema"},
        {"{\"schema\":99,}", LINE_DAMAGED, "not valid JSON"},
        {"{\"schema\":1,\"host\":{}", LINE_DAMAGED, "cut off"},
        {START "\"gpus\":[],\"processes\":[],\"gpus\":null}", LINE_DAMAGED, "\"gpus\""},
        {START "\"gpus\":[],\"processes\":[],\"time\":null}", LINE_DAMAGED, "\"time\""},
        {"{\"schema\":1}", LINE_DAMAGED, "\"time\""},
        {START "\"gpus\":[{\"index\":0},{\"index\":0}],\"processes\":[]}", LINE_DAMAGED, "\"index\""},
        {START "\"gpus\":[{\"index\":64}],\"processes\":[]}", LINE_DAMAGED, "\"index\""},
        {WITH_PROCESS(""), LINE_DAMAGED, "\"pid\""},
        {WITH_PROCESS("\"pid\":4294967303"), LINE_DAMAGED, "\"pid\""},
        {WITH_PROCESS("\"pid\":7,\"rss_bytes\":-1"), LINE_DAMAGED, "\"rss_bytes\""},
        {WITH_PROCESS("\"pid\":7,\"rss_bytes\":\"1\""), LINE_DAMAGED, "\"rss_bytes\""},
        {WITH_PROCESS("\"pid\":7,\"gpus\":[{\"bytes\":0.5}]"), LINE_DAMAGED, "\"bytes\""}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        LogLine line = log_read_line(CASES[i].text, strlen(CASES[i].text), NULL);
        if (line.kind != CASES[i].kind || line.snapshot || !strstr(line.problem, CASES[i].problem))
            fail_msg("%s: '%s'", CASES[i].text, line.problem);
    }
}

static void of_a_repeated_key_the_last_value_counts(void **state)
{
    (void)state;
    const Snapshot *snapshot = sample_in(
        WITH_PROCESS("\"pid\":\"wrong\",\"cpu_percent\":5,\"holds_for\":[1,2],\"gpus\":[{\"bytes\":[]},3],"
                     "\"user\":\"ana\","
                     "\"p\\u0069d\":7,\"cpu_percent\":null,\"holds_for\":[3],\"gpus\":[{\"bytes\":4}]"));
    const Process *process = snapshot->processes.items;
    assert_int_equal(process->pid, 7);
    assert_true(isnan(process->cpu_percent));
    assert_int_equal(process->holds_for.count, 1);
    assert_int_equal(process->gpus.count, 1);
    assert_int_equal(process->gpus.items->bytes.bytes, 4);
    assert_string_equal(process->user, "ana");
    snapshot_release(snapshot);
}

static void expect_copy(const char *text, const char *expected)
{
    Buffer json = {0};
    snapshot_release(log_read_line(text, strlen(text), &json).snapshot);
    assert_string_equal(buffer_text(&json), expected);
    buffer_free(&json);
}

static void the_copy_of_a_sample_is_compact_and_clean(void **state)
{
    (void)state;
#define UNUSUAL WITH_PROCESS("\"pid\":7e0,\"name\":\"\\\"\\u00e9\",\"new\":[0.10]")
    expect_copy("node7: " UNUSUAL "\r\n", UNUSUAL "\n");
    expect_copy(WITH_PROCESS("\"pid\": 7"), SMALLEST "\n");
    expect_copy(WITH_PROCESS("\"pid\":7,\"\\u001b\":1"), SMALLEST "\n");
    expect_copy(WITH_PROCESS("\"pid\":7,\"new\":[\"\x7f\"]"),
                WITH_PROCESS("\"pid\":7,\"new\":[\"\uFFFD\"]") "\n");
}

static void expect_too_many(const char *start, const char *item, size_t count, const char *problem)
{
    Buffer text = {0};
    buffer_add(&text, start);
    for (size_t i = 0; i < count; i++)
        buffer_add(&text, item);
    buffer_add(&text, "{}]}");
    LogLine line = log_read_line(text.bytes, text.length, NULL);
    assert_int_equal(line.kind, LINE_DAMAGED);
    assert_string_equal(line.problem, problem);
    buffer_free(&text);
}

static void a_line_with_too_many_values_is_refused_with_the_limit(void **state)
{
    (void)state;
    expect_too_many(START "\"ended_peaks\":[", "{},", 250000, "more than the limit of 250000 JSON objects");
    expect_too_many("node7: " START "\"new\":[", "[],", 4000000,
                    "more than the limit of 4000000 JSON values");
}

static void a_line_cut_anywhere_is_no_sample_and_spares_the_next(void **state)
{
    (void)state;
    Buffer text = full_sample();
    for (size_t cut = 1; cut < text.length - 1; cut++) {
        assert_int_equal(log_read_line(text.bytes, cut, NULL).kind, LINE_DAMAGED);
        // As when a writer that crashed is started again.
        Buffer joined = {0};
        buffer_append(&joined, text.bytes, cut);
        buffer_add(&joined, SMALLEST "\n");
        LogLine line = log_read_line(joined.bytes, joined.length, NULL);
        assert_non_null(snapshot_process(line.snapshot, 7));
        assert_string_equal(line.problem, "cut off");
        snapshot_release(line.snapshot);
        buffer_free(&joined);
    }
    buffer_free(&text);
}

static void a_prefix_or_the_nuls_of_a_truncation_cost_no_sample(void **state)
{
    (void)state;
    snapshot_release(sample_in("node7: " SMALLEST));
    static const char AFTER_HOLE[] = "\0\0\0" SMALLEST;
    LogLine line = log_read_line(AFTER_HOLE, sizeof AFTER_HOLE - 1, NULL);
    assert_non_null(line.snapshot);
    assert_string_equal(line.problem, "");
    snapshot_release(line.snapshot);
}

static void samples_that_share_a_line_are_not_lost_in_silence(void **state)
{
    (void)state;
    static const char JOINED[] = SMALLEST "\r" SMALLEST;
    LogLine line = log_read_line(JOINED, strlen(JOINED), NULL);
    assert_string_equal(line.problem, "JSON with no line end after it");
    assert_non_null(strstr(line.remedy, "jq -c ."));
    snapshot_release(line.snapshot);
}

static void skimming_depends_neither_on_the_order_of_keys_nor_on_what_text_holds(void **state)
{
    (void)state;
    static const char LINE[] = "{\"delay_seconds\": 2.5, \"driver\": {\"message\": \"\\\"time\\\": ]}\\\\\", "
                               "\"time\": 1}, \"gpus\": ["
                               "{\"interval_peak_used_bytes\": 1e3, \"index\": 4}, "
                               "{\"instances\": [{\"used_bytes\": 7}], \"index\": 5, \"used_bytes\": 20}], "
                               "\"hostname\": \"node7\", \"time\": \"1970-01-01T00:00:09Z\"}";
    LogStamp stamp;
    assert_true(log_skim_stamp(LINE, strlen(LINE), &stamp));
    assert_int_equal(stamp.time_ms, 9000);
    assert_true(stamp.delay_seconds == 2.5);
    assert_string_equal(stamp.host.text, "node7");
    assert_int_equal(log_skim_peak(LINE, strlen(LINE), &(Filter){0}).bytes, 1020);
    assert_int_equal(log_skim_peak(LINE, strlen(LINE), &(Filter){.gpus = "5"}).bytes, 20);
    assert_false(log_skim_peak(LINE, strlen(LINE), &(Filter){.gpus = "6"}).known);
    for (size_t cut = 0; cut < strlen(LINE); cut++)
        assert_false(log_skim_stamp(LINE, cut, &stamp));
}

static void logs_with_odd_values_print_in_every_format(void **state)
{
    (void)state;
    static const char *const SEEDS[] = {"every-key", "holder", "mig"};
    size_t samples = 0;
    for (uint64_t seed = 0; seed < 1500; seed++) {
        Random random = {seed};
        Buffer text = file_text("tests/fuzz/seeds/log/%s", RANDOM_ITEM(&random, SEEDS));
        Buffer mutated = {0};
        json_mutate_log(&random, text.bytes, text.length, &mutated);
        samples += check_log(mutated.bytes, mutated.length);
        buffer_free(&mutated);
        buffer_free(&text);
    }
    // Or the formats would go untested.
    assert_true(samples > 1000);
}

static void activity_and_the_jobs_launcher_are_read(void **state)
{
    (void)state;
    Buffer text = full_sample();
    const Snapshot *snapshot = sample_in(text.bytes);
    const Process *process = snapshot->processes.items;
    assert_true(process->gpu_percent == 37 && process->idle_seconds == 12.5);
    assert_string_equal(process->job_name, "torchrun");
    assert_string_equal(process->job_command, "/env/bin/python -u /env/bin/torchrun train.py");
    snapshot_release(snapshot);
    buffer_free(&text);
}

static void in_an_older_log_activity_and_the_jobs_launcher_are_unknown(void **state)
{
    (void)state;
    const Snapshot *snapshot =
        sample_in(WITH_PROCESS("\"pid\":7,\"kind\":\"compute\",\"job\":\"python3 7\""));
    const Process *process = snapshot->processes.items;
    assert_true(isnan(process->gpu_percent) && isnan(process->idle_seconds));
    assert_false(process_is_idle(process));
    assert_null(process->job_name);
    assert_null(process->job_command);
    snapshot_release(snapshot);
}

static void a_log_with_short_commands_has_no_arguments_of_the_launcher_either(void **state)
{
    (void)state;
    Buffer text = full_sample();
    const Snapshot *snapshot = sample_in(text.bytes);
    const View view = {.short_command = true};
    RowList rows = view_rows(&view, snapshot, NULL, ENDED_NONE, NULL);
    Buffer written = {0};
    format_json(&(Report){snapshot, &rows, &view, NULL}, &written);
    assert_non_null(strstr(written.bytes, "\"job_command\":\"torchrun\""));
    assert_null(strstr(written.bytes, "/env/bin"));
    buffer_free(&written);
    row_list_free(&rows);
    snapshot_release(snapshot);
    buffer_free(&text);
}

static void a_job_with_a_blank_command_and_a_memory_limit_has_a_heading(void **state)
{
    (void)state;
    const Snapshot *snapshot =
        sample_in(WITH_PROCESS("\"pid\":7,\"kind\":\"compute\",\"job\":\"python3 7\",\"command\":\" \","
                               "\"container\":{\"id\":\"ab12\",\"limit_bytes\":1024}"));
    View view = view_default();
    view.group_by = GROUP_JOB;
    History *history = history_new(true);
    RowList rows = view_rows(&view, snapshot, history, ENDED_NONE, NULL);
    Buffer written = {0};
    format_text(&(Report){snapshot, &rows, &view, NULL}, 200, false, &written);
    assert_non_null(strstr(written.bytes, "python3 7"));
    history_free(history);
    buffer_free(&written);
    row_list_free(&rows);
    snapshot_release(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_survives_a_round_trip),
        cmocka_unit_test(missing_is_unknown_and_text_is_cleaned),
        cmocka_unit_test(a_bad_line_is_refused_with_its_cause),
        cmocka_unit_test(of_a_repeated_key_the_last_value_counts),
        cmocka_unit_test(the_copy_of_a_sample_is_compact_and_clean),
        cmocka_unit_test(a_line_with_too_many_values_is_refused_with_the_limit),
        cmocka_unit_test(a_line_cut_anywhere_is_no_sample_and_spares_the_next),
        cmocka_unit_test(a_prefix_or_the_nuls_of_a_truncation_cost_no_sample),
        cmocka_unit_test(samples_that_share_a_line_are_not_lost_in_silence),
        cmocka_unit_test(skimming_depends_neither_on_the_order_of_keys_nor_on_what_text_holds),
        cmocka_unit_test(logs_with_odd_values_print_in_every_format),
        cmocka_unit_test(activity_and_the_jobs_launcher_are_read),
        cmocka_unit_test(in_an_older_log_activity_and_the_jobs_launcher_are_unknown),
        cmocka_unit_test(a_log_with_short_commands_has_no_arguments_of_the_launcher_either),
        cmocka_unit_test(a_job_with_a_blank_command_and_a_memory_limit_has_a_heading),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
