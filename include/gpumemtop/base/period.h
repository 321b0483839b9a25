// A stretch of calendar time, and the times that people type to choose one.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>

// In calendar milliseconds. Both ends are included.
typedef struct {
    int64_t since_ms, until_ms;
} Period;

#define ALL_TIME ((Period){0, INT64_MAX})
// The empty period.
#define NO_TIME ((Period){INT64_MAX, -1})

static inline bool period_is_empty(Period period)
{
    return period.since_ms > period.until_ms;
}

// The shortest period that has both.
static inline Period period_union(Period a, Period b)
{
    return (Period){MIN(a.since_ms, b.since_ms), MAX(a.until_ms, b.until_ms)};
}

static inline Period period_with(Period period, int64_t time_ms)
{
    return period_union(period, (Period){time_ms, time_ms});
}

static inline bool period_has(Period period, int64_t time_ms)
{
    return period.since_ms <= time_ms && time_ms <= period.until_ms;
}

static inline bool period_overlaps(Period a, Period b)
{
    return a.since_ms <= b.until_ms && b.since_ms <= a.until_ms;
}

// What a clock on the wall shows.
typedef struct {
    int hour, minute, second, ms;
} TimeOfDay;

// A zeroed one is not given.
typedef struct {
    enum { TIME_NOT_GIVEN, TIME_EXACT, TIME_OF_DAY } kind;
    int64_t exact_ms; // for TIME_EXACT
    TimeOfDay of_day; // for TIME_OF_DAY, in the local time zone
} TypedTime;

// Takes 03:00, 3pm, now, today, monday 03:00, 2h, -2h, 2 days ago, 2026-12-22, 2026-12-22T03:00:15.250Z
// and the like, in any letter case. A time is local unless it names a zone. Returns NULL, or a message that
// says what is wrong with the text.
const char *typed_time_parse(const char *text, int64_t now_ms, TypedTime *time);

// A side that is not given is open. A time of day is its latest occurrence within `recorded`, the span of a
// log, or else the occurrence nearest to that span. But as the `until` of a given `since`, it is the first
// occurrence after that. The result may end before it starts: the caller must check.
Period period_between(TypedTime since, TypedTime until, Period recorded);
