// Reads and writes whole files. Functions that return int give 0 or an errno value.
#pragma once

#include "gpumemtop/base/buffer.h"

#include <sys/types.h>

// For a short file of /proc or /sys, which one read gives whole. `text` is cut to fit, and always ends with a
// NUL. After a failure it is empty.
int file_read_small(const char *path, char *text, size_t size);
// The same for a file that is kept open, which costs less than half as much.
int file_reread_small(int fd, char *text, size_t size);
// Appends the file to `text`, stopping once that is longer than `limit`.
int file_read(const char *path, Buffer *text, size_t limit);
// For a file that another user may have put there. It refuses a link, a pipe or a device without waiting, and
// a file that is longer than `limit` without reading it. After a failure, `text` may hold a part of the file.
int file_read_untrusted(const char *path, Buffer *text, size_t limit);
int file_write_all(int fd, const void *bytes, size_t length);
int file_write_at(int fd, const void *bytes, size_t length, off_t offset);
// Replaces `bytes` with that part of the file. If the file is shorter, it gives ENODATA.
int file_read_at(int fd, Buffer *bytes, size_t length, off_t offset);
// Replaces the file in one step, so that a reader never sees a part of it.
// A link, a device or a pipe is refused.
int file_replace(const char *path, const Buffer *text, unsigned mode);
// An error of file_replace, in words.
const char *file_replace_cause(int error);
