// When memory is close enough to a limit to warn the user.
#pragma once

#include "gpumemtop/base/figure.h"

// Whether a twentieth of a GPU or less is free. Servers such as vLLM take nine tenths on purpose.
static inline bool gpu_is_nearly_full(Figure free, Figure total)
{
    return free.known && total.known && free.bytes <= total.bytes / 20;
}

// Whether a tenth or less is free. A job runs out of memory before its GPU is full: it fails on the first
// request that is larger than what is left.
static inline bool gpu_is_under_pressure(Figure free, Figure total)
{
    return free.known && total.known && free.bytes <= total.bytes / 10;
}

// Whether a tenth of the limit or less is left. False if either figure is unknown.
static inline bool nears_limit(Figure used, Figure limit)
{
    if (!used.known || !limit.known)
        return false;
    return size_minus(limit.bytes, used.bytes) <= limit.bytes / 10;
}
