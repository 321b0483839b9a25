// Keeps a compressed log within a length of time. Now and then the file is renamed after its last sample, as
// in gpu.log.20261229T074706Z.zst, and files that have grown too old are removed. A renamed file ends with a
// seal that states its name, and no file without one is ever removed.
#pragma once

#include "gpumemtop/log/zstd_writer.h"

// For how long one file is written to.
int64_t log_rotation_interval_ms(double keep_seconds);
// Seals the open file, and renames it from `path`. Returns 0 or an errno value.
int log_rotation_set_aside(ZstdWriter *writer, int fd, const char *path);
// The second of its last sample, if `name` is that of a file that was set aside from `own_name`; else NO_ID.
int64_t log_rotation_time_in_name(const char *name, const char *own_name);
// Removes the files that were set aside from `path`, and whose last sample is before this time.
void log_rotation_remove_old(const char *path, int64_t before_ms);
