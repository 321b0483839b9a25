// Finds samples in a log, skipping its damaged lines, and posts them.
#include "gpumemtop/source/playhead.h"

#include "gpumemtop/model/history.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

// How much of the log is parsed to fill the plots after a seek. This takes about a tenth of a second.
#define PLOT_HISTORY_BYTES (3 * MIB / 2)
// How much of a pipe is kept, so that the user can go back in it.
#define KEPT_STREAM_BYTES (512 * MIB)
enum { MINUTE_MS = 60000, DAY_MS = 86400000 };

int playhead_open(Playhead *playhead, int log_fd, const char *name, Mailbox *mailbox)
{
    *playhead = (Playhead){.name = alloc_string(name), .mailbox = mailbox};
    return log_file_open(&playhead->log, log_fd);
}

void playhead_close(Playhead *playhead)
{
    close(playhead->log.input);
    log_file_close(&playhead->log);
    free(playhead->name);
}

__attribute__((format(printf, 2, 3))) static void note_problem(Playhead *playhead, const char *format, ...)
{
    ReplayProblem *problem = &playhead->problem;
    char text[sizeof problem->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    // An unfinished last line is read again and again, in case the file grows. It counts only once.
    if (strcmp(text, problem->text) == 0)
        return;
    problem->count++;
    snprintf(problem->text, sizeof problem->text, "%s", text);
}

void playhead_index_more(Playhead *playhead)
{
    LogFile *log = &playhead->log;
    int error = log_file_advance(log);
    if (error) {
        note_problem(playhead, "cannot read %s: %s", playhead->name, strerror(error));
        playhead->problem.is_fatal = !playhead_has_started(playhead);
        log->at_end = true;
    }
    uint64_t kept_bytes = log->stored_bytes - log->first_offset;
    if (kept_bytes > KEPT_STREAM_BYTES) {
        size_t oldest_eighth = log->line_ends.count / 8 + 1;
        log_file_forget(log, log->first_line + oldest_eighth);
    }
}

// NULL if the line holds no sample.
static const Snapshot *read_sample(Playhead *playhead, size_t line)
{
    LogLine parsed = log_file_read(&playhead->log, line, NULL);
    if (parsed.kind == LINE_TOO_NEW && !playhead_has_started(playhead))
        playhead->problem.is_fatal = true;
    if (*parsed.problem)
        note_problem(playhead, "line %zu: %s%s", line + 1, parsed.problem,
                     playhead->problem.is_fatal ? "" : "; skipped");
    return parsed.snapshot;
}

static bool has_line(const LogFile *log, size_t line)
{
    return line >= log->first_line && line < log_file_end(log);
}

// Returns the nearest sample in one direction, starting at *line, and sets *line to where it was found.
static const Snapshot *find_sample(Playhead *playhead, size_t *line, bool backwards)
{
    size_t at = *line;
    while (has_line(&playhead->log, at) && !playhead->problem.is_fatal) {
        const Snapshot *snapshot = read_sample(playhead, at);
        if (snapshot) {
            *line = at;
            return snapshot;
        }
        at = backwards ? at - 1 : at + 1;
    }
    return NULL;
}

static void move_to(Playhead *playhead, size_t line, const Snapshot *snapshot)
{
    playhead->next_line = line + 1;
    playhead->recorded_delay_seconds = snapshot->delay_seconds;
}

bool playhead_show_next(Playhead *playhead)
{
    const LogFile *log = &playhead->log;
    size_t line = MAX(playhead->next_line, playhead->searched_to);
    line = MAX(line, log->first_line);
    const Snapshot *snapshot = find_sample(playhead, &line, false);
    if (!snapshot) {
        // This leaves out an unfinished last line, which may yet become a sample.
        playhead->searched_to = log->first_line + log->line_ends.count;
        return false;
    }
    move_to(playhead, line, snapshot);
    mailbox_post_next(playhead->mailbox, snapshot);
    return true;
}

// The first of the lines before `line` that are read to fill the plots.
static size_t start_of_plot_history(const LogFile *log, size_t line)
{
    size_t first = line;
    uint64_t bytes = 0;
    while (first > log->first_line && line - first + 1 < HISTORY_SAMPLES) {
        bytes += log_file_line_bytes(log, first - 1);
        if (bytes > PLOT_HISTORY_BYTES)
            break;
        first--;
    }
    return first;
}

// Posts `target`, which is the sample at `line`, after the samples that lead up to it.
static void post_with_history(Playhead *playhead, size_t line, const Snapshot *target)
{
    size_t first = start_of_plot_history(&playhead->log, line);
    // After a short move forwards, the screen already has the older part of the history.
    bool continues = playhead->next_line > first && playhead->next_line <= line;
    if (continues)
        first = playhead->next_line;

    DeliveryList deliveries = {0};
    for (size_t at = first; at < line; at++) {
        const Snapshot *earlier = log_file_read(&playhead->log, at, NULL).snapshot;
        if (earlier)
            ARRAY_PUSH(deliveries)->snapshot = earlier;
    }
    ARRAY_PUSH(deliveries)->snapshot = target;
    deliveries.items[0].after_gap = !continues;

    move_to(playhead, line, target);
    mailbox_post(playhead->mailbox, deliveries.items, deliveries.count);
    ARRAY_FREE(deliveries);
}

void playhead_seek(Playhead *playhead, size_t line, bool backwards)
{
    const LogFile *log = &playhead->log;
    playhead->searched_to = 0;
    line = MIN(line, size_minus(log_file_end(log), 1));
    line = MAX(line, log->first_line);
    const Snapshot *target = find_sample(playhead, &line, backwards);
    if (!target)
        target = find_sample(playhead, &line, !backwards);
    if (target)
        post_with_history(playhead, line, target);
}

void playhead_report_no_samples(Playhead *playhead)
{
    LogFile *log = &playhead->log;
    LogLine first = {0};
    if (log_file_end(log) > 0)
        first = log_file_read(log, log->first_line, NULL);
    snapshot_release(first.snapshot);
    note_problem(playhead, "%s holds no sample (%s); a log is written by gpumemtop --format json",
                 playhead->name, *first.problem ? first.problem : "it is blank");
    playhead->problem.is_fatal = true;
}

typedef struct {
    uint64_t bytes;
    size_t line;
} LinePeak;

static int highest_then_earliest(const void *a, const void *b)
{
    const LinePeak *first = a;
    const LinePeak *second = b;
    if (first->bytes != second->bytes)
        return COMPARE(second->bytes, first->bytes);
    return COMPARE(first->line, second->line);
}

static bool holds_sample(Playhead *playhead, size_t line)
{
    const Snapshot *snapshot = read_sample(playhead, line);
    bool found = snapshot != NULL;
    snapshot_release(snapshot);
    return found;
}

size_t playhead_find_peak(Playhead *playhead)
{
    LogFile *log = &playhead->log;
    ARRAY(LinePeak) peaks = {0};
    for (size_t line = log->first_line; line < log_file_end(log); line++)
        *ARRAY_PUSH(peaks) = (LinePeak){log_file_peak(log, line), line};
    ARRAY_SORT(peaks, highest_then_earliest);
    // The peaks were found without parsing, so the highest may be on a damaged line.
    size_t line = log->first_line;
    FOR_EACH (peak, peaks) {
        line = peak->line;
        if (holds_sample(playhead, line))
            break;
    }
    ARRAY_FREE(peaks);
    return line;
}

// The time of the first sample at or after a line; INT64_MAX if there is none.
static int64_t time_at(Playhead *playhead, size_t line)
{
    const Snapshot *snapshot = find_sample(playhead, &line, false);
    if (!snapshot)
        return INT64_MAX;
    int64_t time_ms = snapshot->time_ms;
    snapshot_release(snapshot);
    return time_ms;
}

size_t playhead_find_time(Playhead *playhead, int64_t time_ms)
{
    size_t low = playhead->log.first_line;
    size_t high = log_file_end(&playhead->log);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (time_at(playhead, middle) < time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t playhead_find_time_of_day(Playhead *playhead, int64_t time_ms)
{
    size_t end = log_file_end(&playhead->log);
    // A user who types 23:59 means the start of a log that begins at 23:59:30.
    int64_t earliest_ms = time_at(playhead, playhead->log.first_line) - MINUTE_MS;
    size_t line = playhead_find_time(playhead, time_ms);
    bool is_after_log = line == end;
    bool is_before_log = time_ms <= earliest_ms;
    if (!is_after_log && !is_before_log)
        return line;

    // In a log that runs past midnight, the time may be on the other side of midnight.
    int64_t other_day_ms = is_after_log ? time_ms - DAY_MS : time_ms + DAY_MS;
    size_t other_day_line = playhead_find_time(playhead, other_day_ms);
    bool other_day_is_in_log = other_day_ms > earliest_ms && other_day_line < end;
    return other_day_is_in_log ? other_day_line : line;
}
