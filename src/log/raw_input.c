// Reads a log in large chunks, and drops what has been used.
#include "gpumemtop/log/raw_input.h"

#include "gpumemtop/base/size.h"
#include "gpumemtop/log/zstd_frames.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 512 << 10 };

static void drop_used(RawInput *raw)
{
    size_t used = MIN(raw->keep_from, raw->position) - raw->start;
    // Moving more than we drop would make this slow.
    if (used < raw->bytes.length / 2)
        return;
    buffer_drop_start(&raw->bytes, used);
    raw->start += used;
}

static bool has_read_whole_file(const RawInput *raw)
{
    struct stat file;
    return !raw->is_stream && fstat(raw->fd, &file) == 0 &&
           (uint64_t)file.st_size == raw->start + raw->bytes.length;
}

int raw_input_fill(RawInput *raw)
{
    drop_used(raw);
    Buffer *bytes = &raw->bytes;
    size_t old_length = bytes->length;
    // The last bytes of a compressed log change when a sample is appended, so they are read again.
    size_t kept = old_length - (raw->is_stream ? 0 : MIN(raw_input_available(raw), BLOCK_HEADER_BYTES));
    buffer_make_room(bytes, CHUNK_BYTES);
    ssize_t length = raw->is_stream
                         ? read(raw->fd, bytes->bytes + kept, CHUNK_BYTES)
                         : pread(raw->fd, bytes->bytes + kept, CHUNK_BYTES, (off_t)(raw->start + kept));
    if (length < 0)
        return errno == EINTR || errno == EAGAIN ? 0 : errno;
    buffer_truncate(bytes, MAX(kept + (size_t)length, old_length));
    raw->at_end = bytes->length == old_length || has_read_whole_file(raw);
    return 0;
}

void raw_input_pass(RawInput *raw, size_t length)
{
    raw->position += length;
    raw->keep_from = MAX(raw->keep_from, size_minus(raw->position, LONGEST_WHOLE_FRAME_BYTES));
}

bool raw_input_has_later(const RawInput *raw, const char *magic, size_t length)
{
    size_t skipped = raw->keep_from + 1 - raw->start;
    return memmem(raw->bytes.bytes + skipped, raw->bytes.length - skipped, magic, length) != NULL;
}

void raw_input_go_back(RawInput *raw)
{
    raw->position = raw->keep_from + 1;
}

bool raw_input_find(RawInput *raw, const char *magic, size_t length)
{
    const char *next = raw_input_next(raw);
    size_t available = raw_input_available(raw);
    const char *found = memmem(next, available, magic, length);
    raw->position += found ? (size_t)(found - next) : available - MIN(available, length - 1);
    raw->keep_from = raw->position;
    return found != NULL;
}
