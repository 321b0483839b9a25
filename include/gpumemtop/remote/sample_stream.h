// Finds the samples in what a host sends. That may be anything: a greeting, a cut line, or endless junk.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/snapshot.h"

// These bound the memory that one host can make us use. A process takes about 1 KiB and two objects.
enum { LONGEST_REMOTE_LINE_BYTES = 8 << 20, MOST_REMOTE_OBJECTS = 20000, KEPT_CHATTER_BYTES = 4096 };

// A zeroed one is empty.
typedef struct {
    Buffer bytes;        // append what arrives here, but only while there is no whole line in it
    size_t searched;     // this many of them are known to hold no line end
    Buffer chatter;      // the end of all else that has been said since the last sample
    const char *problem; // why it can't be read any further, or NULL. It may point into `chatter`.
} SampleStream;

bool sample_stream_has_line(const SampleStream *stream);
// Takes whole lines up to the first that is a sample. NULL if there is none; the caller releases it.
const Snapshot *sample_stream_next(SampleStream *stream);
void sample_stream_add_chatter(SampleStream *stream, const char *bytes, size_t length);
void sample_stream_free(SampleStream *stream);
