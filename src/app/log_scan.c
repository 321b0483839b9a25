// Gives each run of damaged lines one message, and keeps a line of progress on the terminal.
#include "gpumemtop/app/log_scan.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_DAMAGE_MESSAGES = 20 };
static const double FIRST_PROGRESS_SECONDS = 1, PROGRESS_SECONDS = 0.25;

void log_scan_open(LogScan *scan, const LogSet *set, bool shows_progress)
{
    // A job in the background must not write over the prompt.
    bool has_terminal = shows_progress && tcgetpgrp(STDERR_FILENO) == getpgrp();
    *scan = (LogScan){.next_progress_at = has_terminal ? clock_now() + FIRST_PROGRESS_SECONDS : INFINITY};
    log_reader_open(&scan->lines.reader, set);
}

static void clear_progress(LogScan *scan)
{
    if (scan->progress_width > 0)
        fprintf(stderr, "%*s\r", scan->progress_width, "");
    scan->progress_width = 0;
}

// The cursor is left at the start of the line, so that any other message covers this one.
static void show_progress(LogScan *scan)
{
    if (isinf(scan->next_progress_at) || clock_now() < scan->next_progress_at)
        return;
    scan->next_progress_at = clock_now() + PROGRESS_SECONDS;
    clear_progress(scan);
    const LogReader *reader = &scan->lines.reader;
    double progress = log_reader_progress(reader);
    if (isnan(progress))
        scan->progress_width =
            fprintf(stderr, "gpumemtop: read %s\r", size_text(log_reader_position(reader), UNITS_AUTO).text);
    else
        scan->progress_width = fprintf(stderr, "gpumemtop: read %.0f%%\r", floor(100 * progress));
}

static const char *name_of_file(const LogScan *scan, size_t file)
{
    return scan->lines.reader.set->parts.items[file].name;
}

// Reports the lines that were skipped since the previous sample.
static void report_skipped_lines(LogScan *scan)
{
    const SkippedLines *skipped = &scan->skipped;
    if (skipped->count > 0 && !scan->is_reported) {
        if (scan->message_count++ < MOST_DAMAGE_MESSAGES)
            report("%s", skipped_lines_message(skipped, name_of_file(scan, skipped->file)).text);
        else
            scan->unreported_line_count += skipped->count;
    }
    scan->skipped = (SkippedLines){0};
    scan->is_reported = false;
}

// Returns whether the entry has samples.
static bool take_entry(LogScan *scan, const LogEntry *entry)
{
    const LogLine *line = &entry->line;
    const char *name = name_of_file(scan, entry->file);
    if (entry->file != scan->skipped.file || line->kind == LINE_TOO_NEW)
        report_skipped_lines(scan);
    if (line->kind == LINE_TOO_NEW) {
        report("%s: line %zu: %s", name, entry->number + 1, line->problem);
        scan->has_failed = true;
        return false;
    }
    skipped_lines_add(&scan->skipped, entry->file, entry->number, line);
    if (line->snapshot || entry->briefs) {
        report_skipped_lines(scan);
        scan->has_found_sample = true;
        return true;
    }
    // A pipe of the wrong format may never end, so we say so at once. Samples may still follow.
    if (line->remedy && !scan->has_found_sample && !scan->is_reported) {
        report("%s", skipped_lines_why_no_sample(&scan->skipped, name).text);
        scan->is_reported = true;
    }
    return false;
}

bool log_scan_next(LogScan *scan, LogEntry *entry, Buffer *json)
{
    while (!scan->has_failed) {
        show_progress(scan);
        ReaderState state = log_lines_next(&scan->lines, entry, json);
        if (state == READER_AT_END)
            break;
        if (state == READER_HAS_PIECE && take_entry(scan, entry))
            return true;
        if (state == READER_FAILED) {
            report("%s", scan->lines.reader.failure.bytes);
            scan->has_failed = true;
        }
    }
    return false;
}

static void report_no_sample(LogScan *scan)
{
    Buffer message = {0};
    log_reader_describe_lack(&scan->lines.reader, &scan->skipped, &message);
    report("%s", message.bytes);
    buffer_free(&message);
}

bool log_scan_close(LogScan *scan)
{
    clear_progress(scan);
    if (scan->has_found_sample && !scan->has_failed)
        report_skipped_lines(scan);
    size_t unreported = scan->unreported_line_count;
    if (unreported > 0)
        report("%s: %zu more damaged line%s skipped", log_set_name(scan->lines.reader.set).text, unreported,
               unreported > 1 ? "s" : "");
    if (!scan->has_found_sample && !scan->has_failed && !scan->is_reported)
        report_no_sample(scan);
    log_lines_free(&scan->lines);
    return scan->has_found_sample && !scan->has_failed;
}
