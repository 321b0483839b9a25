// Monotonic time in seconds, calendar time in milliseconds since the epoch, and their texts.
#pragma once

#include "gpumemtop/base/size.h"

#include <stdbool.h>
#include <time.h>

double clock_seconds(clockid_t clock);
double clock_now(void);
int64_t clock_calendar_ms(void);
struct timespec clock_timespec(double seconds);

// The first of `previous` + n * `period` that is still to come, so that a pace never drifts or bursts.
double clock_next_tick(double previous, double period);

// Waits until `fd` is readable (true) or the monotonic `deadline` has passed.
bool clock_wait_readable(int fd, double deadline);

// 2026-12-25T11:21:37.120Z
ShortText clock_iso_text(int64_t calendar_ms);
bool clock_iso_parse(const char *text, int64_t *calendar_ms);
// 11:21:37, after the date if asked for, in the local time zone.
ShortText clock_local_text(int64_t calendar_ms, bool with_date);
// 0.5s, 42s, 3m10s, 5h02m, 3d04h
ShortText clock_duration_text(double seconds);

// Seconds, bare or with ms, s, m or h. Returns NULL, or why the text is no usable interval.
const char *clock_parse_interval(const char *text, double minimum, double *seconds);
#define SHORTEST_DELAY_SECONDS 0.01
