#include "gpumemtop/base/size.h"

#include "gpumemtop/base/alloc.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

const char *const UNITS_NAMES[UNITS_COUNT] = {"auto", "B", "KiB", "MiB", "GiB"};

static const char *const SUFFIXES[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
enum { POWER_GIB = 3 };

static unsigned fitting_power(uint64_t bytes)
{
    unsigned power = 0;
    while (power + 1 < COUNT_OF(SUFFIXES) && (bytes >> (10 * power)) >= 1000)
        power++;
    return power;
}

static ShortText signed_text(const char *sign, uint64_t bytes, Units units)
{
    unsigned power = units == UNITS_AUTO ? fitting_power(bytes) : (unsigned)units - UNITS_B;
    uint64_t unit = UINT64_C(1) << (10 * power);
    uint64_t whole = bytes / unit;
    uint64_t rest = bytes % unit;
    ShortText result;
    if (power >= POWER_GIB || (units == UNITS_AUTO && power > 0 && whole < 10)) {
        uint64_t tenths = whole * 10 + (rest * 10 + unit / 2) / unit;
        snprintf(result.text, sizeof result.text, "%s%" PRIu64 ".%" PRIu64 "%s", sign, tenths / 10,
                 tenths % 10, SUFFIXES[power]);
    } else {
        // nvidia-smi rounds its MiB up, and people compare.
        bool up = units == UNITS_MIB ? rest > 0 : 2 * rest >= unit;
        snprintf(result.text, sizeof result.text, "%s%" PRIu64 "%s", sign, whole + up, SUFFIXES[power]);
    }
    return result;
}

ShortText size_text(uint64_t bytes, Units units)
{
    return signed_text("", bytes, units);
}

ShortText size_change_text(double bytes, Units units)
{
    uint64_t magnitude = (uint64_t)fmin(fabs(bytes), 0x1p63);
    if (units != UNITS_AUTO && fitting_power(magnitude) < (unsigned)units - UNITS_B)
        units = UNITS_AUTO;
    return signed_text(bytes < 0 ? "-" : "+", magnitude, units);
}

ShortText size_rate_text(double bytes_per_second)
{
    double seconds = bytes_per_second >= MIB ? 1 : bytes_per_second * 60 >= MIB ? 60 : 3600;
    ShortText result = size_change_text(bytes_per_second * seconds, UNITS_AUTO);
    size_t length = strlen(result.text);
    snprintf(result.text + length, sizeof result.text - length, "/%s",
             seconds == 1 ? "s" : (seconds == 60 ? "min" : "h"));
    return result;
}

// The power of 1024 that G, Gi, GB or GiB stands for, or -1.
static int unit_power(const char *unit, size_t length)
{
    static const char LETTERS[] = "bkmgtp";
    const char *letter = strchr(LETTERS, tolower((unsigned char)*unit));
    if (!letter || length == 0)
        return -1;
    int power = (int)(letter - LETTERS);
    if (length == 1)
        return power;
    if (power == 0)
        return strncasecmp(unit, "bytes", length) == 0 ? 0 : -1;
    return strncasecmp(unit + 1, "ib", length - 1) == 0 || strncasecmp(unit + 1, "b", length - 1) == 0 ? power
                                                                                                       : -1;
}

const char *size_parse(const char *text, uint64_t *bytes)
{
    static const char SPACE[] = " \t\r\n";
    text += strspn(text, SPACE);
    size_t digits = strspn(text, "0123456789.");
    char *end = NULL;
    double number = strtod(text, &end);
    if (digits == 0 || end != text + digits)
        return "a size is a number and a unit, such as 20G";
    if (*end == ',')
        return "a comma is ambiguous; write 1.5G or 1500M";
    const char *unit = end + strspn(end, SPACE);
    if (!*unit)
        return "a bare number is ambiguous; add a unit, such as 20G or 512M";
    size_t length = strcspn(unit, SPACE);
    int power = unit_power(unit, length);
    if (power < 0 || unit[length + strspn(unit + length, SPACE)])
        return "the unit must be B, K, M, G, T or P, with or without iB";
    number = ceil(ldexp(number, 10 * power));
    if (number >= 0x1p63)
        return "it is too large";
    *bytes = (uint64_t)number;
    return NULL;
}
