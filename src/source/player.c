#include "gpumemtop/source/player.h"

#include "gpumemtop/model/history.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

// How much is parsed to fill the plots after a seek: about a tenth of a second's work.
#define SEEK_CONTEXT_BYTES (3 * MIB / 2)
// How much of a pipe is kept to go back in.
#define KEPT_STREAM_BYTES (512 * MIB)
enum { MINUTE_MS = 60000, DAY_MS = 86400000 };

void player_note_problem(Player *player, const char *format, ...)
{
    char problem[sizeof player->status.problem];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    // An unfinished last line is tried again and again, in case the file grows.
    player->status.problem_count += strcmp(problem, player->status.problem) != 0;
    snprintf(player->status.problem, sizeof problem, "%s", problem);
}

void player_index(Player *player)
{
    LogFile *log = &player->log;
    int error = log_file_advance(log);
    if (error) {
        player_note_problem(player, "cannot read %s: %s", player->name, strerror(error));
        player->status.failed = player->status.line == 0;
        log->at_end = true;
    }
    if (log->stored_bytes - log->first_offset > KEPT_STREAM_BYTES)
        log_file_forget(log, log->first_line + log->line_ends.count / 8 + 1);
}

static const Snapshot *read_sample(Player *player, size_t number)
{
    LogLine line = log_file_read(&player->log, number, NULL);
    player->status.failed |= line.kind == LINE_TOO_NEW && player->status.line == 0;
    if (*line.problem)
        player_note_problem(player, "line %zu: %s%s", number + 1, line.problem,
                            player->status.failed ? "" : "; skipped");
    return line.snapshot;
}

// The first sample from *line on, in one direction; *line is left on it.
static const Snapshot *find_sample(Player *player, size_t *line, bool backwards)
{
    const LogFile *log = &player->log;
    for (size_t at = *line; at >= log->first_line && at < log_file_end(log) && !player->status.failed;
         at = backwards ? at - 1 : at + 1) {
        const Snapshot *snapshot = read_sample(player, at);
        if (snapshot) {
            *line = at;
            return snapshot;
        }
    }
    return NULL;
}

static void note_shown(Player *player, const Snapshot *snapshot, size_t line)
{
    player->status.line = line + 1;
    player->recorded_delay_seconds = snapshot->delay_seconds;
}

bool player_show_next(Player *player)
{
    const LogFile *log = &player->log;
    size_t line = MAX(MAX(player->status.line, player->barren_end), log->first_line);
    const Snapshot *snapshot = find_sample(player, &line, false);
    if (!snapshot) {
        player->barren_end = log->first_line + log->line_ends.count;
        return false;
    }
    note_shown(player, snapshot, line);
    mailbox_post(player->mailbox, &(Delivery){snapshot, false}, 1);
    return true;
}

void player_seek(Player *player, size_t line, bool backwards)
{
    const LogFile *log = &player->log;
    player->barren_end = 0;
    line = MAX(MIN(line, size_minus(log_file_end(log), 1)), log->first_line);
    const Snapshot *target = find_sample(player, &line, backwards);
    if (!target)
        target = find_sample(player, &line, !backwards);
    if (!target)
        return;
    size_t first = line;
    uint64_t bytes = 0;
    while (first > log->first_line && line - first + 1 < HISTORY_SAMPLES &&
           (bytes += log_file_line_bytes(log, first - 1)) <= SEEK_CONTEXT_BYTES)
        first--;
    // A short way forwards only continues the past that the screen has.
    bool continues = player->status.line > first && player->status.line <= line;
    DeliveryList deliveries = {0};
    for (size_t at = continues ? player->status.line : first; at <= line; at++) {
        const Snapshot *snapshot = at < line ? log_file_read(&player->log, at, NULL).snapshot : target;
        bool after_gap = !continues && deliveries.count == 0;
        if (snapshot)
            *ARRAY_PUSH(deliveries) = (Delivery){snapshot, after_gap};
    }
    note_shown(player, target, line);
    mailbox_post(player->mailbox, deliveries.items, deliveries.count);
    ARRAY_FREE(deliveries);
}

typedef struct {
    uint64_t bytes;
    size_t line;
} Peak;

static int highest_first(const void *a, const void *b)
{
    const Peak *first = a;
    const Peak *second = b;
    return first->bytes != second->bytes ? COMPARE(second->bytes, first->bytes)
                                         : COMPARE(first->line, second->line);
}

size_t player_find_peak(Player *player)
{
    LogFile *log = &player->log;
    ARRAY(Peak) peaks = {0};
    for (size_t line = log->first_line; line < log_file_end(log); line++)
        *ARRAY_PUSH(peaks) = (Peak){log_file_peak(log, line), line};
    ARRAY_SORT(peaks, highest_first);
    // The highest line that is a sample at all.
    const Snapshot *snapshot = NULL;
    size_t line = log->first_line;
    for (size_t i = 0; !snapshot && i < peaks.count; i++) {
        line = peaks.items[i].line;
        snapshot = read_sample(player, line);
    }
    snapshot_release(snapshot);
    ARRAY_FREE(peaks);
    return line;
}

static int64_t time_from(Player *player, size_t line)
{
    const Snapshot *snapshot = find_sample(player, &line, false);
    int64_t time_ms = snapshot ? snapshot->time_ms : INT64_MAX;
    snapshot_release(snapshot);
    return time_ms;
}

static size_t bisect(Player *player, int64_t time_ms)
{
    size_t low = player->log.first_line;
    for (size_t high = log_file_end(&player->log); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (time_from(player, middle) < time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t player_find_time(Player *player, int64_t time_ms, bool any_day)
{
    size_t end = log_file_end(&player->log);
    // People name the minute in which the log starts.
    int64_t earliest_ms = time_from(player, player->log.first_line) - MINUTE_MS;
    size_t line = bisect(player, time_ms);
    if (!any_day || (time_ms > earliest_ms && line < end))
        return line;
    // "03:00" in a log that runs over midnight means the other day's.
    int64_t other_ms = time_ms + (line == end ? -DAY_MS : DAY_MS);
    size_t other = bisect(player, other_ms);
    return other_ms > earliest_ms && other < end ? other : line;
}
