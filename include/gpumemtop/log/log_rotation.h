// Keeps a compressed log within a length of time. Now and then the file is renamed after its last sample, as
// in gpu.log.20261229T074706Z.zst, and files that have grown too old are removed. A renamed file ends with a
// seal that states its name, and no file without one is ever removed.
#pragma once

#include "gpumemtop/log/zstd_writer.h"

typedef struct {
    char *path;
    int64_t end_ms; // just after its last sample
} EarlierFile;

typedef ARRAY(EarlierFile) EarlierFiles;

// For how long one file is written to.
int64_t log_rotation_interval_ms(double keep_seconds);
// Seals the open file, and renames it from `path`. Returns 0 or an errno value.
int log_rotation_set_aside(ZstdWriter *writer, int fd, const char *path);
// The files that are named as if set aside from `path`.
EarlierFiles log_rotation_list(const char *path);
void log_rotation_free_list(EarlierFiles *files);
// Removes the files that were set aside from `path`, and whose last sample is before this time.
void log_rotation_remove_old(const char *path, int64_t before_ms);
