// Reads the clocks, and waits on them.
#include "gpumemtop/base/clock.h"

#include <errno.h>
#include <math.h>
#include <poll.h>

static const double NANOSECONDS_PER_SECOND = 1e9;
// Long enough to stand for "for ever", and small enough for a time_t.
static const double LONGEST_TIMESPEC_SECONDS = 1e12;

double clock_seconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / NANOSECONDS_PER_SECOND;
}

double clock_now(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

int64_t clock_calendar_ms(void)
{
    return (int64_t)(clock_seconds(CLOCK_REALTIME) * 1000);
}

struct tm clock_local_date(int64_t calendar_ms)
{
    time_t seconds = calendar_ms / 1000;
    struct tm parts = {0};
    localtime_r(&seconds, &parts);
    return parts;
}

int64_t clock_days_later(int64_t calendar_ms, int days)
{
    // In the hour that repeats when summer time ends, mktime could choose the other one.
    if (days == 0)
        return calendar_ms;
    struct tm parts = clock_local_date(calendar_ms);
    parts.tm_mday += days;
    parts.tm_isdst = -1;
    return (int64_t)mktime(&parts) * 1000 + calendar_ms % 1000;
}

struct timespec clock_timespec(double seconds)
{
    double whole = 0;
    double fraction = modf(fmin(fmax(seconds, 0), LONGEST_TIMESPEC_SECONDS), &whole);
    return (struct timespec){.tv_sec = (time_t)whole, .tv_nsec = (long)(fraction * NANOSECONDS_PER_SECOND)};
}

double clock_next_tick(double previous, double period)
{
    double periods_passed = (clock_now() - previous) / period;
    return previous + period * fmax(1, ceil(periods_passed));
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
