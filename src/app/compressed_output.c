// Checks, locks, syncs and rotates a compressed log.
#include "gpumemtop/app/compressed_output.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/log/log_reader.h"
#include "gpumemtop/log/log_rotation.h"
#include "gpumemtop/log/zstd_mend.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds_compressed_log(int fd, off_t size)
{
    Buffer start = {0};
    file_read_at(fd, &start, MIN((size_t)size, LONGEST_WHOLE_FRAME_BYTES), 0);
    bool is_torn = start.length == (size_t)size && zstd_is_torn_start(start.bytes, start.length);
    bool is_zstd = log_encoding_of(start.bytes, start.length) == ENCODING_ZSTD;
    buffer_free(&start);
    return is_torn || (is_zstd && log_first_time(fd) != NO_ID);
}

const char *compressed_output_check(int fd)
{
    struct stat file;
    if (fstat(fd, &file) < 0 || !S_ISREG(file.st_mode))
        return "is not a regular file, which a compressed log must be; pipe the JSON through zstd instead";
    // Two writers would cut into each other's frames. Not every file system has locks.
    if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return "is being written by another gpumemtop; use another file";
    if (file.st_size > 0 && !holds_compressed_log(fd, file.st_size))
        return "holds something other than a log compressed with zstd; use another file";
    return NULL;
}

void compressed_output_take_up(CompressedOutput *output, int fd)
{
    // If this fails, the next append tries again, and reports it.
    zstd_writer_take_up(&output->writer, fd);
    output->begun_ms = log_first_time(fd);
}

int compressed_output_append(CompressedOutput *output, int fd, const Buffer *line, const Options *options)
{
    int error = zstd_writer_append(&output->writer, fd, line);
    if (error)
        return error;
    if (output->begun_ms == NO_ID)
        output->begun_ms = log_stamp_of(line->bytes, line->length).time_ms;
    // A power cut must cost no more than the last sample. A conversion can simply be run again.
    bool is_recording = options->command == COMMAND_WATCH;
    return is_recording && fdatasync(fd) < 0 ? errno : 0;
}

void compressed_output_close(CompressedOutput *output, int fd)
{
    // If there is no room for the digest, the samples are there all the same.
    bool has_open_frame = output->writer.frame.line_count > 0;
    if (has_open_frame)
        zstd_writer_finish(&output->writer, fd, &(Buffer){0});
    zstd_writer_free(&output->writer);
}

// The clock may have been set back.
static bool has_passed(int64_t interval_ms, int64_t since_ms, int64_t now_ms)
{
    return llabs(now_ms - since_ms) >= interval_ms;
}

bool compressed_output_rotate(CompressedOutput *output, int fd, const char *path, double keep_seconds)
{
    int64_t now_ms = clock_calendar_ms();
    int64_t interval_ms = log_rotation_interval_ms(keep_seconds);
    bool is_due = output->begun_ms != NO_ID && has_passed(interval_ms, output->begun_ms, now_ms);
    int error = is_due ? log_rotation_set_aside(&output->writer, fd, path) : 0;
    // On a full disk the file may stay empty, and never be due. Then only this can make room.
    if (is_due || has_passed(interval_ms, output->removed_old_ms, now_ms)) {
        log_rotation_remove_old(path, (int64_t)fmax((double)now_ms - 1000 * keep_seconds, 0));
        output->removed_old_ms = now_ms;
    }
    if (!is_due)
        return false;
    if (error && !output->has_reported_rotation)
        report("cannot set %s aside for --keep: %s", path, strerror(error));
    output->has_reported_rotation = error != 0;
    // Each try ends a frame, so trying at every sample would spoil the compression.
    output->begun_ms = now_ms;
    return !error;
}
