// Decides which day a time of day means.
#include "gpumemtop/base/period.h"

#include "gpumemtop/base/clock.h"

// A zone can skip a whole day, as Samoa's did.
enum { MOST_DAYS_AWAY = 2 };

// The occurrences of a time of day on both sides of a moment.
typedef struct {
    int64_t at_or_before_ms, after_ms;
} Neighbours;

static void keep_if_nearer(Neighbours *neighbours, int64_t moment_ms, int64_t found_ms)
{
    if (found_ms <= moment_ms && found_ms > neighbours->at_or_before_ms)
        neighbours->at_or_before_ms = found_ms;
    if (found_ms > moment_ms && found_ms < neighbours->after_ms)
        neighbours->after_ms = found_ms;
}

static Neighbours neighbours_of(int64_t moment_ms, TimeOfDay time)
{
    struct tm date = clock_local_date(moment_ms);
    Neighbours neighbours = {INT64_MIN, INT64_MAX};
    for (int days = -MOST_DAYS_AWAY; days <= MOST_DAYS_AWAY; days++) {
        // With -1, mktime decides whether it is summer time. But when summer time ends, the clock shows the
        // same time twice, so both answers are tried too.
        for (int is_summer = -1; is_summer <= 1; is_summer++) {
            struct tm parts = {.tm_year = date.tm_year,
                               .tm_mon = date.tm_mon,
                               .tm_mday = date.tm_mday + days,
                               .tm_hour = time.hour,
                               .tm_min = time.minute,
                               .tm_sec = time.second,
                               .tm_isdst = is_summer};
            time_t found = mktime(&parts);
            bool is_on_clock = found != -1 && parts.tm_hour == time.hour && parts.tm_min == time.minute;
            if (is_summer == -1 || is_on_clock)
                keep_if_nearer(&neighbours, moment_ms, (int64_t)found * 1000 + time.ms);
        }
    }
    return neighbours;
}

static int64_t place_by_span(TimeOfDay time, Period span)
{
    // An open end has no date.
    int64_t end_ms = span.until_ms < YEAR_10000_MS ? span.until_ms : YEAR_10000_MS;
    Neighbours neighbours = neighbours_of(end_ms, time);
    if (neighbours.at_or_before_ms >= span.since_ms)
        return neighbours.at_or_before_ms;
    bool is_earlier_one_nearer = span.since_ms - neighbours.at_or_before_ms <= neighbours.after_ms - end_ms;
    return is_earlier_one_nearer && neighbours.at_or_before_ms >= 0 ? neighbours.at_or_before_ms
                                                                    : neighbours.after_ms;
}

static int64_t place(TypedTime time, Period recorded)
{
    return time.kind == TIME_EXACT ? time.exact_ms : place_by_span(time.of_day, recorded);
}

Period period_between(TypedTime since, TypedTime until, Period recorded)
{
    Period period = ALL_TIME;
    if (since.kind != TIME_NOT_GIVEN)
        period.since_ms = place(since, recorded);
    if (since.kind != TIME_NOT_GIVEN && until.kind == TIME_OF_DAY)
        period.until_ms = neighbours_of(period.since_ms, until.of_day).after_ms;
    else if (until.kind != TIME_NOT_GIVEN)
        period.until_ms = place(until, recorded);
    return period;
}
