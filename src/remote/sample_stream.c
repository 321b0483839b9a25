// Cuts the stream into lines, and hands those that are small enough to the log's reader.
#include "gpumemtop/remote/sample_stream.h"

#include "gpumemtop/log/log_read.h"

#include <string.h>
#include <sys/param.h>

static const char TOO_LARGE[] = "a line is over the limit of 8 MiB, or of 20,000 JSON objects";

bool sample_stream_has_line(const SampleStream *stream)
{
    const Buffer *bytes = &stream->bytes;
    return memchr(buffer_text(bytes) + stream->searched, '\n', bytes->length - stream->searched) != NULL;
}

void sample_stream_add_chatter(SampleStream *stream, const char *bytes, size_t length)
{
    Buffer *chatter = &stream->chatter;
    size_t kept = MIN(length, KEPT_CHATTER_BYTES);
    buffer_append(chatter, bytes + length - kept, kept);
    // It is searched as one string.
    for (size_t i = chatter->length - kept; i < chatter->length; i++)
        if (chatter->bytes[i] == '\0')
            chatter->bytes[i] = ' ';
    // Seldom, because a host may say a great deal.
    if (chatter->length >= (size_t)2 * KEPT_CHATTER_BYTES)
        buffer_drop_start(chatter, chatter->length - KEPT_CHATTER_BYTES);
}

// A brace in a string counts too, which is good enough for a limit.
static size_t count_objects(const char *line, size_t length)
{
    size_t count = 0;
    const char *end = line + length;
    for (const char *brace = line; (brace = memchr(brace, '{', (size_t)(end - brace))); brace++)
        count++;
    return count;
}

// NULL if the line holds no sample.
static const Snapshot *read_line(SampleStream *stream, const char *line, size_t length)
{
    size_t object_count = count_objects(line, length);
    if (length > LONGEST_REMOTE_LINE_BYTES || object_count > MOST_REMOTE_OBJECTS) {
        stream->problem = TOO_LARGE;
        return NULL;
    }
    if (object_count == 0) {
        sample_stream_add_chatter(stream, line, length);
        return NULL;
    }
    const LogLine read = log_read_line(line, length, NULL);
    if (read.snapshot) {
        buffer_truncate(&stream->chatter, 0);
    } else if (read.kind == LINE_TOO_NEW) {
        buffer_truncate(&stream->chatter, 0);
        buffer_add(&stream->chatter, read.problem);
        stream->problem = stream->chatter.bytes;
    } else {
        sample_stream_add_chatter(stream, line, length);
    }
    return read.snapshot;
}

const Snapshot *sample_stream_next(SampleStream *stream)
{
    Buffer *bytes = &stream->bytes;
    const Snapshot *snapshot = NULL;
    size_t start = 0;
    while (!snapshot && !stream->problem && stream->searched < bytes->length) {
        const char *end = memchr(bytes->bytes + stream->searched, '\n', bytes->length - stream->searched);
        stream->searched = end ? (size_t)(end + 1 - bytes->bytes) : bytes->length;
        if (!end)
            break;
        snapshot = read_line(stream, bytes->bytes + start, stream->searched - start);
        start = stream->searched;
    }
    if (start > 0)
        buffer_drop_start(bytes, start);
    stream->searched -= start;
    if (stream->searched > LONGEST_REMOTE_LINE_BYTES)
        stream->problem = TOO_LARGE;
    return snapshot;
}

void sample_stream_free(SampleStream *stream)
{
    buffer_free(&stream->bytes);
    buffer_free(&stream->chatter);
    *stream = (SampleStream){0};
}
