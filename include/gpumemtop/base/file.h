// Whole reads and writes. Each returns 0 or an errno value.
#pragma once

#include "gpumemtop/base/buffer.h"

// A file that the kernel produces in one go. `text` is terminated, and cut to fit.
int file_read_small(const char *path, char *text, size_t size);
// Appends the file to `text`, stopping once that is longer than `limit`.
int file_read(const char *path, Buffer *text, size_t limit);
int file_write_all(int fd, const void *bytes, size_t length);
// Readers see the old file or the new, never a part. A link, a device or a pipe is refused.
int file_replace(const char *path, const Buffer *text, unsigned mode);
const char *file_replace_cause(int error);
