// A size that knows whether it is known, so that unknown can't print as 0. A zeroed Figure is unknown.
// Figures that are not sizes are doubles, and NAN when unknown.
#pragma once

#include "gpumemtop/base/size.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t bytes;
    bool known;
} Figure;

#define FIGURE_UNKNOWN ((Figure){0})

static inline Figure figure_of(uint64_t bytes)
{
    return (Figure){.bytes = bytes, .known = true};
}

// Unknown if either is: a partial total would pass for the whole.
static inline Figure figure_sum(Figure a, Figure b)
{
    return a.known && b.known ? figure_of(a.bytes + b.bytes) : FIGURE_UNKNOWN;
}

// Never below 0: two figures that were read at different moments can cross.
static inline Figure figure_difference(Figure a, Figure b)
{
    return a.known && b.known ? figure_of(size_minus(a.bytes, b.bytes)) : FIGURE_UNKNOWN;
}

// The larger of those that are known.
static inline Figure figure_max(Figure a, Figure b)
{
    return !a.known || (b.known && b.bytes > a.bytes) ? b : a;
}

static inline ShortText figure_text(Figure figure, Units units)
{
    return figure.known ? size_text(figure.bytes, units) : (ShortText){"?"};
}
