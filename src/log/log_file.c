// Indexes the lines of a log as it arrives, and watches what happens to its last file.
#include "gpumemtop/log/log_file.h"

#include "gpumemtop/base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { COMPARED_BYTES = 4096, MERGED_LINES_AT_ONCE = 64 };

static const LogPart *last_part(const LogFile *log)
{
    return &log->set.parts.items[log->set.parts.count - 1];
}

static bool is_merged(const LogFile *log)
{
    return log->merge.tracks.count > 0;
}

static bool is_in_last_file(const LogFile *log)
{
    return !is_merged(log) && log->reader.file + 1 == log->set.parts.count;
}

static bool fail_in_storage(LogFile *log, int error, Buffer *problem)
{
    buffer_printf(problem, "cannot keep a copy of %s in %s: %s; set TMPDIR to another folder",
                  log_set_name(&log->set).text, log_blocks_temporary_folder(), strerror(error));
    log->storage_has_failed = log->at_end = true;
    return false;
}

bool log_file_open(LogFile *log, LogSet *set, Buffer *problem)
{
    *log = (LogFile){.set = *set};
    *set = (LogSet){0};
    log_reader_open(&log->reader, &log->set);
    log_blocks_init(&log->blocks);
    if (log_set_track_count(&log->set) > 1) {
        log_merge_open(&log->merge, &log->set, false);
        return true;
    }
    const LogPart *last = last_part(log);
    log->is_stream = last->is_stream;
    // The name comes first, because it may be a link that is pointed at each new log.
    if (file_is_at(last->fd, last->name))
        snprintf(log->path.text, sizeof log->path.text, "%s", last->name);
    else if (!log->is_stream)
        log->path = file_path_of(last->fd);
    int error = log->is_stream ? log_blocks_open_temporary_file(&log->blocks) : 0;
    return !error || fail_in_storage(log, error, problem);
}

// Only what has been unpacked is sure to stay as it is.
static void remember_first_bytes(LogFile *log)
{
    size_t length = MIN(log->reader.input.raw.position, COMPARED_BYTES);
    if (is_in_last_file(log) && !log->is_stream && length > log->first_bytes.length)
        file_read_at(last_part(log)->fd, &log->first_bytes, length, 0);
}

static bool holds_sample(LogFile *log, size_t number)
{
    const Snapshot *snapshot = log_file_read(log, number).snapshot;
    snapshot_release(snapshot);
    return snapshot != NULL;
}

static bool advance_merged(LogFile *log, Buffer *problem)
{
    for (size_t count = 0; count < MERGED_LINES_AT_ONCE && !log->at_end; count++) {
        LogPiece line;
        ReaderState state = log_merge_next(&log->merge, &line);
        log->at_end = state == READER_AT_END;
        if (state == READER_FAILED) {
            buffer_add(problem, log->merge.failure);
            return false;
        }
        if (state != READER_HAS_PIECE)
            continue;
        int error = log_blocks_add(&log->blocks, &line, log->set.parts.items[line.file].fd);
        if (error)
            return fail_in_storage(log, error, problem);
    }
    return true;
}

bool log_file_advance(LogFile *log, Buffer *problem)
{
    if (log->storage_has_failed)
        return true;
    if (is_merged(log))
        return advance_merged(log, problem);
    if (log->ends_unfinished && is_in_last_file(log))
        log_blocks_drop_last(&log->blocks);
    log->ends_unfinished = log->last_line_may_change = false;
    log_reader_fill(&log->reader);
    LogPiece piece;
    ReaderState state = log_reader_next(&log->reader, &piece);
    for (; state == READER_HAS_PIECE; state = log_reader_next(&log->reader, &piece)) {
        int error = log_blocks_add(&log->blocks, &piece, log_reader_fd(&log->reader));
        if (error)
            return fail_in_storage(log, error, problem);
        log->ends_unfinished = piece.is_unfinished && is_in_last_file(log);
    }
    log->last_line_may_change = log->ends_unfinished && !holds_sample(log, log_file_end(log) - 1);
    remember_first_bytes(log);
    log->at_end = state == READER_AT_END || (state == READER_FAILED && is_in_last_file(log));
    if (state == READER_FAILED)
        buffer_add(problem, log->reader.failure.bytes);
    return state != READER_FAILED;
}

// The size alone does not show a truncation, because the file may have outgrown its old size since.
static bool starts_differently(const LogFile *log)
{
    Buffer start = {0};
    file_read_at(last_part(log)->fd, &start, log->first_bytes.length, 0);
    bool differs = start.length > 0 && memcmp(start.bytes, log->first_bytes.bytes, start.length) != 0;
    buffer_free(&start);
    return differs;
}

static uint64_t bytes_read_of_file(const LogFile *log)
{
    return log_reader_position(&log->reader) - log->reader.bytes_read;
}

static void start_on_last_file(LogFile *log)
{
    log->at_end = log->ends_unfinished = log->last_line_may_change = false;
    buffer_truncate(&log->first_bytes, 0);
}

bool log_file_restart_if_rewritten(LogFile *log)
{
    struct stat file;
    if (log->is_stream || !is_in_last_file(log) || fstat(last_part(log)->fd, &file) < 0)
        return false;
    if ((uint64_t)file.st_size >= bytes_read_of_file(log) && !starts_differently(log))
        return false;
    LogBlocks *blocks = &log->blocks;
    while (blocks->list.count > 0 && blocks->list.items[blocks->list.count - 1].file == log->reader.file)
        log_blocks_drop_last(blocks);
    log_reader_rewind(&log->reader);
    start_on_last_file(log);
    return true;
}

bool log_file_go_on_if_replaced(LogFile *log)
{
    struct stat named;
    if (!log->at_end || stat(log->path.text, &named) < 0 || !S_ISREG(named.st_mode) || named.st_size == 0)
        return false;
    // We look at the old file second: once its writer has moved on, it can't grow any more. On NFS, it may be
    // gone altogether.
    struct stat old;
    bool old_exists = fstat(last_part(log)->fd, &old) == 0;
    if (old_exists && (file_is_same(&old, &named) || (uint64_t)old.st_size > bytes_read_of_file(log)))
        return false;
    int fd = open(log->path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || log_set_add(&log->set, fd, last_part(log)->name) != 0)
        return false;
    log_reader_next_file(&log->reader);
    start_on_last_file(log);
    return true;
}

double log_file_progress(const LogFile *log)
{
    return is_merged(log) ? log_merge_progress(&log->merge) : log_reader_progress(&log->reader);
}

Period log_file_recorded(const LogFile *log)
{
    return is_merged(log) ? log_merge_recorded(&log->merge) : log->reader.recorded;
}

size_t log_file_start(const LogFile *log)
{
    return log->blocks.first_line;
}

size_t log_file_end(const LogFile *log)
{
    return log_blocks_end(&log->blocks);
}

size_t log_file_finished_end(const LogFile *log)
{
    return log_file_end(log) - (log->last_line_may_change ? 1 : 0);
}

size_t log_file_line_bytes(LogFile *log, size_t number)
{
    return log_blocks_line(&log->blocks, number).length;
}

LogLine log_file_read(LogFile *log, size_t number)
{
    LineText line = log_blocks_line(&log->blocks, number);
    if (line.bytes)
        return log_read_line(line.bytes, line.length, NULL);
    const Block *block = log_blocks_find(&log->blocks, number);
    if (block && block->problem)
        return *block->problem;
    // Of a plain file that has been truncated since it was indexed, what is missing is blank.
    return block && block->kind == BLOCK_PACKED ? log_line_of_bad_frame() : (LogLine){.kind = LINE_BLANK};
}

LogStamp log_file_stamp(LogFile *log, size_t number)
{
    LineText line = log_blocks_line(&log->blocks, number);
    return line.bytes ? log_stamp_of(line.bytes, line.length) : (LogStamp){.time_ms = NO_ID};
}

bool log_file_is_of_host(LogFile *log, size_t number, const HostLabel *host)
{
    LogStamp stamp = log_file_stamp(log, number);
    return stamp.time_ms != NO_ID && host_label_equal(&stamp.host, host);
}

Figure log_file_peak(LogFile *log, size_t number, const Filter *filter)
{
    LineText line = log_blocks_line(&log->blocks, number);
    return line.bytes ? log_skim_peak(line.bytes, line.length, filter) : FIGURE_UNKNOWN;
}

void log_file_close(LogFile *log)
{
    log_blocks_free(&log->blocks);
    log_reader_free(&log->reader);
    log_merge_free(&log->merge);
    log_set_free(&log->set);
    buffer_free(&log->first_bytes);
}
