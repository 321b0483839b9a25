#include "gpumemtop/log/log_file.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/size.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 20 };

int log_file_open(LogFile *log, int input)
{
    *log = (LogFile){.input = input, .storage = input};
    struct stat file;
    if (fstat(input, &file) < 0)
        return errno;
    if (S_ISDIR(file.st_mode))
        return EISDIR;
    log->is_stream = !S_ISREG(file.st_mode);
    if (log->is_stream) {
        FILE *temporary = tmpfile();
        if (!temporary)
            return errno;
        log->storage = dup(fileno(temporary));
        fclose(temporary);
    }
    return log->storage < 0 ? EMFILE : 0;
}

static uint64_t line_start(const LogFile *log, size_t number)
{
    size_t position = number - log->first_line;
    if (position > log->line_ends.count)
        return log->stored_bytes;
    return position ? log->line_ends.items[position - 1] : log->first_offset;
}

// A line past the limit is never loaded, so the rest of it becomes a hole and can't fill the disk.
static int store(const LogFile *log, const char *chunk, size_t length)
{
    uint64_t unfinished = log_file_line_bytes(log, log->first_line + log->line_ends.count);
    if (unfinished <= MAX_LOG_LINE_BYTES || memchr(chunk, '\n', length))
        return file_write_all(log->storage, chunk, length);
    return lseek(log->storage, (off_t)length, SEEK_CUR) < 0 ? errno : 0;
}

// Stores the log's next bytes, and notes where their lines end.
static int index_chunk(LogFile *log, const char *chunk, size_t length)
{
    log->at_end = length == 0;
    int error = log->is_stream ? store(log, chunk, length) : 0;
    if (error)
        return error;
    const char *newline = memchr(chunk, '\n', length);
    while (newline) {
        size_t line_end = (size_t)(newline - chunk) + 1;
        *ARRAY_PUSH(log->line_ends) = log->stored_bytes + line_end;
        newline = memchr(chunk + line_end, '\n', length - line_end);
    }
    log->stored_bytes += length;
    return 0;
}

int log_file_advance(LogFile *log)
{
    // Too large for a thread's stack.
    char *chunk = alloc_checked(malloc(CHUNK_BYTES));
    ssize_t length = log->is_stream ? read(log->input, chunk, CHUNK_BYTES)
                                    : pread(log->input, chunk, CHUNK_BYTES, (off_t)log->stored_bytes);
    int error = 0;
    if (length >= 0)
        error = index_chunk(log, chunk, (size_t)length);
    else if (errno != EINTR && errno != EAGAIN)
        error = errno;
    free(chunk);
    return error;
}

size_t log_file_end(const LogFile *log)
{
    size_t finished = log->first_line + log->line_ends.count;
    return finished + (log->at_end && line_start(log, finished) < log->stored_bytes);
}

uint64_t log_file_line_bytes(const LogFile *log, size_t number)
{
    return line_start(log, number + 1) - line_start(log, number);
}

// A line past the limit is not loaded, and one that a truncation took away reads as blank.
static void load(LogFile *log, size_t number)
{
    uint64_t length = log_file_line_bytes(log, number);
    buffer_truncate(&log->line, 0);
    buffer_repeat(&log->line, ' ', length <= MAX_LOG_LINE_BYTES ? length : 0);
    ssize_t loaded = pread(log->storage, log->line.bytes, log->line.length, (off_t)line_start(log, number));
    buffer_truncate(&log->line, loaded > 0 ? (size_t)loaded : 0);
}

LogLine log_file_read(LogFile *log, size_t number, Buffer *json)
{
    load(log, number);
    uint64_t length = log_file_line_bytes(log, number);
    return log_read_line(log->line.bytes, length > MAX_LOG_LINE_BYTES ? length : log->line.length, json);
}

uint64_t log_file_peak(LogFile *log, size_t number)
{
    load(log, number);
    return log_line_peak(log->line.bytes, log->line.length);
}

void log_file_forget(LogFile *log, size_t number)
{
    size_t count = MIN(size_minus(number, log->first_line), log->line_ends.count);
    if (!log->is_stream || count == 0)
        return;
    log->first_offset = log->line_ends.items[count - 1];
    log->first_line += count;
    log->line_ends.count -= count;
    memmove(log->line_ends.items, log->line_ends.items + count, log->line_ends.count * sizeof(uint64_t));
    fallocate(log->storage, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)log->first_offset);
}

void log_file_close(LogFile *log)
{
    if (log->storage != log->input && log->storage >= 0)
        close(log->storage);
    ARRAY_FREE(log->line_ends);
    buffer_free(&log->line);
}
