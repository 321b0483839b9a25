// Parses a time as people type it. A function named take_* moves `rest` past what it has read.
#include "gpumemtop/base/period.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char EXPECTED[] =
    "expected a time such as 03:00, 3pm, 2h, 'yesterday 03:00' or '2026-12-22 03:00'";
static const char NO_UNIT[] = "a number needs a unit, as in 30m, 2h or 7d; a time of day is 03:00 or 3am";
static const char NO_SUCH_TIME[] = "there is no such time of day; expected one such as 23:59 or 11:59pm";
static const char NO_SUCH_DATE[] = "there is no such date; expected year, month and day, as in 2026-12-22";
static const char OUT_OF_RANGE[] = "expected a time in the years 1970 to 9999";
static const char NO_SUCH_ZONE[] = "expected a time zone such as Z, UTC, +01:00 or -0800";
static const char ZONE_NEEDS_DATE[] = "a time zone needs a full date, as in '2026-12-22 03:00 UTC'";

static const char DIGITS[] = "0123456789";
enum { LONGEST_TEXT = 100, TM_FIRST_YEAR = 1900, EPOCH_YEAR = 1970, NOON = 12, DAYS_IN_WEEK = 7 };

static bool take(const char **rest, const char *word)
{
    if (!text_starts_with(*rest, word))
        return false;
    *rest += strlen(word);
    return true;
}

static bool take_number(const char **rest, size_t fewest_digits, size_t most_digits, int *number)
{
    size_t length = strspn(*rest, DIGITS);
    if (length < fewest_digits)
        return false;
    *number = 0;
    for (size_t i = 0; i < length && i < most_digits; i++) {
        *number = *number * 10 + (**rest - '0');
        (*rest)++;
    }
    return true;
}

// The digits after a decimal point. Those past the third are dropped.
static int take_milliseconds(const char **rest)
{
    int ms = 0;
    for (int worth = 100; isdigit((unsigned char)**rest); worth /= 10) {
        ms += worth * (**rest - '0');
        (*rest)++;
    }
    return ms;
}

// What follows the hour and its colon: 00, 00:15 or 00:15.250
static bool take_minute_and_second(const char **rest, TimeOfDay *time)
{
    if (!take_number(rest, 2, 2, &time->minute))
        return false;
    if (!take(rest, ":"))
        return true;
    if (!take_number(rest, 2, 2, &time->second))
        return false;
    if (take(rest, "."))
        time->ms = take_milliseconds(rest);
    return true;
}

static const char *take_time_of_day(const char **rest, TimeOfDay *time)
{
    bool is_noon = take(rest, "noon");
    if (is_noon || take(rest, "midnight")) {
        time->hour = is_noon ? NOON : 0;
        return NULL;
    }
    if (!take_number(rest, 1, 2, &time->hour))
        return EXPECTED;
    bool has_minute = take(rest, ":");
    if (has_minute && !take_minute_and_second(rest, time))
        return EXPECTED;
    take(rest, " ");
    bool is_pm = take(rest, "pm");
    if (is_pm || take(rest, "am")) {
        if (time->hour < 1 || time->hour > NOON)
            return NO_SUCH_TIME;
        time->hour = time->hour % NOON + (is_pm ? NOON : 0);
    } else if (!has_minute) {
        return EXPECTED;
    }
    take(rest, " ");
    return time->hour < 24 && time->minute < 60 && time->second < 60 ? NULL : NO_SUCH_TIME;
}

static const char *take_date(const char **rest, struct tm *date)
{
    int year = 0;
    int month = 0;
    int day = 0;
    if (!take_number(rest, 4, 4, &year) || !take(rest, "-") || !take_number(rest, 1, 2, &month) ||
        !take(rest, "-") || !take_number(rest, 1, 2, &day) || isdigit((unsigned char)**rest))
        return EXPECTED;
    if (year < EPOCH_YEAR)
        return OUT_OF_RANGE;
    *date = (struct tm){.tm_year = year - TM_FIRST_YEAR, .tm_mon = month - 1, .tm_mday = day};
    timegm(date); // turns 30 February into a day of March
    return date->tm_mon == month - 1 && date->tm_mday == day ? NULL : NO_SUCH_DATE;
}

// The zone as +0100, or an empty text if it is none that we know.
static ShortText zone_offset(const char *zone)
{
    if (text_equal(zone, "z") || text_equal(zone, "utc"))
        return (ShortText){"+0000"};
    ShortText offset = {""};
    const char *rest = zone;
    int hours = 0;
    int minutes = 0;
    if (!(take(&rest, "+") || take(&rest, "-")) || !take_number(&rest, 2, 2, &hours))
        return offset;
    if ((take(&rest, ":") || *rest) && !take_number(&rest, 2, 2, &minutes))
        return offset;
    if (!*rest && hours < 24 && minutes < 60)
        snprintf(offset.text, sizeof offset.text, "%c%02d%02d", *zone, hours, minutes);
    return offset;
}

// A time without a full date must end here.
static const char *check_end(const char *rest)
{
    if (!*rest)
        return NULL;
    return *zone_offset(rest).text ? ZONE_NEEDS_DATE : EXPECTED;
}

static TypedTime exactly(int64_t calendar_ms)
{
    return (TypedTime){.kind = TIME_EXACT, .exact_ms = calendar_ms > 0 ? calendar_ms : 0};
}

static TypedTime local_time(struct tm date, TimeOfDay time)
{
    date.tm_hour = time.hour;
    date.tm_min = time.minute;
    date.tm_sec = time.second;
    date.tm_isdst = -1;
    return exactly((int64_t)mktime(&date) * 1000 + time.ms);
}

static const char *parse_time_in_zone(struct tm date, TimeOfDay of_day, const char *zone, TypedTime *time)
{
    ShortText offset = zone_offset(zone);
    if (!*offset.text)
        return NO_SUCH_ZONE;
    Buffer iso = {0};
    buffer_printf(&iso, "%d-%02d-%02dT%02d:%02d:%02d.%03d%s", date.tm_year + TM_FIRST_YEAR, date.tm_mon + 1,
                  date.tm_mday, of_day.hour, of_day.minute, of_day.second, of_day.ms, offset.text);
    int64_t calendar_ms = 0;
    bool is_in_range = clock_iso_parse(buffer_text(&iso), &calendar_ms);
    buffer_free(&iso);
    if (!is_in_range)
        return OUT_OF_RANGE;
    *time = exactly(calendar_ms);
    return NULL;
}

static const char *parse_dated_time(const char *rest, TypedTime *time)
{
    struct tm date = {0};
    const char *problem = take_date(&rest, &date);
    if (problem)
        return problem;
    TimeOfDay of_day = {0};
    take(&rest, " ");
    if (take(&rest, "t") || isdigit((unsigned char)*rest))
        problem = take_time_of_day(&rest, &of_day);
    if (problem)
        return problem;
    if (*rest)
        return parse_time_in_zone(date, of_day, rest, time);
    *time = local_time(date, of_day);
    return NULL;
}

// A report prints "12-22 03:00". That is the latest such time.
static const char *parse_time_without_year(const char *text, int64_t now_ms, TypedTime *time)
{
    int this_year = clock_local_date(now_ms).tm_year + TM_FIRST_YEAR;
    const char *problem = NULL;
    for (int year = this_year; year >= this_year - 1; year--) {
        char dated[LONGEST_TEXT + sizeof "-2147483648-"];
        snprintf(dated, sizeof dated, "%d-%s", year, text);
        problem = parse_dated_time(dated, time);
        if (!problem && time->exact_ms <= now_ms)
            break;
    }
    return problem;
}

// ISO 8601 without its separators, as in the names that --keep gives: 20261222T030000Z
static const char *parse_compact_time(const char *text, TypedTime *time)
{
    char dated[LONGEST_TEXT + sizeof "--::"];
    snprintf(dated, sizeof dated, "%.4s-%.2s-%.5s:%.2s:%s", text, text + 4, text + 6, text + 11, text + 13);
    return parse_dated_time(dated, time);
}

// A weekday is the latest one, which may be today.
static bool take_day(const char **rest, int64_t now_ms, int *days_ago)
{
    static const char *const WEEKDAYS[DAYS_IN_WEEK] = {"sunday",   "monday", "tuesday", "wednesday",
                                                       "thursday", "friday", "saturday"};
    for (int weekday = 0; weekday < DAYS_IN_WEEK; weekday++) {
        if (take(rest, WEEKDAYS[weekday])) {
            *days_ago = (clock_local_date(now_ms).tm_wday - weekday + DAYS_IN_WEEK) % DAYS_IN_WEEK;
            return true;
        }
    }
    *days_ago = take(rest, "yesterday") ? 1 : 0;
    return *days_ago > 0 || take(rest, "today");
}

// What follows the name of a day. `day_ms` is any moment of that day.
static const char *parse_time_on_day(const char *rest, int64_t day_ms, TypedTime *time)
{
    TimeOfDay of_day = {0};
    take(&rest, " ");
    const char *problem = *rest && !*zone_offset(rest).text ? take_time_of_day(&rest, &of_day) : NULL;
    if (!problem)
        problem = check_end(rest);
    if (problem)
        return problem;
    *time = local_time(clock_local_date(day_ms), of_day);
    return NULL;
}

static const char *parse_time_of_day(const char *rest, TypedTime *time)
{
    TimeOfDay of_day = {0};
    const char *problem = take_time_of_day(&rest, &of_day);
    if (!problem)
        problem = check_end(rest);
    if (!problem)
        *time = (TypedTime){.kind = TIME_OF_DAY, .of_day = of_day};
    return problem;
}

// Cuts the word "ago" off `text`.
static const char *parse_time_ago(char *text, int64_t now_ms, TypedTime *time)
{
    if (text_ends_with(text, " ago"))
        text[strlen(text) - strlen(" ago")] = '\0';
    const char *duration = text;
    take(&duration, "-");
    double seconds = 0;
    // strtod would also take a plus sign, which suggests the future, and "inf".
    bool starts_with_number = isdigit((unsigned char)*duration) || *duration == '.';
    if (!starts_with_number || clock_parse_duration(duration, &seconds))
        return EXPECTED;
    char *unit = NULL;
    strtod(duration, &unit);
    if (!*unit)
        return NO_UNIT;
    *time = exactly(now_ms - llround(fmin(seconds * 1000, (double)now_ms)));
    return NULL;
}

// Lower case, with one space between words and none at the ends. `tidy` needs as much room as `text`.
static void tidy_up(const char *text, char *tidy)
{
    size_t length = 0;
    for (const char *next = text; *next; next++) {
        if (isspace((unsigned char)*next))
            continue;
        if (length > 0 && isspace((unsigned char)next[-1]))
            tidy[length++] = ' ';
        // Not tolower: in a Turkish locale, it does not turn I into i.
        tidy[length++] = (char)(*next >= 'A' && *next <= 'Z' ? *next - 'A' + 'a' : *next);
    }
    tidy[length] = '\0';
}

const char *typed_time_parse(const char *text, int64_t now_ms, TypedTime *time)
{
    if (strlen(text) > LONGEST_TEXT)
        return EXPECTED;
    char tidy[LONGEST_TEXT + 1] = "";
    tidy_up(text, tidy);
    if (text_equal(tidy, "now")) {
        *time = exactly(now_ms);
        return NULL;
    }
    const char *rest = tidy;
    int days_ago = 0;
    if (take_day(&rest, now_ms, &days_ago))
        return parse_time_on_day(rest, clock_days_later(now_ms, -days_ago), time);
    if (fnmatch("[0-9][0-9]-[0-9][0-9] *", tidy, 0) == 0)
        return parse_time_without_year(tidy, now_ms, time);
    if (fnmatch("????????t[0-9][0-9][0-9][0-9][0-9][0-9]*", tidy, 0) == 0)
        return parse_compact_time(tidy, time);
    size_t digits = strspn(tidy, DIGITS);
    if (digits > 0 && tidy[digits] == '-')
        return parse_dated_time(tidy, time);
    bool is_word = text_equal(tidy, "noon") || text_equal(tidy, "midnight");
    if (is_word || strchr(tidy, ':') || strstr(tidy, "am") || strstr(tidy, "pm"))
        return parse_time_of_day(tidy, time);
    return parse_time_ago(tidy, now_ms, time);
}
