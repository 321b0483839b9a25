// Reads what `explain` shows. It stalls the process as any read of smaps does, and can block for ever.
#pragma once

#include "gpumemtop/host/procfs_blocking.h"
#include "gpumemtop/model/explanation.h"

// With NO_ID for `start_ms`, it reads whichever process has the PID. On failure it returns NULL, and puts a
// message in `error`.
Explanation *explain_read(int32_t pid, int64_t start_ms, ReadProgress *progress, Buffer *error);
// Reads only the process's UVA.
Figure explain_read_uva(int32_t pid);
