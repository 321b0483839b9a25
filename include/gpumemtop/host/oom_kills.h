// Reads the kernel's count of the processes that its OOM killer has ended since boot.
#pragma once

#include "gpumemtop/base/figure.h"

// Opens /proc/vmstat, or returns -1. Keeping it open saves a third of the cost of each read.
int oom_kills_open(void);
// Unknown if `fd` is -1, or if the file has no such count, as before Linux 4.13.
Figure oom_kills_read(int fd);
