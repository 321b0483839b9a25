// Gives each run of damaged lines one message.
#include "gpumemtop/app/log_scan.h"

#include "gpumemtop/base/report.h"

enum { MOST_DAMAGE_MESSAGES = 20 };

void log_scan_open(LogScan *scan, const LogSet *set, bool takes_briefs, bool shows_progress)
{
    *scan = (LogScan){0};
    if (shows_progress)
        scan->progress = read_progress_start("reading");
    log_merge_open(&scan->merge, set, takes_briefs);
}

static const char *name_of_file(const LogScan *scan, size_t file)
{
    return scan->merge.set->parts.items[file].name;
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

// Returns whether it is a sample. `line` is what the piece reads as.
static bool take_line(LogScan *scan, const LogPiece *piece, const LogLine *line)
{
    const char *name = name_of_file(scan, piece->file);
    if (piece->file != scan->skipped.file || line->kind == LINE_TOO_NEW)
        report_skipped_lines(scan);
    if (line->kind == LINE_TOO_NEW) {
        report("%s: line %zu: %s", name, piece->first_line + 1, line->problem);
        scan->has_failed = true;
        return false;
    }
    skipped_lines_add(&scan->skipped, piece->file, piece->first_line, line);
    if (line->snapshot || piece->kind == PIECE_BRIEF) {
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
        if (read_progress_is_due(&scan->progress))
            read_progress_show(&scan->progress, log_merge_progress(&scan->merge),
                               log_merge_position(&scan->merge));
        LogPiece piece;
        ReaderState state = log_merge_next(&scan->merge, &piece);
        if (state == READER_AT_END)
            break;
        if (state == READER_FAILED) {
            report("%s", scan->merge.failure);
            scan->has_failed = true;
        }
        if (state != READER_HAS_PIECE)
            continue;
        const LogLine line = log_line_of_piece(&piece, json);
        *entry = (LogEntry){piece.file, line.snapshot, piece.kind == PIECE_BRIEF ? piece.brief : NULL};
        if (take_line(scan, &piece, &line))
            return true;
    }
    return false;
}

static void report_no_sample(LogScan *scan)
{
    Buffer message = {0};
    log_describe_lack(scan->merge.set, log_merge_recorded(&scan->merge), &scan->skipped, &message);
    report("%s", message.bytes);
    buffer_free(&message);
}

// Then the message about finding no sample names the period, and not the damage that may be the cause.
static bool has_samples_outside_period(const LogMerge *merge)
{
    Period wanted = merge->set->period;
    Period recorded = log_merge_recorded(merge);
    return recorded.since_ms < wanted.since_ms || recorded.until_ms > wanted.until_ms;
}

bool log_scan_close(LogScan *scan)
{
    read_progress_clear(&scan->progress);
    bool is_log = scan->has_found_sample || has_samples_outside_period(&scan->merge);
    if (is_log && !scan->has_failed)
        report_skipped_lines(scan);
    size_t unreported = scan->unreported_line_count;
    if (unreported > 0)
        report("%s: %zu more damaged line%s skipped", log_set_name(scan->merge.set).text, unreported,
               unreported > 1 ? "s" : "");
    if (!scan->has_found_sample && !scan->has_failed && !scan->is_reported)
        report_no_sample(scan);
    log_merge_free(&scan->merge);
    return scan->has_found_sample && !scan->has_failed;
}
