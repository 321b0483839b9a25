// Sizes as people read and type them. All units are binary.
#pragma once

#include <stdint.h>

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

typedef enum { UNITS_AUTO, UNITS_B, UNITS_KIB, UNITS_MIB, UNITS_GIB, UNITS_COUNT } Units;
extern const char *const UNITS_NAMES[UNITS_COUNT];

// A string that is returned by value, so that `size_text(...).text` can be passed straight to a function.
typedef struct {
    char text[40];
} ShortText;

ShortText size_text(uint64_t bytes, Units units);
// With a sign. If the change is too small to show in `units`, a smaller unit is used.
ShortText size_change_text(double bytes, Units units);
// A rate of growth, per second, minute or hour.
ShortText size_rate_text(double bytes_per_second);

// Returns NULL, or a message that says what is wrong with the text.
const char *size_parse(const char *text, uint64_t *bytes);

// a - b, but never below 0. Of two sizes that were read at different moments, the part can exceed the whole.
static inline uint64_t size_minus(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t size_distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}
