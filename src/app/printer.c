// Formats each snapshot and writes it out, after checking that the output file holds nothing that this would
// damage.
#include "gpumemtop/app/printer.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool replaces_file(const Options *options)
{
    return options->format == FORMAT_PROMETHEUS && options->output;
}

static bool is_regular_file(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

// A forgotten --format must not append text to a JSON log, and metrics must not replace one.
static bool check_format_of_file(const Options *options)
{
    static const char *const FIRST_BYTES[FORMAT_COUNT] = {
        [FORMAT_TEXT] = "gpumemtop  ",
        [FORMAT_CSV] = "time,",
        [FORMAT_JSON] = "{\"schema\"",
        [FORMAT_PROMETHEUS] = "# HELP gpumemtop_",
    };
    // For CSV, check_csv_header is stricter.
    if (!options->output || options->format == FORMAT_CSV || !is_regular_file(options->output))
        return true;
    char start[32] = "";
    file_read_small(options->output, start, sizeof start);
    for (Format format = 0; format < FORMAT_COUNT; format++) {
        if (format != options->format && text_starts_with(start, FIRST_BYTES[format])) {
            report("%s holds %s output; use --format %s or another file", options->output,
                   FORMAT_NAMES[format], FORMAT_NAMES[format]);
            return false;
        }
    }
    return true;
}

// Finds out whether the output already starts with our header, and refuses a file that starts otherwise.
static bool check_csv_header(Printer *printer)
{
    const Options *options = printer->options;
    Buffer header = {0};
    format_csv_header(&options->settings.view, options->table, &header);
    buffer_truncate(&header, strcspn(header.bytes, "\r\n"));
    char first_line[2048];
    bool is_empty = !output_first_line(&printer->output, first_line, sizeof first_line);
    bool has_our_header = !is_empty && strcmp(first_line, header.bytes) == 0;
    printer->needs_csv_header = !has_our_header;
    // Standard output is never refused: it may be a job's log, in which anything can come before us.
    bool is_usable = is_empty || has_our_header || !options->output;
    if (!is_usable)
        report("%s has another CSV header, not '%s'; use the same columns or another file",
               printer->output.name, header.bytes);
    buffer_free(&header);
    return is_usable;
}

// Where the width is limited, the default columns may include the trend.
static bool may_draw_trend(const Options *options)
{
    if (options->format != FORMAT_TEXT)
        return false;
    bool is_chosen = column_choice_has(&options->settings.view.columns, column_named("trend"));
    return is_chosen || output_width(options) != UNLIMITED_WIDTH;
}

bool printer_open(Printer *printer, const Options *options)
{
    *printer = (Printer){.options = options};
    if (!check_format_of_file(options))
        return false;
    const char *path_to_append_to = replaces_file(options) ? NULL : options->output;
    if (!output_open(&printer->output, path_to_append_to, STDOUT_FILENO))
        return false;
    if (options->format == FORMAT_CSV && !check_csv_header(printer))
        return false;
    printer->history = history_new(may_draw_trend(options));
    return true;
}

// A process that ended at a new peak gets one more row, in the formats where only a row can show that peak.
// JSON has the key ended_peaks instead, and metrics describe only the present.
static EndedRows ended_rows(const Options *options)
{
    if (options->format == FORMAT_TEXT)
        return ENDED_WITH_NEW_PEAK;
    if (options->format != FORMAT_CSV || options->table != TABLE_PROCESSES)
        return ENDED_NONE;
    bool shows_peak = column_choice_has(&options->settings.view.columns, column_named("gpu_peak"));
    return shows_peak ? ENDED_WITH_NEW_PEAK : ENDED_NONE;
}

static void format_sample(Printer *printer, const Report *sample)
{
    const Options *options = printer->options;
    Buffer *text = &printer->text;
    buffer_truncate(text, 0);
    if (printer->needs_csv_header) {
        format_csv_header(sample->view, options->table, text);
        printer->needs_csv_header = false;
    }
    if (options->format == FORMAT_TEXT)
        format_text(sample, output_width(options), options->settings.ascii, text);
    else if (options->format == FORMAT_CSV)
        format_csv(sample, options->table, text);
    else if (options->format == FORMAT_JSON)
        format_json(sample, text);
    else
        format_prometheus(sample, text);
}

static WriteResult replace_file(const char *path, const Buffer *text)
{
    int error = file_replace(path, text, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    if (!error)
        return WRITE_OK;
    report("cannot replace %s: %s", path, file_replace_cause(error));
    return WRITE_FAILED;
}

WriteResult printer_print(Printer *printer, const Snapshot *snapshot)
{
    const Options *options = printer->options;
    const View *view = &options->settings.view;
    history_add(printer->history, snapshot);
    RowList rows = view_rows(view, snapshot, printer->history, ended_rows(options), NULL);
    format_sample(printer, &(Report){snapshot, &rows, view, printer->previous});
    row_list_free(&rows);
    snapshot_hold(&printer->previous, snapshot);
    if (replaces_file(options))
        return replace_file(options->output, &printer->text);
    return output_write(&printer->output, &printer->text);
}

bool printer_close(Printer *printer)
{
    history_free(printer->history);
    snapshot_release(printer->previous);
    buffer_free(&printer->text);
    return output_close(&printer->output);
}
