// Monotonic time in seconds, calendar time in milliseconds since the epoch, and their texts.
#pragma once

#include "gpumemtop/base/size.h"

#include <stdbool.h>
#include <time.h>

// Our calendar times end before this. A later one has a year of five digits, which we could write but not
// parse again.
#define YEAR_10000_MS INT64_C(253402300800000)

// 0 if that clock can't be read.
double clock_seconds(clockid_t clock);
// The monotonic time.
double clock_now(void);
int64_t clock_calendar_ms(void);
struct tm clock_local_date(int64_t calendar_ms);
// The same local time of day, on a later or an earlier day. A day does not always have 24 hours.
int64_t clock_days_later(int64_t calendar_ms, int days);
struct timespec clock_timespec(double seconds);

// The next tick, a whole number of periods after `previous`, so that the ticks never drift. Ticks that have
// been missed are skipped, not made up for in a burst.
double clock_next_tick(double previous, double period);

// Waits until `fd` is readable (true) or the monotonic `deadline` has passed.
bool clock_wait_readable(int fd, double deadline);

// 2026-12-25T11:21:37.120Z
ShortText clock_iso_text(int64_t calendar_ms);
bool clock_iso_parse(const char *text, int64_t *calendar_ms);
// 11:21:37, after the date if asked for, in the local time zone.
ShortText clock_local_text(int64_t calendar_ms, bool with_date);
// The local time zone at that time, such as CET.
ShortText clock_zone_text(int64_t calendar_ms);
// 0.5s, 42s, 3m10s, 5h02m, 3d04h
ShortText clock_duration_text(double seconds);

// In one unit, rounded down: 42s, 3m, 47h, 3d
ShortText clock_rough_duration_text(double seconds);
// Parses a number of seconds, or numbers with the units ms, s, m, h, d and w or their words, as in 1h30m or
// "2 days". Returns NULL, or a message that says what is wrong with the text.
const char *clock_parse_duration(const char *text, double *seconds);
// The same, from `minimum` to one day. `minimum` is SHORTEST_DELAY_SECONDS or 0.001.
const char *clock_parse_interval(const char *text, double minimum, double *seconds);
#define SHORTEST_DELAY_SECONDS 0.01
