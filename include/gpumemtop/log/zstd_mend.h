// Makes a compressed log whole again after a write that a power cut tore.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Cuts off what follows the last whole sample, and ends its frame. Damage that has other frames after it, and
// samples that we did not write, are left as they are. Returns 0 or an errno value.
int zstd_mend_end(int fd);
// Whether a whole file is only what a power cut left of its first sample.
bool zstd_is_torn_start(const char *bytes, size_t length);
