#include "invariants.h"

#include "seeded.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/format/format.h"
#include "gpumemtop/log/json_cursor.h"
#include "gpumemtop/log/log_read.h"
#include "gpumemtop/log/log_skim.h"
#include "gpumemtop/log/log_write.h"
#include "gpumemtop/present/identity.h"
#include "gpumemtop/present/meters.h"
#include "gpumemtop/present/plot.h"

#include <string.h>

// Returns the most cells that a line takes.
static int check_lines(Buffer *text, const char *line_end)
{
    int widest = 0;
    for (char *line = text->bytes, *end = NULL; line && *line; line = end + strlen(line_end)) {
        end = strchr(line, *line_end);
        REQUIRE(end && strncmp(end, line_end, strlen(line_end)) == 0);
        REQUIRE(is_safe_text(line, (size_t)(end - line)));
        *end = '\0';
        int width = text_width(line);
        widest = width > widest ? width : widest;
    }
    buffer_free(text);
    return widest;
}

static void check_csv(const Report *report, CsvTable table)
{
    Buffer text = {0};
    format_csv_header(report->view, table, &text);
    format_csv(report, table, &text);
    size_t expected = 0;
    size_t commas = 0;
    bool quoted = false;
    for (const char *at = text.bytes; *at; at++) {
        quoted ^= *at == '"';
        commas += *at == ',' && !quoted;
        if (*at == '\n') {
            expected = expected ? expected : commas;
            REQUIRE(!quoted && commas == expected);
            commas = 0;
        }
    }
    check_lines(&text, "\r\n");
}

static Buffer json_of(const Snapshot *snapshot, const View *view, const History *history)
{
    RowList rows = view_rows(view, snapshot, history, ENDED_NONE, NULL);
    Buffer json = {0};
    format_json(&(Report){snapshot, &rows, view, NULL}, &json);
    row_list_free(&rows);
    return json;
}

// What we write must read back, and then write again the same.
static void check_reads_back(Buffer *json, const History *history, const Buffer *expected)
{
    static const View EVERYTHING = {.filter.all = true};
    LogLine line = log_read_line(json->bytes, json->length, NULL);
    REQUIRE(line.kind == LINE_SAMPLE && !*line.problem);
    if (expected) {
        LogStamp stamp;
        log_skim_stamp(json->bytes, json->length, &stamp);
        REQUIRE(stamp.time_ms == line.snapshot->time_ms);
        Buffer again = json_of(line.snapshot, &EVERYTHING, history);
        REQUIRE(strcmp(again.bytes, expected->bytes) == 0);
        buffer_free(&again);
    }
    snapshot_release(line.snapshot);
    check_lines(json, "\n");
}

static View any_view(Random *random)
{
    View view = view_default();
    view.filter.all = random_below(random, 4);
    view.sort = &COLUMNS[random_below(random, COLUMN_COUNT)];
    view.reverse = random_below(random, 2);
    view.tree = random_below(random, 2);
    view.short_command = random_below(random, 2);
    view.group_by = (GroupBy)random_below(random, GROUP_BY_COUNT);
    view.units = (Units)random_below(random, UNITS_COUNT);
    for (size_t i = random_below(random, 2) * COLUMN_COUNT; i < COLUMN_COUNT; i++)
        column_choice_add(&view.columns, &COLUMNS[i]);
    return view;
}

// A log has no origins, so this one is made of the process's own text.
static void draw_any_identity(Page *page, const Snapshot *snapshot, const Process *process, Random *random)
{
    const Ancestor ancestors[] = {
        {.pid = process->ppid, .name = process->job_name, .command = process->job_command},
        {.pid = process->pid, .name = process->name, .command = process->command}};
    const Origin origin = {.folder = process->command, .ancestors = {ancestors, COUNT_OF(ancestors)}};
    Identity identity = {.snapshot = snapshot, .process = process};
    identity.origin = random_below(random, 2) ? &origin : NULL;
    identity.short_command = random_below(random, 2);
    identity.command_lines = random_below(random, 4);
    identity_draw(page, &identity);
}

static void check_screen(const Report *report, const History *history, Random *random)
{
    const Snapshot *snapshot = report->snapshot;
    Page page = {.width = 1 + (int)random_below(random, 160), .ascii = random_below(random, 2)};
    Plot plots[3] = {{.title = "host", .series = history_of_host(history), .ceiling = snapshot->host.total}};
    size_t count = 1;
    const Process *process = snapshot->processes.count ? snapshot->processes.items : NULL;
    const Gpu *gpu = snapshot->gpus.count ? snapshot->gpus.items : NULL;
    if (gpu)
        plots[count++] =
            (Plot){.title = "GPU", .series = history_of_gpu(history, gpu), .ceiling = gpu->total};
    if (process) {
        SeriesKind kind = (SeriesKind)random_below(random, SERIES_COUNT);
        plots[count++] = (Plot){.title = "process", .series = history_of_process(history, process, kind)};
        draw_any_identity(&page, snapshot, process, random);
    }
    size_t usual_lines = random_below(random, 8);
    meters_draw(&page, snapshot,
                &(MeterOptions){.filter = &report->view->filter,
                                .selected = report->rows->rows.count ? report->rows->rows.items : NULL,
                                .usual_lines = usual_lines,
                                .max_lines = usual_lines + random_below(random, 8),
                                .screenful = snapshot->ended.count});
    plots_draw(&page, history, plots, count, (int)random_below(random, 20));
    Buffer text = {0};
    page_to_text(&page, &text);
    REQUIRE(check_lines(&text, "\n") <= page.width);
    page_free(&page);
}

static void check_sample(const Snapshot *snapshot, Buffer *verbatim, History *history, Random *random)
{
    history_add(history, snapshot);
    Buffer json = json_of(snapshot, &(View){.filter.all = true}, history);
    check_reads_back(verbatim, history, NULL);
    check_reads_back(&json, history, &json);

    View view = any_view(random);
    json = json_of(snapshot, &view, history);
    check_reads_back(&json, history, NULL);
    const Folds folds = {.all_open = random_below(random, 2), .groups_folded = random_below(random, 2)};
    RowList rows = view_rows(&view, snapshot, history, ENDED_ALL, random_below(random, 2) ? &folds : NULL);
    const Report report = {snapshot, &rows, &view, NULL};
    for (CsvTable table = 0; table < TABLE_KIND_COUNT; table++)
        check_csv(&report, table);
    Buffer text = {0};
    format_prometheus(&report, &text);
    check_lines(&text, "\n");
    int width = random_below(random, 4) ? 1 + (int)random_below(random, 250) : UNLIMITED_WIDTH;
    format_text(&report, width, random_below(random, 2), &text);
    REQUIRE(check_lines(&text, "\n") <= width);
    check_screen(&report, history, random);
    row_list_free(&rows);
}

static void check_cursor_agrees_with_jansson(const char *bytes, size_t length)
{
    JsonCursor cursor = json_cursor_start(bytes, length);
    json_cursor_skip_rest(&cursor, json_cursor_value(&cursor).type);
    CursorProblem problem = json_cursor_finish(&cursor);
    if (problem == CURSOR_TOO_MANY_OBJECTS || problem == CURSOR_TOO_MANY_VALUES)
        return;
    // JSON never has a NUL, but Jansson overlooks one after a number or a literal.
    json_t *tree = memchr(bytes, '\0', length) ? NULL : json_loadb(bytes, length, JSON_ALLOW_NUL, NULL);
    REQUIRE((problem == CURSOR_FINE) == (tree != NULL));
    json_decref(tree);
}

// Jansson resolves repeated keys, and here it also sorts them and spells numbers and strings its own way.
static void check_spelling_is_irrelevant(const char *bytes, size_t length, const LogLine *line)
{
    json_t *tree = memchr(bytes, '\0', length) ? NULL : json_loadb(bytes, length, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(tree)) {
        json_decref(tree);
        return;
    }
    char *respelled = json_dumps(tree, JSON_SORT_KEYS | JSON_ENSURE_ASCII);
    LogLine again = log_read_line(respelled, strlen(respelled), NULL);
    REQUIRE(again.kind == line->kind && strcmp(again.problem, line->problem) == 0);
    if (line->snapshot) {
        json_t *expected = log_write_sample(line->snapshot);
        json_t *actual = log_write_sample(again.snapshot);
        REQUIRE(json_equal(expected, actual));
        json_decref(expected);
        json_decref(actual);
    }
    snapshot_release(again.snapshot);
    free(respelled);
    json_decref(tree);
}

size_t check_log(const char *bytes, size_t length)
{
    // The length picks the view, so that an input is a plain log that `replay` takes too.
    Random random = {length};
    History *history = history_new(true);
    size_t samples = 0;
    for (size_t at = 0, line_length = 0; at < length; at += line_length) {
        const char *newline = memchr(bytes + at, '\n', length - at);
        line_length = newline ? (size_t)(newline + 1 - bytes) - at : length - at;
        Buffer verbatim = {0};
        // Skimming must be safe on any line, though what it finds in a damaged one means nothing.
        log_skim_stamp(bytes + at, line_length, &(LogStamp){0});
        log_skim_peak(bytes + at, line_length, &(Filter){.gpus = "1,MIG-1"});
        LogLine line = log_read_line(bytes + at, line_length, &verbatim);
        REQUIRE((line.kind == LINE_SAMPLE) == (line.snapshot != NULL));
        REQUIRE(line.kind == LINE_SAMPLE || line.kind == LINE_BLANK || *line.problem);
        REQUIRE(is_safe_text(line.problem, strlen(line.problem)));
        check_cursor_agrees_with_jansson(bytes + at, line_length);
        check_spelling_is_irrelevant(bytes + at, line_length, &line);
        if (line.snapshot) {
            check_sample(line.snapshot, &verbatim, history, &random);
            samples++;
        }
        REQUIRE(verbatim.length == 0);
        snapshot_release(line.snapshot);
    }
    history_free(history);
    return samples;
}
