// Reads what `explain` shows. It stalls the process as any read of smaps does, and can block for ever.
#pragma once

#include "gpumemtop/host/procfs.h"
#include "gpumemtop/model/explanation.h"

// `start_ms` may be NO_ID for whichever process has the PID. Returns NULL with the cause in `error`.
Explanation *explain_read(int32_t pid, int64_t start_ms, ReadProgress *progress, Buffer *error);
// Only its UVA.
Figure explain_read_uva(int32_t pid);
