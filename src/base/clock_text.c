// Writes times and durations as text, and parses them.
#include "gpumemtop/base/clock.h"

#include "gpumemtop/base/alloc.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// In seconds.
enum { MINUTE = 60, HOUR = 3600, DAY = 86400, WEEK = 7 * DAY };
enum { SHOW_FRACTION_BELOW_SECONDS = 10, LONGEST_DURATION_SECONDS = 2000000000 };

ShortText clock_iso_text(int64_t calendar_ms)
{
    time_t seconds = calendar_ms / 1000;
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);
    ShortText result;
    size_t length = strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(result.text + length, sizeof result.text - length, ".%03dZ", (int)(calendar_ms % 1000));
    return result;
}

bool clock_iso_parse(const char *text, int64_t *calendar_ms)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!rest)
        return false;
    double fraction = 0;
    if (*rest == '.') {
        // strtod would also take an exponent, as in ".5e9".
        fraction = fmin(strtod(rest, NULL), 1);
        rest++;
        rest += strspn(rest, "0123456789");
    }
    rest = strptime(rest, "%z", &parts);
    if (!rest || *rest != '\0')
        return false;
    int64_t offset_seconds = parts.tm_gmtoff; // timegm resets it
    *calendar_ms = (timegm(&parts) - offset_seconds) * 1000 + llround(fraction * 1000);
    return *calendar_ms >= 0 && *calendar_ms < YEAR_10000_MS;
}

ShortText clock_local_text(int64_t calendar_ms, bool with_date)
{
    struct tm parts = clock_local_date(calendar_ms);
    ShortText result;
    strftime(result.text, sizeof result.text, with_date ? "%Y-%m-%d %H:%M:%S" : "%H:%M:%S", &parts);
    return result;
}

ShortText clock_zone_text(int64_t calendar_ms)
{
    struct tm parts = clock_local_date(calendar_ms);
    ShortText result = {""};
    strftime(result.text, sizeof result.text, "%Z", &parts);
    return result;
}

ShortText clock_duration_text(double seconds)
{
    ShortText result;
    int whole = (int)lround(fmin(fmax(seconds, 0), LONGEST_DURATION_SECONDS));
    if (seconds < SHOW_FRACTION_BELOW_SECONDS)
        snprintf(result.text, sizeof result.text, "%.3gs", round(seconds * 1000) / 1000);
    else if (whole < MINUTE)
        snprintf(result.text, sizeof result.text, "%ds", whole);
    else if (whole < HOUR)
        snprintf(result.text, sizeof result.text, "%dm%02ds", whole / MINUTE, whole % MINUTE);
    else if (whole < DAY)
        snprintf(result.text, sizeof result.text, "%dh%02dm", whole / HOUR, whole % HOUR / MINUTE);
    else
        snprintf(result.text, sizeof result.text, "%dd%02dh", whole / DAY, whole % DAY / HOUR);
    return result;
}

ShortText clock_rough_duration_text(double seconds)
{
    ShortText result;
    int whole = (int)fmin(fmax(seconds, 0), LONGEST_DURATION_SECONDS);
    if (whole < MINUTE)
        snprintf(result.text, sizeof result.text, "%ds", whole);
    else if (whole < 100 * MINUTE)
        snprintf(result.text, sizeof result.text, "%dm", whole / MINUTE);
    else if (whole < 2 * DAY)
        snprintf(result.text, sizeof result.text, "%dh", whole / HOUR);
    else
        snprintf(result.text, sizeof result.text, "%dd", whole / DAY);
    return result;
}

// The length of a unit of time in seconds, or 0 if there is no such unit.
static double unit_seconds(const char *unit, size_t length)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"ms", 0.001},       {"s", 1},       {"sec", 1},      {"secs", 1},      {"second", 1},
                 {"seconds", 1},      {"m", MINUTE},  {"min", MINUTE}, {"mins", MINUTE}, {"minute", MINUTE},
                 {"minutes", MINUTE}, {"h", HOUR},    {"hr", HOUR},    {"hrs", HOUR},    {"hour", HOUR},
                 {"hours", HOUR},     {"d", DAY},     {"day", DAY},    {"days", DAY},    {"w", WEEK},
                 {"week", WEEK},      {"weeks", WEEK}};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (strlen(UNITS[i].name) == length && strncasecmp(unit, UNITS[i].name, length) == 0)
            return UNITS[i].seconds;
    return 0;
}

const char *clock_parse_duration(const char *text, double *seconds)
{
    static const char EXPECTED[] = "expected seconds, such as 0.5, or a time such as 90s or 1h30m";
    double total = 0;
    const char *rest = text;
    do {
        char *end = NULL;
        double number = strtod(rest, &end);
        const char *unit = end + strspn(end, " ");
        size_t length = strcspn(unit, " .0123456789");
        bool is_bare_number = rest == text && !*unit;
        double factor = is_bare_number ? 1 : unit_seconds(unit, length);
        if (end == rest || factor == 0 || isnan(number) || number < 0)
            return EXPECTED;
        total += number * factor;
        rest = unit + length + strspn(unit + length, " ");
    } while (*rest);
    *seconds = total;
    return NULL;
}

const char *clock_parse_interval(const char *text, double minimum, double *seconds)
{
    double interval = 0;
    const char *problem = clock_parse_duration(text, &interval);
    if (problem)
        return problem;
    if (interval > DAY)
        return "the longest interval is one day; expected seconds, or a time such as 90s or 1h30m";
    if (interval < minimum) {
        if (minimum < SHORTEST_DELAY_SECONDS)
            return "the shortest interval is 0.001 seconds";
        return "the shortest interval is 0.01 seconds";
    }
    *seconds = interval;
    return NULL;
}
