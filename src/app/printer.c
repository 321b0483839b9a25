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

static bool check_csv_header(Printer *printer)
{
    char present[2048];
    Buffer header = {0};
    format_csv_header(&printer->view, printer->options->table, &header);
    buffer_truncate(&header, strcspn(header.bytes, "\r\n"));
    bool has_lines = output_first_line(&printer->output, present, sizeof present);
    printer->header_due = !has_lines || strcmp(present, header.bytes) != 0;
    // Standard output may be a job's log, with anything before us.
    bool clashes = has_lines && printer->header_due && printer->options->output;
    if (clashes)
        report("%s has another CSV header than '%s'; use the same columns or another file",
               printer->output.name, header.bytes);
    buffer_free(&header);
    return !clashes;
}

// A forgotten --format must not damage a log, nor Prometheus output replace one. CSV has a stricter check.
static bool check_format_of_file(const Options *options)
{
    static const char *const STARTS[FORMAT_COUNT] = {"gpumemtop  ", "time,", "{\"schema\"",
                                                     "# HELP gpumemtop_"};
    struct stat file;
    char start[32] = "";
    if (options->output && options->format != FORMAT_CSV && stat(options->output, &file) == 0 &&
        S_ISREG(file.st_mode))
        file_read_small(options->output, start, sizeof start);
    for (unsigned format = 0; format < FORMAT_COUNT; format++) {
        if (format != options->format && text_starts_with(start, STARTS[format])) {
            report("%s holds %s; use --format %s or another file", options->output, FORMAT_NAMES[format],
                   FORMAT_NAMES[format]);
            return false;
        }
    }
    return true;
}

bool printer_open(Printer *printer, const Options *options, const View *view)
{
    *printer = (Printer){.options = options, .view = *view};
    if (!check_format_of_file(options) ||
        !output_open(&printer->output, replaces_file(options) ? NULL : options->output, STDOUT_FILENO) ||
        (options->format == FORMAT_CSV && !check_csv_header(printer)))
        return false;
    bool draws_trend =
        column_choice_has(&view->columns, column_named("trend")) || output_width(options) != UNLIMITED_WIDTH;
    printer->history = history_new(options->format == FORMAT_TEXT && draws_trend);
    return true;
}

static WriteResult replace_file(const Printer *printer)
{
    int error = file_replace(printer->options->output, &printer->text, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    if (error)
        report("cannot replace %s: %s", printer->options->output, file_replace_cause(error));
    return error ? WRITE_FAILED : WRITE_OK;
}

// JSON has a key of its own for them, and a metric is of what is there now.
static EndedRows ended_rows(const Printer *printer)
{
    bool has_peaks = column_choice_has(&printer->view.columns, column_named("gpu_peak"));
    const Options *options = printer->options;
    bool csv_of_peaks = options->format == FORMAT_CSV && options->table == TABLE_PROCESSES && has_peaks;
    return options->format == FORMAT_TEXT || csv_of_peaks ? ENDED_WITH_NEW_PEAK : ENDED_NONE;
}

WriteResult printer_print(Printer *printer, const Snapshot *snapshot)
{
    const Options *options = printer->options;
    Buffer *text = &printer->text;
    history_add(printer->history, snapshot);
    RowList rows = view_rows(&printer->view, snapshot, printer->history, ended_rows(printer));
    const Report sample = {snapshot, &rows, &printer->view, printer->previous};
    buffer_truncate(text, 0);
    if (printer->header_due)
        format_csv_header(&printer->view, options->table, text);
    printer->header_due = false;
    if (options->format == FORMAT_TEXT)
        format_text(&sample, output_width(options), options->settings.ascii, text);
    else if (options->format == FORMAT_CSV)
        format_csv(&sample, options->table, text);
    else if (options->format == FORMAT_JSON)
        format_json(&sample, text);
    else
        format_prometheus(&sample, text);
    row_list_free(&rows);
    snapshot_hold(&printer->previous, snapshot);
    return replaces_file(options) ? replace_file(printer) : output_write(&printer->output, text);
}

bool printer_close(Printer *printer)
{
    history_free(printer->history);
    snapshot_release(printer->previous);
    buffer_free(&printer->text);
    return output_close(&printer->output);
}
