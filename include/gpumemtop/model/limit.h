// When memory is close enough to a limit to warn the user.
#pragma once

#include "gpumemtop/base/figure.h"

// Whether a tenth of the limit or less is left. False if either figure is unknown.
static inline bool nears_limit(Figure used, Figure limit)
{
    if (!used.known || !limit.known)
        return false;
    return size_minus(limit.bytes, used.bytes) <= limit.bytes / 10;
}
