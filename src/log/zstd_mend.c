// Looks only at the last few megabytes, so that a long log opens as quickly as a short one.
#include "gpumemtop/log/zstd_mend.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/size.h"
#include "gpumemtop/log/digest.h"
#include "gpumemtop/log/log_read.h"
#include "gpumemtop/log/zstd_frames.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

// Ours state no size and have no checksum, so they can be ended after any block. A window's size follows.
#define OUR_FRAME_START FRAME_MAGIC "\0"
enum { OUR_START_BYTES = MAGIC_BYTES + 1 };

// Ours end at half of the first of these, and then hold one more line.
enum { LONGEST_FRAME_TEXT_BYTES = MOST_FRAME_TEXT_BYTES + MAX_LOG_LINE_BYTES };

typedef struct {
    size_t length;
    bool is_whole;   // otherwise `length` is where its last whole sample ends, or 0
    bool is_foreign; // another program wrote it, and cutting it might lose samples
} FrameExtent;

static bool is_sample(const Buffer *line)
{
    LogLine read = log_read_line(line->bytes, line->length, NULL);
    snapshot_release(read.snapshot);
    return read.kind == LINE_SAMPLE || read.kind == LINE_TOO_NEW;
}

static bool may_have_sample(const Buffer *text)
{
    static const char KEY[] = "\"schema\":";
    return memmem(buffer_text(text), text->length, KEY, strlen(KEY)) != NULL;
}

// Each sample of ours ends with a block. Other text is another program's, or garbage that passed for a block.
static FrameExtent read_frame(const char *bytes, size_t length)
{
    FrameExtent extent = {0};
    BlockReader blocks = {0};
    block_reader_start(&blocks);
    Buffer line = {0};
    size_t at = 0;
    size_t text_bytes = 0;
    while (!extent.is_whole && !extent.is_foreign) {
        size_t wanted = block_reader_wants(&blocks);
        size_t fresh = line.length;
        if (wanted > length - at || block_reader_feed(&blocks, bytes + at, &line))
            break;
        at += wanted;
        text_bytes += line.length - fresh;
        const char *newline = memchr(line.bytes + fresh, '\n', line.length - fresh);
        bool ends_line = newline && newline + 1 == line.bytes + line.length;
        if (ends_line && is_sample(&line))
            extent.length = at;
        if (ends_line)
            buffer_truncate(&line, 0);
        bool is_over = blocks.expected == 0;
        if (line.length > 0 && (newline || is_over)) {
            extent.is_foreign = (newline && extent.length == 0) || may_have_sample(&line);
            break;
        }
        extent.is_foreign = text_bytes > LONGEST_FRAME_TEXT_BYTES;
        extent.is_whole = is_over;
        if (is_over)
            extent.length = at;
    }
    buffer_free(&line);
    block_reader_free(&blocks);
    return extent;
}

static bool has_content(FrameExtent extent)
{
    return extent.length > 0 || extent.is_foreign;
}

// The same bytes may stand inside a frame by chance, but hardly with a sample after them.
static const char *find_last_frame(const char *bytes, size_t length, FrameExtent *extent)
{
    for (size_t at = size_minus(length, OUR_START_BYTES - 1); at-- > 0;) {
        if (memcmp(bytes + at, OUR_FRAME_START, OUR_START_BYTES) != 0)
            continue;
        *extent = read_frame(bytes + at, length - at);
        if (has_content(*extent))
            return bytes + at;
    }
    return NULL;
}

// Passes the whole frames of any kind. Returns where the first thing that is not one starts.
static const char *after_whole_frames(const char *at, const char *end)
{
    while (at < end) {
        size_t length = (size_t)(end - at);
        bool is_ours = length >= OUR_START_BYTES && memcmp(at, OUR_FRAME_START, OUR_START_BYTES) == 0;
        size_t frame_length = ZSTD_findFrameCompressedSize(at, length);
        if (is_ours || ZSTD_isError(frame_length))
            break;
        at += frame_length;
    }
    return at;
}

static bool starts_foreign_frame(const char *bytes, size_t length)
{
    if (length < OUR_START_BYTES || !frame_starts_at(bytes, length) || bytes[MAGIC_BYTES] == '\0')
        return false;
    return !ZSTD_isError(ZSTD_findFrameCompressedSize(bytes, length)) ||
           has_content(read_frame(bytes, length));
}

// Whether the bytes may be more than the remains of one write of ours: text, or another program's frame.
static bool may_hold_samples(const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at++)
        if (starts_foreign_frame(bytes + at, length - at))
            return true;
    return length >= 2 && memcmp(bytes, "{\"", 2) == 0;
}

static int mend(int fd, const Buffer *tail, off_t tail_offset)
{
    const char *end = tail->bytes + tail->length;
    FrameExtent extent = {0};
    const char *frame = find_last_frame(tail->bytes, tail->length, &extent);
    if ((!frame && tail_offset > 0) || extent.is_foreign)
        return 0;
    bool needs_frame_end = frame && !extent.is_whole;
    const char *good_end = frame ? frame + extent.length : tail->bytes;
    if (!needs_frame_end)
        good_end = after_whole_frames(good_end, end);
    size_t bad_bytes = (size_t)(end - good_end);
    if ((!needs_frame_end && bad_bytes == 0) || may_hold_samples(good_end, bad_bytes))
        return 0;
    off_t size = tail_offset + (good_end - tail->bytes);
    if (ftruncate(fd, size) < 0)
        return errno;
    return needs_frame_end ? file_write_at(fd, FRAME_END, BLOCK_HEADER_BYTES, size) : 0;
}

bool zstd_is_torn_start(const char *bytes, size_t length)
{
    size_t written = length;
    while (written > 0 && bytes[written - 1] == '\0')
        written--;
    return memcmp(bytes, OUR_FRAME_START, MIN(written, OUR_START_BYTES)) == 0 &&
           !has_content(read_frame(bytes, length));
}

int zstd_mend_end(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    if (size <= 0)
        return size < 0 ? errno : 0;
    off_t offset = (off_t)size_minus((uint64_t)size, LONGEST_WHOLE_FRAME_BYTES);
    Buffer tail = {0};
    int error = file_read_at(fd, &tail, (size_t)(size - offset), offset);
    if (!error)
        error = mend(fd, &tail, offset);
    buffer_free(&tail);
    return error;
}
