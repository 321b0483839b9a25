#include "gpumemtop/base/clock.h"

#include "gpumemtop/base/alloc.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };

// An offset can carry a time past this, to a year that is too long to read back.
#define YEAR_10000_MS INT64_C(253402300800000)

double clock_seconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double clock_now(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

int64_t clock_calendar_ms(void)
{
    return (int64_t)(clock_seconds(CLOCK_REALTIME) * 1000);
}

struct timespec clock_timespec(double seconds)
{
    double whole = 0;
    double fraction = modf(fmin(fmax(seconds, 0), 1e12), &whole);
    return (struct timespec){.tv_sec = (time_t)whole, .tv_nsec = (long)(fraction * 1e9)};
}

double clock_next_tick(double previous, double period)
{
    return previous + period * fmax(1, ceil((clock_now() - previous) / period));
}

bool clock_wait_readable(int fd, double deadline)
{
    struct pollfd waited = {.fd = fd, .events = POLLIN};
    for (;;) {
        struct timespec left = clock_timespec(deadline - clock_now());
        int ready = ppoll(&waited, 1, &left, NULL);
        if (ready >= 0 || errno != EINTR)
            return ready > 0;
    }
}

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
        fraction = fmin(strtod(rest, NULL), 1);
        rest += 1 + strspn(rest + 1, "0123456789");
    }
    rest = strptime(rest, "%z", &parts);
    if (!rest || *rest)
        return false;
    int64_t offset = parts.tm_gmtoff;
    *calendar_ms = (timegm(&parts) - offset) * 1000 + llround(fraction * 1000);
    return *calendar_ms >= 0 && *calendar_ms < YEAR_10000_MS;
}

ShortText clock_local_text(int64_t calendar_ms, bool with_date)
{
    time_t seconds = calendar_ms / 1000;
    struct tm parts = {0};
    localtime_r(&seconds, &parts);
    ShortText result;
    strftime(result.text, sizeof result.text, with_date ? "%Y-%m-%d %H:%M:%S" : "%H:%M:%S", &parts);
    return result;
}

ShortText clock_duration_text(double seconds)
{
    ShortText result;
    int whole = (int)lround(fmin(fmax(seconds, 0), 2e9));
    if (seconds < 10)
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

const char *clock_parse_interval(const char *text, double minimum, double *seconds)
{
    static const struct {
        const char *suffix;
        double seconds;
    } SUFFIXES[] = {{"", 1},       {"s", 1},        {"sec", 1}, {"ms", 0.001},
                    {"m", MINUTE}, {"min", MINUTE}, {"h", HOUR}};
    char *end = NULL;
    double number = strtod(text, &end);
    for (size_t i = 0; end != text && i < COUNT_OF(SUFFIXES); i++) {
        if (strcasecmp(end + strspn(end, " "), SUFFIXES[i].suffix) != 0)
            continue;
        number *= SUFFIXES[i].seconds;
        if (number > DAY)
            return "the longest is one day";
        if (!(number >= minimum))
            return minimum < SHORTEST_DELAY_SECONDS ? "the shortest is 0.001 seconds"
                                                    : "the shortest is 0.01 seconds";
        *seconds = number;
        return NULL;
    }
    return "expected seconds, such as 2 or 0.5";
}
