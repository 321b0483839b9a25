// A size that says whether it is known and whether it is current, so that unknown can never print as 0.
// A zeroed Figure is unknown. Numbers that are not sizes are doubles, and NAN when unknown.
#pragma once

#include "gpumemtop/base/size.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t bytes;
    bool known;
    bool stale; // its source has stopped answering, and this is the last value that it gave
} Figure;

#define FIGURE_UNKNOWN ((Figure){0})

static inline Figure figure_of(uint64_t bytes)
{
    return (Figure){.bytes = bytes, .known = true};
}

// For code that has no way to show an age: a stale figure counts as unknown.
static inline Figure figure_current(Figure figure)
{
    return figure.stale ? FIGURE_UNKNOWN : figure;
}

// Unknown if either is unknown: a part of a total must not pass for the whole.
static inline Figure figure_sum(Figure a, Figure b)
{
    if (!a.known || !b.known)
        return FIGURE_UNKNOWN;
    return (Figure){.bytes = a.bytes + b.bytes, .known = true, .stale = a.stale || b.stale};
}

// For a sum that says what it leaves out. It is unknown only until a part is known.
static inline Figure figure_add_known(Figure sum, Figure part)
{
    return part.known ? figure_of(sum.bytes + part.bytes) : sum;
}

// Never below 0: of two figures that were read at different moments, the part can exceed the whole.
static inline Figure figure_difference(Figure a, Figure b)
{
    if (!a.known || !b.known)
        return FIGURE_UNKNOWN;
    return (Figure){.bytes = size_minus(a.bytes, b.bytes), .known = true, .stale = a.stale || b.stale};
}

// The larger of the two, leaving out one that is unknown.
static inline Figure figure_max(Figure a, Figure b)
{
    if (!a.known)
        return b;
    if (!b.known)
        return a;
    return b.bytes > a.bytes ? b : a;
}

static inline ShortText figure_text(Figure figure, Units units)
{
    return figure.known ? size_text(figure.bytes, units) : (ShortText){"?"};
}
