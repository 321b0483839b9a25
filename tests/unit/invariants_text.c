#include "invariants.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/model/command.h"

#include <math.h>
#include <string.h>

bool is_safe_text(const char *bytes, size_t length)
{
    static const uint32_t SMALLEST[] = {0x20, 0xa0, 0x800, 0x10000};
    for (size_t at = 0; at < length;) {
        uint32_t c = (unsigned char)bytes[at++];
        size_t trailing = (size_t)(c >= 0xc0) + (c >= 0xe0) + (c >= 0xf0);
        if ((c >= 0x7f && c < 0xc0) || c >= 0xf8 || trailing > length - at)
            return false;
        c &= trailing ? 0x3fU >> trailing : 0x7f;
        for (size_t i = 0; i < trailing; i++, at++) {
            if ((bytes[at] & 0xc0) != 0x80)
                return false;
            c = c << 6 | (uint32_t)(bytes[at] & 0x3f);
        }
        if (c < SMALLEST[trailing] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff) ||
            (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069))
            return false;
    }
    return true;
}

static void check_shortening(const char *command)
{
    const char *end = command + strlen(command);
    CommandParts parts = command_parts(command);
    REQUIRE(parts.program.start >= command && parts.program.start <= parts.script.start);
    REQUIRE(parts.script.start + parts.script.length == parts.rest && parts.rest <= end);

    Buffer whole = {0};
    Buffer start = {0};
    command_shorten(command, true, SIZE_MAX, &whole);
    command_shorten(command, true, strlen(command) / 2, &start);
    REQUIRE(is_safe_text(buffer_text(&whole), whole.length));
    REQUIRE(memmem(buffer_text(&whole), whole.length, parts.script.start, parts.script.length));
    REQUIRE(text_starts_with(buffer_text(&whole), buffer_text(&start)));
    buffer_free(&whole);
    buffer_free(&start);
}

static void check_cleaning(const char *bytes, size_t length)
{
    char *clean = text_cleaned(bytes, length);
    size_t clean_length = strlen(clean);
    REQUIRE(is_safe_text(clean, clean_length));
    REQUIRE(clean_length <= 3 * length && (clean_length > 0) == (length > 0));
    char *again = text_cleaned(clean, clean_length);
    REQUIRE(strcmp(again, clean) == 0);
    REQUIRE(text_width(clean) >= 0 && (size_t)text_width(clean) <= clean_length);
    REQUIRE(text_contains(clean, clean));
    check_shortening(clean);
    free(again);
    free(clean);
}

static void check_printed_size(uint64_t bytes)
{
    for (Units units = 0; units < UNITS_COUNT; units++) {
        uint64_t back = 0;
        // EiB is printed, but is no unit to type.
        if (size_parse(size_text(bytes, units).text, &back)) {
            REQUIRE(bytes >= UINT64_C(1000) << 50);
            continue;
        }
        double half_step =
            units == UNITS_AUTO ? 0.055 * (double)bytes : ldexp(0.5, 10 * (int)(units - UNITS_B));
        // Whole MiB are rounded up, and the rest to the nearest.
        double middle = (double)bytes + (units == UNITS_MIB ? half_step : 0);
        REQUIRE(fabs((double)back - middle) <= half_step + (double)bytes * 1e-15);
    }
}

void check_size(const char *bytes, size_t length)
{
    check_cleaning(bytes, length);
    char *text = alloc_checked(strndup(bytes, length));
    uint64_t size = UINT64_MAX;
    if (size_parse(text, &size)) {
        REQUIRE(size == UINT64_MAX);
    } else {
        REQUIRE(size <= INT64_MAX);
        check_printed_size(size);
    }
    double seconds = NAN;
    if (clock_parse_interval(text, SHORTEST_DELAY_SECONDS, &seconds))
        REQUIRE(isnan(seconds));
    else
        REQUIRE(seconds >= SHORTEST_DELAY_SECONDS && seconds <= 86400);
    int64_t time_ms = 0;
    int64_t back_ms = 0;
    if (clock_iso_parse(text, &time_ms))
        REQUIRE(clock_iso_parse(clock_iso_text(time_ms).text, &back_ms) && back_ms == time_ms);
    free(text);
}
