// Indexes the lines of a log as it arrives, and loads any of them on demand.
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
    if (!log->is_stream)
        return 0;
    FILE *temporary = tmpfile();
    if (!temporary)
        return errno;
    log->storage = dup(fileno(temporary));
    fclose(temporary);
    return log->storage < 0 ? EMFILE : 0;
}

// The number of the line whose newline has not arrived yet.
static size_t unfinished_line(const LogFile *log)
{
    return log->first_line + log->line_ends.count;
}

static uint64_t line_start(const LogFile *log, size_t number)
{
    size_t position = number - log->first_line;
    if (position > log->line_ends.count)
        return log->stored_bytes;
    return position > 0 ? log->line_ends.items[position - 1] : log->first_offset;
}

// Copies a stream's next bytes to the temporary file. Returns 0 or an errno value.
static int store(const LogFile *log, const char *chunk, size_t length)
{
    bool line_is_too_long = log_file_line_bytes(log, unfinished_line(log)) > MAX_LOG_LINE_BYTES;
    if (!line_is_too_long || memchr(chunk, '\n', length))
        return file_write_all(log->storage, chunk, length);
    // Such a line is never loaded, so we leave a hole for the rest of it. Then it can't fill the disk.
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
    size_t last = unfinished_line(log);
    bool last_counts = log->at_end && log_file_line_bytes(log, last) > 0;
    return last_counts ? last + 1 : last;
}

uint64_t log_file_line_bytes(const LogFile *log, size_t number)
{
    return line_start(log, number + 1) - line_start(log, number);
}

// Leaves `log->line` empty if the line is too long, or if the file has been truncated since it was indexed.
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
    // log_read_line refuses a line that is too long by its length alone, without reading it.
    uint64_t length = log_file_line_bytes(log, number);
    if (length <= MAX_LOG_LINE_BYTES)
        length = log->line.length;
    return log_read_line(log->line.bytes, length, json);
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
