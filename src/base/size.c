// Writes sizes as text, and parses the sizes that users type.
#include "gpumemtop/base/size.h"

#include "gpumemtop/base/alloc.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

const char *const UNITS_NAMES[UNITS_COUNT] = {"auto", "B", "KiB", "MiB", "GiB"};

// A unit is identified by its power of 1024, which is its position here.
static const char *const SUFFIXES[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
enum { POWER_BYTES = 0, POWER_GIB = 3, NO_POWER = -1 };
enum { BITS_PER_POWER = 10 };

// Sizes stay below this, so that they also fit in a signed number.
static const double SIZE_LIMIT = 0x1p63;

// The smallest unit in which the size has at most three digits.
static unsigned fitting_power(uint64_t bytes)
{
    unsigned power = 0;
    while (power + 1 < COUNT_OF(SUFFIXES) && (bytes >> (BITS_PER_POWER * power)) >= 1000)
        power++;
    return power;
}

// Not for UNITS_AUTO.
static unsigned power_of_units(Units units)
{
    return (unsigned)units - UNITS_B;
}

static ShortText signed_text(const char *sign, uint64_t bytes, Units units)
{
    unsigned power = units == UNITS_AUTO ? fitting_power(bytes) : power_of_units(units);
    uint64_t unit = UINT64_C(1) << (BITS_PER_POWER * power);
    uint64_t whole = bytes / unit;
    uint64_t rest = bytes % unit;
    ShortText result;
    bool has_one_digit = units == UNITS_AUTO && power > POWER_BYTES && whole < 10;
    if (power >= POWER_GIB || has_one_digit) {
        uint64_t tenths = whole * 10 + (rest * 10 + unit / 2) / unit;
        snprintf(result.text, sizeof result.text, "%s%" PRIu64 ".%" PRIu64 "%s", sign, tenths / 10,
                 tenths % 10, SUFFIXES[power]);
        return result;
    }
    // People compare our MiB with nvidia-smi's, and that always rounds up.
    bool rounds_up = units == UNITS_MIB ? rest > 0 : 2 * rest >= unit;
    if (rounds_up)
        whole++;
    snprintf(result.text, sizeof result.text, "%s%" PRIu64 "%s", sign, whole, SUFFIXES[power]);
    return result;
}

ShortText size_text(uint64_t bytes, Units units)
{
    return signed_text("", bytes, units);
}

ShortText size_change_text(double bytes, Units units)
{
    uint64_t magnitude = (uint64_t)fmin(fabs(bytes), SIZE_LIMIT);
    if (units != UNITS_AUTO && fitting_power(magnitude) < power_of_units(units))
        units = UNITS_AUTO;
    return signed_text(bytes < 0 ? "-" : "+", magnitude, units);
}

static ShortText rate_text(double bytes_per_period, const char *period)
{
    ShortText result = size_change_text(bytes_per_period, UNITS_AUTO);
    size_t length = strlen(result.text);
    snprintf(result.text + length, sizeof result.text - length, "/%s", period);
    return result;
}

// It uses the shortest period in which the growth reaches a MiB.
ShortText size_rate_text(double bytes_per_second)
{
    double bytes_per_minute = bytes_per_second * 60;
    double bytes_per_hour = bytes_per_second * 3600;
    if (bytes_per_second >= MIB)
        return rate_text(bytes_per_second, "s");
    if (bytes_per_minute >= MIB)
        return rate_text(bytes_per_minute, "min");
    return rate_text(bytes_per_hour, "h");
}

// Whether the `length` bytes of `typed` are `word`, or the start of it, in any letter case.
static bool abbreviates(const char *typed, size_t length, const char *word)
{
    return strncasecmp(typed, word, length) == 0;
}

// The power of 1024 that a unit such as G, Gi, GB or GiB stands for, or NO_POWER. The unit is not empty.
static int parse_unit(const char *unit, size_t length)
{
    static const char LETTERS[] = "bkmgtp";
    const char *letter = strchr(LETTERS, tolower((unsigned char)*unit));
    if (!letter)
        return NO_POWER;
    int power = (int)(letter - LETTERS);
    if (power == POWER_BYTES)
        return abbreviates(unit, length, "bytes") ? POWER_BYTES : NO_POWER;
    bool has_valid_ending = abbreviates(unit + 1, length - 1, "ib") || abbreviates(unit + 1, length - 1, "b");
    return has_valid_ending ? power : NO_POWER;
}

const char *size_parse(const char *text, uint64_t *bytes)
{
    static const char SPACE[] = " \t\r\n";
    text += strspn(text, SPACE);
    // strtod alone would also take signs, exponents, hexadecimal and "inf".
    size_t number_length = strspn(text, "0123456789.");
    char *end = NULL;
    double number = strtod(text, &end);
    if (number_length == 0 || end != text + number_length)
        return "a size is a number and a unit, such as 20G";
    if (*end == ',')
        return "a comma is ambiguous; write 1.5G or 1500M";

    const char *unit = end + strspn(end, SPACE);
    if (*unit == '\0')
        return "a bare number is ambiguous; add a unit, such as 20G or 512M";
    size_t unit_length = strcspn(unit, SPACE);
    const char *rest = unit + unit_length;
    rest += strspn(rest, SPACE);
    int power = parse_unit(unit, unit_length);
    if (power == NO_POWER || *rest != '\0')
        return "the unit must be B, K, M, G, T or P, with or without iB";

    double whole_bytes = ceil(ldexp(number, BITS_PER_POWER * power));
    if (whole_bytes >= SIZE_LIMIT)
        return "it is too large";
    *bytes = (uint64_t)whole_bytes;
    return NULL;
}
