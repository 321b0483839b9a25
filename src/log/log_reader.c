// Takes pieces from each file in turn, and cuts them where they enter and leave the period.
#include "gpumemtop/log/log_reader.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <string.h>

static const LogPart *current_part(const LogReader *reader)
{
    return &reader->set->parts.items[reader->file];
}

void log_reader_rewind(LogReader *reader)
{
    log_input_free(&reader->input);
    const LogPart *part = current_part(reader);
    reader->input = (LogInput){.raw = {.fd = part->fd, .is_stream = part->is_stream}};
    reader->has_given_up = false;
    reader->was_in_period = true;
    reader->rest.line_count = 0;
}

// The set's number of files if the track has none from there on.
static size_t first_file_of_track(const LogSet *set, size_t track, size_t from)
{
    while (from < set->parts.count && set->parts.items[from].track != track)
        from++;
    return from;
}

void log_reader_open_track(LogReader *reader, const LogSet *set, size_t track)
{
    *reader = (LogReader){.set = set, .file = first_file_of_track(set, track, 0), .recorded = NO_TIME};
    log_reader_rewind(reader);
}

void log_reader_open(LogReader *reader, const LogSet *set)
{
    log_reader_open_track(reader, set, 0);
}

int log_reader_fd(const LogReader *reader)
{
    return reader->input.raw.fd;
}

uint64_t log_reader_position(const LogReader *reader)
{
    return reader->bytes_read + reader->input.raw.start + reader->input.raw.bytes.length;
}

uint64_t log_reader_bytes_taken(const LogReader *reader)
{
    return reader->bytes_read + reader->input.raw.position;
}

double log_reader_progress(const LogReader *reader)
{
    return log_set_share(reader->set, log_reader_bytes_taken(reader));
}

void log_reader_fill(LogReader *reader)
{
    if (!reader->has_given_up)
        reader->error = log_input_fill(&reader->input);
}

static ReaderState give_up(LogReader *reader, const char *cause)
{
    buffer_truncate(&reader->failure, 0);
    buffer_printf(&reader->failure, "cannot read %s: %s", current_part(reader)->name, cause);
    reader->has_given_up = true;
    reader->error = 0;
    return READER_FAILED;
}

// Cuts off the start of `rest` the lines that are all in the period or all outside. Returns which.
static bool cut_run(LogReader *reader, LogPiece *run)
{
    LogPiece *rest = &reader->rest;
    *run = *rest;
    run->line_count = run->text_bytes = 0;
    while (run->line_count < rest->line_count) {
        const char *line = rest->text + run->text_bytes;
        size_t length = text_line_length(line, rest->text_bytes - run->text_bytes);
        int64_t time_ms = log_stamp_of(line, length).time_ms;
        if (time_ms != NO_ID) {
            bool is_in_period = period_has(reader->set->period, time_ms);
            if (is_in_period != reader->was_in_period && run->line_count > 0)
                break;
            reader->was_in_period = is_in_period;
            run->period = period_with(run->period, time_ms);
        }
        run->line_count++;
        run->text_bytes += length;
    }
    rest->first_line += run->line_count;
    rest->line_count -= run->line_count;
    rest->text += run->text_bytes;
    rest->offset += run->text_bytes;
    rest->text_bytes -= run->text_bytes;
    reader->recorded = period_union(reader->recorded, run->period);
    return reader->was_in_period;
}

// Returns whether the piece is wanted as it is. What has to be cut goes into `rest`.
static bool is_wanted_whole(LogReader *reader, LogPiece *piece)
{
    if (piece->kind == PIECE_TEXT)
        reader->rest = *piece;
    if (piece->kind != PIECE_FRAME)
        return piece->kind == PIECE_PROBLEM;

    Period wanted = reader->set->period;
    Period own = piece->frame.digest.frame.period;
    reader->recorded = period_union(reader->recorded, own);
    reader->was_in_period = period_has(wanted, own.since_ms) && period_has(wanted, own.until_ms);
    if (reader->was_in_period || !period_overlaps(wanted, own)) {
        piece->period = own;
        return reader->was_in_period;
    }
    // Whoever takes the frame will find that it is damaged, and say so.
    if (!digested_frame_unpack(&piece->frame, &reader->unpacked))
        return true;
    reader->rest = *piece;
    reader->rest.kind = PIECE_TEXT;
    reader->rest.text = reader->unpacked.bytes;
    reader->rest.is_in_file = false;
    return false;
}

bool log_reader_next_file(LogReader *reader)
{
    size_t next = first_file_of_track(reader->set, current_part(reader)->track, reader->file + 1);
    if (next == reader->set->parts.count)
        return false;
    reader->bytes_read = log_reader_position(reader);
    reader->file = next;
    log_reader_rewind(reader);
    return true;
}

ReaderState log_reader_next(LogReader *reader, LogPiece *piece)
{
    if (reader->error)
        return give_up(reader, strerror(reader->error));
    for (;;) {
        while (reader->rest.line_count > 0)
            if (cut_run(reader, piece))
                return READER_HAS_PIECE;
        InputState state = reader->has_given_up ? INPUT_AT_END : log_input_next(&reader->input, piece);
        if (state == INPUT_NEEDS_FILLING)
            return READER_NEEDS_FILLING;
        if (state == INPUT_REFUSED)
            return give_up(reader, EXPANSION_LIMIT);
        if (state == INPUT_AT_END)
            return log_reader_next_file(reader) ? READER_NEEDS_FILLING : READER_AT_END;
        piece->file = reader->file;
        piece->period = NO_TIME;
        if (is_wanted_whole(reader, piece))
            return READER_HAS_PIECE;
    }
}

bool log_reader_skip(LogReader *reader)
{
    ReaderState state = log_reader_next(reader, &(LogPiece){0});
    if (state == READER_NEEDS_FILLING)
        log_reader_fill(reader);
    return state != READER_AT_END;
}

void log_describe_lack(const LogSet *set, Period recorded, const SkippedLines *skipped, Buffer *message)
{
    Period wanted = set->period;
    bool is_all_wanted = wanted.since_ms <= recorded.since_ms && wanted.until_ms >= recorded.until_ms;
    if (period_is_empty(recorded) || is_all_wanted) {
        buffer_add(message, skipped_lines_why_no_sample(skipped, log_set_name(set).text).text);
        return;
    }
    buffer_printf(message, "%s: no sample", log_set_name(set).text);
    if (wanted.since_ms > ALL_TIME.since_ms)
        buffer_printf(message, " since %s", clock_local_text(wanted.since_ms, true).text);
    if (wanted.until_ms < ALL_TIME.until_ms)
        buffer_printf(message, " until %s", clock_local_text(wanted.until_ms, true).text);
    bool is_within = recorded.since_ms < wanted.since_ms && wanted.until_ms < recorded.until_ms;
    if (wanted.since_ms == wanted.until_ms)
        buffer_add(message, ", which is the same moment");
    else if (is_within)
        buffer_add(message, ", which is in a gap");
    buffer_printf(message, "; the log runs from %s to %s", clock_local_text(recorded.since_ms, true).text,
                  clock_local_text(recorded.until_ms, true).text);
}

void log_reader_free(LogReader *reader)
{
    log_input_free(&reader->input);
    buffer_free(&reader->unpacked);
    buffer_free(&reader->failure);
}

static Period read_times(int fd, bool only_the_first)
{
    LogPart part = {.fd = fd, .name = (char *)""};
    const LogSet set = {.parts = {.items = &part, .count = 1}, .period = ALL_TIME};
    LogReader reader;
    log_reader_open(&reader, &set);
    while (log_reader_skip(&reader))
        if (only_the_first && !period_is_empty(reader.recorded))
            break;
    log_reader_free(&reader);
    return reader.recorded;
}

int64_t log_first_time(int fd)
{
    Period start = read_times(fd, true);
    return period_is_empty(start) ? NO_ID : start.since_ms;
}

Period log_recorded_period(int fd)
{
    return read_times(fd, false);
}
