// Gives each run of damaged lines one message.
#include "gpumemtop/app/log_scan.h"

#include "gpumemtop/base/report.h"

enum { MOST_DAMAGE_MESSAGES = 20 };

void log_scan_open(LogScan *scan, const LogSet *set, bool shows_progress)
{
    *scan = (LogScan){0};
    if (shows_progress)
        scan->progress = read_progress_start("reading");
    log_reader_open(&scan->lines.reader, set);
}

static const char *name_of_file(const LogScan *scan, size_t file)
{
    return scan->lines.reader.set->parts.items[file].name;
}

// Reports the lines that were skipped since the previous sample.
static void report_skipped_lines(LogScan *scan)
{
    const SkippedLines *skipped = &scan->skipped;
    scan->damaged_count += skipped->count > 0;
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
        read_progress_show(&scan->progress, &scan->lines.reader);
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

// Then the message about finding no sample names the period, and not the damage that may be the cause.
static bool has_samples_outside_period(const LogReader *reader)
{
    Period wanted = reader->set->period;
    return reader->recorded.since_ms < wanted.since_ms || reader->recorded.until_ms > wanted.until_ms;
}

bool log_scan_close(LogScan *scan)
{
    read_progress_clear(&scan->progress);
    bool is_log = scan->has_found_sample || has_samples_outside_period(&scan->lines.reader);
    if (is_log && !scan->has_failed)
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
