// The sentences about a split. Each function appends to `out`.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/gpu_split.h"

// Such as "leak.cu:14 in main" or "near train.py:42". Nothing if it has no place.
void split_words_site(const CallSite *site, bool with_callers, Buffer *out);
// The same to end a clause with: " at leak.cu:14 in main", or nothing.
void split_words_where(const CallSite *site, Buffer *out);
// "PID 829 (python3)"
void split_words_process(const GpuSplit *split, Buffer *out);
// "PyTorch's cache near train.py:42"
void split_words_owner_and_site(const SiteShare *share, HoldingsKind kind, Buffer *out);
// "; NCCL is growing by 2MiB/s". Returns false, and adds nothing, if no site is growing.
bool split_words_growth(const GpuSplit *split, Buffer *out);
// "GPU 0"
ShortText split_words_gpu(const GpuSplit *split);
// "1.8GiB of GPU 0: 546MiB for PyTorch's cache, …"
void split_words_makeup(const GpuSplit *split, Units units, Buffer *out);
// "it asked GPU 0 for 8GiB near train.py:42 when 6.8GiB was free; it held …"
void split_words_failure(const GpuSplit *split, const Failure *failure, size_t most_neighbors, Units units,
                         Buffer *out);
