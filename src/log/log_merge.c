// Keeps one line of each track waiting, and gives out the earliest.
#include "gpumemtop/log/log_merge.h"

// At a rotation, the last samples of one file may be a moment later than the first of the next.
enum { LONGEST_HARMLESS_OVERLAP_MS = 1000, LENGTHS_PER_HARMLESS_OVERLAP = 100 };

static HostLabel first_host_of(const LogPart *part)
{
    LogPart alone = {.fd = part->fd, .name = part->name};
    const LogSet set = {.parts = {.items = &alone, .count = 1}, .period = ALL_TIME};
    LogLines lines = {0};
    log_reader_open(&lines.reader, &set);
    LogStamp stamp = {.time_ms = NO_ID};
    for (ReaderState state = READER_NEEDS_FILLING; state != READER_AT_END && stamp.time_ms == NO_ID;) {
        LogPiece line;
        state = log_lines_next(&lines, &line);
        if (state == READER_HAS_PIECE && line.kind == PIECE_TEXT)
            stamp = log_stamp_of(line.text, line.text_bytes);
    }
    log_lines_free(&lines);
    return stamp.host;
}

// A log of many hosts that has been rotated starts each file with any of them, yet is in order as it is.
static bool files_overlap(const LogSet *set)
{
    for (size_t i = 0; i + 1 < set->parts.count; i++) {
        const Period period = log_recorded_period(set->parts.items[i].fd);
        if (period_is_empty(period))
            continue;
        int64_t harmless_ms = MIN((period.until_ms - period.since_ms) / LENGTHS_PER_HARMLESS_OVERLAP,
                                  LONGEST_HARMLESS_OVERLAP_MS);
        if (period.until_ms - log_first_time(set->parts.items[i + 1].fd) > harmless_ms)
            return true;
    }
    return false;
}

void log_merge_assign_tracks(LogSet *set)
{
    if (set->parts.count < 2 || set->parts.items[set->parts.count - 1].is_stream)
        return;
    ARRAY(HostLabel) hosts = {0};
    FOR_EACH (part, set->parts) {
        const HostLabel host = first_host_of(part);
        while (part->track < hosts.count && !host_label_equal(&hosts.items[part->track], &host))
            part->track++;
        if (part->track == hosts.count)
            *ARRAY_PUSH(hosts) = host;
    }
    if (hosts.count > 1 && !files_overlap(set))
        FOR_EACH (part, set->parts)
            part->track = 0;
    ARRAY_FREE(hosts);
}

void log_merge_open(LogMerge *merge, const LogSet *set, bool takes_briefs)
{
    *merge = (LogMerge){.set = set};
    for (size_t track = 0; track < log_set_track_count(set); track++) {
        LogLines *lines = &ARRAY_PUSH(merge->tracks)->lines;
        lines->takes_briefs = takes_briefs;
        log_reader_open_track(&lines->reader, set, track);
    }
}

static Period moment_of(const LogPiece *line)
{
    int64_t time_ms = NO_ID;
    if (line->kind == PIECE_BRIEF)
        time_ms = line->brief->time_ms;
    else if (line->kind == PIECE_TEXT)
        time_ms = log_stamp_of(line->text, line->text_bytes).time_ms;
    return time_ms == NO_ID ? NO_TIME : (Period){time_ms, time_ms};
}

static ReaderState fill_track(LogMerge *merge, MergeTrack *track)
{
    ReaderState state = log_lines_next(&track->lines, &track->next);
    track->has_next = state == READER_HAS_PIECE;
    track->has_ended = state == READER_AT_END;
    if (track->has_next && merge->tracks.count > 1)
        track->next.period = moment_of(&track->next);
    if (state == READER_FAILED)
        merge->failure = track->lines.reader.failure.bytes;
    return state;
}

ReaderState log_merge_next(LogMerge *merge, LogPiece *line)
{
    MergeTrack *earliest = NULL;
    FOR_EACH (track, merge->tracks) {
        ReaderState state = track->has_next || track->has_ended ? READER_HAS_PIECE : fill_track(merge, track);
        if (state == READER_NEEDS_FILLING || state == READER_FAILED)
            return state;
        // A line without a time ends before any other, so a run of damaged lines stays together.
        if (track->has_next && (!earliest || track->next.period.until_ms < earliest->next.period.until_ms))
            earliest = track;
    }
    if (!earliest)
        return READER_AT_END;
    *line = earliest->next;
    earliest->has_next = false;
    return READER_HAS_PIECE;
}

Period log_merge_recorded(const LogMerge *merge)
{
    Period recorded = NO_TIME;
    FOR_EACH (track, merge->tracks)
        recorded = period_union(recorded, track->lines.reader.recorded);
    return recorded;
}

uint64_t log_merge_position(const LogMerge *merge)
{
    uint64_t position = 0;
    FOR_EACH (track, merge->tracks)
        position += log_reader_position(&track->lines.reader);
    return position;
}

double log_merge_progress(const LogMerge *merge)
{
    uint64_t bytes = 0;
    FOR_EACH (track, merge->tracks)
        bytes += log_reader_bytes_taken(&track->lines.reader);
    return log_set_share(merge->set, bytes);
}

void log_merge_free(LogMerge *merge)
{
    FOR_EACH (track, merge->tracks)
        log_lines_free(&track->lines);
    ARRAY_FREE(merge->tracks);
}
