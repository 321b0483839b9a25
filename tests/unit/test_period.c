// Typed times and the periods between them, in a zone with summer time.
#include "unit.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/period.h"

#include <stdlib.h>
#include <string.h>

// Berlin's rules, which need no zone file. In 2026, summer time lasts from 29 March to 25 October.
static const char BERLIN[] = "CET-1CEST,M3.5.0,M10.5.0/3";
static const char NOW[] = "2026-12-29T10:20:30.400Z";

static void use_zone(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

static int use_berlin(void **state)
{
    (void)state;
    use_zone(BERLIN);
    return 0;
}

static int64_t ms_of(const char *iso)
{
    int64_t ms = 0;
    assert_true(clock_iso_parse(iso, &ms));
    return ms;
}

// NULL is a time that is not given.
static TypedTime typed_at(const char *now, const char *text)
{
    TypedTime time = {0};
    const char *problem = text ? typed_time_parse(text, ms_of(now), &time) : NULL;
    if (problem)
        fail_msg("'%s': %s", text, problem);
    return time;
}

static void assert_time(int64_t ms, const char *expected)
{
    assert_string_equal(clock_iso_text(ms).text, clock_iso_text(ms_of(expected)).text);
}

static void assert_means(const char *now, const char *text, const char *expected)
{
    TypedTime time = typed_at(now, text);
    if (time.kind != TIME_EXACT || time.exact_ms != ms_of(expected))
        fail_msg("'%s' is %s, not %s", text, clock_iso_text(time.exact_ms).text, expected);
}

static Period span(const char *first, const char *last)
{
    return (Period){ms_of(first), ms_of(last)};
}

static Period between(const char *since, const char *until, Period recorded)
{
    return period_between(typed_at(NOW, since), typed_at(NOW, until), recorded);
}

static void a_period_includes_both_ends(void **state)
{
    (void)state;
    Period period = {10, 20};
    assert_true(period_has(period, 10) && period_has(period, 20));
    assert_false(period_has(period, 9) || period_has(period, 21));
    assert_true(period_overlaps(period, (Period){20, 30}) && period_overlaps(period, (Period){0, 10}));
    assert_true(period_overlaps(period, ALL_TIME) && period_overlaps(ALL_TIME, period));
    assert_false(period_overlaps(period, (Period){21, 30}) || period_overlaps(period, (Period){0, 9}));
}

static void a_time_of_day_is_read_on_either_clock(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        TimeOfDay time;
    } CASES[] = {{"03:00", {3, 0, 0, 0}}, {"3:00", {3, 0, 0, 0}},     {"03:00:15", {3, 0, 15, 0}},
                 {"3am", {3, 0, 0, 0}},   {" 3  PM ", {15, 0, 0, 0}}, {"3:30pm", {15, 30, 0, 0}},
                 {"12am", {0, 0, 0, 0}},  {"12pm", {12, 0, 0, 0}},    {"23:59:59.5", {23, 59, 59, 500}},
                 {"Noon", {12, 0, 0, 0}}, {"midnight", {0, 0, 0, 0}}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        TypedTime time = typed_at(NOW, CASES[i].text);
        assert_int_equal(time.kind, TIME_OF_DAY);
        assert_memory_equal(&time.of_day, &CASES[i].time, sizeof time.of_day);
    }
}

static void words_and_durations_count_from_now(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {{"Now", NOW},
                                           {"today", "2026-12-28T23:00:00Z"},
                                           {"YESTERDAY", "2026-12-27T23:00:00Z"},
                                           {"yesterday 03:00", "2026-12-28T02:00:00Z"},
                                           {"today 3pm", "2026-12-29T14:00:00Z"},
                                           {"yesterday noon", "2026-12-28T11:00:00Z"},
                                           {"Monday", "2026-12-27T23:00:00Z"},
                                           {"tuesday 3am", "2026-12-29T02:00:00Z"},
                                           {"wednesday", "2026-12-22T23:00:00Z"},
                                           {"12-22 03:00", "2026-12-22T02:00:00Z"},
                                           {"12-30 03:00", "2025-12-30T02:00:00Z"},
                                           {"2h", "2026-12-29T08:20:30.4Z"},
                                           {"-2h", "2026-12-29T08:20:30.4Z"},
                                           {"2H AGO", "2026-12-29T08:20:30.4Z"},
                                           {"1h30m", "2026-12-29T08:50:30.4Z"},
                                           {"7d", "2026-12-22T10:20:30.4Z"},
                                           {"1w", "2026-12-22T10:20:30.4Z"},
                                           {"2 days ago", "2026-12-27T10:20:30.4Z"},
                                           {"9999w", "1970-01-01T00:00:00Z"},
                                           {"1e999d", "1970-01-01T00:00:00Z"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_means(NOW, CASES[i][0], CASES[i][1]);
}

static void a_date_is_local_unless_it_names_a_zone(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {{"2026-12-22", "2026-12-21T23:00:00Z"},
                                           {"2026-12-22 03:00", "2026-12-22T02:00:00Z"},
                                           {"2026-07-22 03:00", "2026-07-22T01:00:00Z"},
                                           {"2026-12-22 3pm", "2026-12-22T14:00:00Z"},
                                           {"2026-12-22t03:00:15", "2026-12-22T02:00:15Z"},
                                           {"2026-12-22 03:00:15.250", "2026-12-22T02:00:15.25Z"},
                                           {"2026-12-22T03:00:15.250999Z", "2026-12-22T03:00:15.25Z"},
                                           {"2026-12-22 03:00 utc", "2026-12-22T03:00:00Z"},
                                           {"2026-12-22 UTC", "2026-12-22T00:00:00Z"},
                                           {"2026-12-22Z", "2026-12-22T00:00:00Z"},
                                           {"2026-12-22T03:00+05:30", "2026-12-21T21:30:00Z"},
                                           {"2026-12-22 03:00:15 -0800", "2026-12-22T11:00:15Z"},
                                           {"2026-12-22 03:00+02", "2026-12-22T01:00:00Z"},
                                           {"20261222T030015Z", "2026-12-22T03:00:15Z"},
                                           {"20261222T030015", "2026-12-22T02:00:15Z"},
                                           {"2028-02-29", "2028-02-28T23:00:00Z"},
                                           {"1970-01-01", "1970-01-01T00:00:00Z"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_means(NOW, CASES[i][0], CASES[i][1]);
}

static void assert_refused(const char *text, const char *cause)
{
    TypedTime time = {0};
    const char *problem = typed_time_parse(text, ms_of(NOW), &time);
    if (!problem || !strstr(problem, cause))
        fail_msg("'%s': %s", text, problem ? problem : "accepted");
    assert_int_equal(time.kind, TIME_NOT_GIVEN);
}

static void what_is_no_time_is_refused_with_examples(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {
        "",           " ",       "-",      "ago",     "+2h",         "inf",           "2y",
        "1h30",       "3:0",     "003:00", "03:00:",  "03:001",      "3pmx",          "nowish",
        "todays",     "today 3", "12-22",  "2026-12", "2026-12-22T", "2026-12-22 03", "2026-12-2203:00",
        "22.12.2026", "\xff"};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++)
        assert_refused(TEXTS[i], "expected a time such as");
    char long_text[1000] = "";
    memset(long_text, '1', sizeof long_text - 1);
    assert_refused(long_text, "expected a time such as");
}

static void a_wrong_time_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {{"3", "needs a unit"},
                                           {"-1.5 ago", "needs a unit"},
                                           {"25:00", "no such time"},
                                           {"03:60", "no such time"},
                                           {"03:00:60", "no such time"},
                                           {"13pm", "no such time"},
                                           {"0am", "no such time"},
                                           {"today 24:00", "no such time"},
                                           {"2026-12-22 25:00Z", "no such time"},
                                           {"2026-02-30", "no such date"},
                                           {"2026-02-29T03:00Z", "no such date"},
                                           {"22-12 03:00", "no such date"},
                                           {"2026-13-01", "no such date"},
                                           {"2026-12-00", "no such date"},
                                           {"1969-12-31", "1970 to 9999"},
                                           {"9999-12-31 23:00-12:00", "1970 to 9999"},
                                           {"2026-12-22 03:00 CET", "time zone such as"},
                                           {"2026-12-22 03:00+25:00", "time zone such as"},
                                           {"2026-12-22 03:00+01:", "time zone such as"},
                                           {"03:00Z", "needs a full date"},
                                           {"yesterday 3pm +01:00", "needs a full date"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_refused(CASES[i][0], CASES[i][1]);
}

static void a_day_may_have_23_or_25_hours(void **state)
{
    (void)state;
    assert_means("2026-03-29T22:30:00Z", "yesterday", "2026-03-28T23:00:00Z");
    assert_means("2026-03-29T12:00:00Z", "today", "2026-03-28T23:00:00Z");
    assert_means("2026-10-25T22:30:00Z", "yesterday 12:00", "2026-10-24T10:00:00Z");
    assert_time(clock_days_later(ms_of("2026-03-28T11:00:00.25Z"), 1), "2026-03-29T10:00:00.25Z");
    assert_time(clock_days_later(ms_of("2026-10-26T11:00:00Z"), -2), "2026-10-24T10:00:00Z");
    assert_time(clock_days_later(ms_of("2026-10-25T00:30:00Z"), 0), "2026-10-25T00:30:00Z");
    assert_time(clock_days_later(ms_of("2026-10-25T01:30:00Z"), 0), "2026-10-25T01:30:00Z");
}

static void a_side_that_is_not_given_is_open(void **state)
{
    (void)state;
    Period log = span("2026-12-20T12:00:00Z", "2026-12-22T12:00:00Z");
    assert_int_equal(between(NULL, "now", log).since_ms, 0);
    assert_time(between(NULL, "now", log).until_ms, NOW);
    assert_time(between("now", NULL, log).since_ms, NOW);
    assert_int_equal(between("now", NULL, log).until_ms, INT64_MAX);
}

static void a_time_of_day_is_its_latest_occurrence_in_the_log(void **state)
{
    (void)state;
    Period log = span("2026-12-20T12:00:00Z", "2026-12-22T12:00:00Z");
    assert_time(between("03:00", NULL, log).since_ms, "2026-12-22T02:00:00Z");
    assert_time(between("13:00", NULL, log).since_ms, "2026-12-22T12:00:00Z");
    assert_time(between("13:00:00.001", NULL, log).since_ms, "2026-12-21T12:00:00.001Z");
    assert_time(between(NULL, "3pm", log).until_ms, "2026-12-21T14:00:00Z");
    assert_true(between("03:00", NULL, ALL_TIME).since_ms > ms_of(NOW));
}

static void a_time_of_day_outside_the_log_is_the_nearest(void **state)
{
    (void)state;
    Period log = span("2026-12-21T21:00:00Z", "2026-12-21T22:00:00Z");
    assert_time(between("20:00", NULL, log).since_ms, "2026-12-21T19:00:00Z");
    assert_time(between("01:00", NULL, log).since_ms, "2026-12-22T00:00:00Z");
    assert_time(between("00:30", NULL, (Period){0, 0}).since_ms, "1970-01-01T23:30:00Z");
}

static void an_end_that_is_a_time_of_day_follows_the_start(void **state)
{
    (void)state;
    Period log = span("2026-12-10T12:00:00Z", "2026-12-22T02:30:00Z");
    assert_time(between("03:00", "04:00", log).until_ms, "2026-12-22T03:00:00Z");
    assert_time(between("23:00", "01:00", log).until_ms, "2026-12-22T00:00:00Z");
    assert_time(between("03:00", "03:00", log).until_ms, "2026-12-23T02:00:00Z");
    assert_time(between("2026-12-12 22:00", "6am", log).until_ms, "2026-12-13T05:00:00Z");
}

static void a_time_of_day_follows_the_changes_of_summer_time(void **state)
{
    (void)state;
    // On 25 October, the clock shows 02:30 twice.
    const char *start = "2026-10-24T12:00:00Z";
    assert_time(between("02:30", NULL, span(start, "2026-10-25T01:00:00Z")).since_ms, "2026-10-25T00:30:00Z");
    assert_time(between("02:30", NULL, span(start, "2026-10-25T09:00:00Z")).since_ms, "2026-10-25T01:30:00Z");
    assert_time(between("2026-10-25 01:00", "02:30", ALL_TIME).until_ms, "2026-10-25T00:30:00Z");
    // On 29 March it never does, which must not shift the days around it.
    Period spring = span("2026-03-20T00:00:00Z", "2026-03-29T00:00:00Z");
    assert_time(between("02:30", NULL, spring).since_ms, "2026-03-28T01:30:00Z");
    assert_time(between("2026-03-29 12:00", "02:30", spring).until_ms, "2026-03-30T00:30:00Z");
}

static void a_zone_without_summer_time_has_each_time_once_a_day(void **state)
{
    (void)state;
    use_zone("UTC0");
    Period log = span("2026-07-01T00:00:00Z", "2026-07-03T02:30:00Z");
    assert_time(between("03:00", NULL, log).since_ms, "2026-07-02T03:00:00Z");
}

#define BERLIN_TEST(name) cmocka_unit_test_setup(name, use_berlin)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BERLIN_TEST(a_period_includes_both_ends),
        BERLIN_TEST(a_time_of_day_is_read_on_either_clock),
        BERLIN_TEST(words_and_durations_count_from_now),
        BERLIN_TEST(a_date_is_local_unless_it_names_a_zone),
        BERLIN_TEST(what_is_no_time_is_refused_with_examples),
        BERLIN_TEST(a_wrong_time_is_refused_with_its_cause),
        BERLIN_TEST(a_day_may_have_23_or_25_hours),
        BERLIN_TEST(a_side_that_is_not_given_is_open),
        BERLIN_TEST(a_time_of_day_is_its_latest_occurrence_in_the_log),
        BERLIN_TEST(a_time_of_day_outside_the_log_is_the_nearest),
        BERLIN_TEST(an_end_that_is_a_time_of_day_follows_the_start),
        BERLIN_TEST(a_time_of_day_follows_the_changes_of_summer_time),
        BERLIN_TEST(a_zone_without_summer_time_has_each_time_once_a_day),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
