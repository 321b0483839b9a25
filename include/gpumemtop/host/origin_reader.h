// Reads a process's folder and ancestors. Reading their command lines can block for ever.
#pragma once

#include "gpumemtop/model/origin.h"

// With NO_ID for `start_ms`, it reads whichever process has the PID. NULL if there is no such process.
Origin *origin_read(int32_t pid, int64_t start_ms);
// For reads that are repeated. A command line takes the lock on its process's address space.
Origin *origin_read_without_commands(int32_t pid, int64_t start_ms);
