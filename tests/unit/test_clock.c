#include "unit.h"

#include "seeded.h"

#include "gpumemtop/base/clock.h"

#include <math.h>
#include <string.h>

static void a_time_is_read_in_any_zone(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t ms;
    } CASES[] = {{"1970-01-01T00:00:00Z", 0},
                 {"2001-09-09T01:46:40.120Z", 1000000000120},
                 {"2001-09-09T07:16:40.5+05:30", 1000000000500},
                 {"2001-09-08T17:46:40.000999-0800", 1000000000001},
                 {"2024-02-29T00:00:00Z", 1709164800000}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        int64_t ms = -1;
        assert_true(clock_iso_parse(CASES[i].text, &ms));
        assert_int_equal(ms, CASES[i].ms);
    }
}

static void what_is_no_time_is_refused(void **state)
{
    (void)state;
    static const char *const TEXTS[] = {"",
                                        "2026-03-01",
                                        "2026-03-01T11:21:37",
                                        "2026-13-01T11:21:37Z",
                                        "2026-03-01T11:21:37Zx",
                                        "2026-03-01T11:21:37.5e3Z",
                                        "1969-12-31T23:59:59Z",
                                        "9999-12-31T23:59:59-1200"};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++)
        if (clock_iso_parse(TEXTS[i], &(int64_t){0}))
            fail_msg("'%s' was accepted", TEXTS[i]);
}

static void a_printed_time_reads_back(void **state)
{
    (void)state;
    assert_string_equal(clock_iso_text(1000000000007).text, "2001-09-09T01:46:40.007Z");
    Random random = {1};
    for (int round = 0; round < 20000; round++) {
        int64_t ms = (int64_t)random_below(&random, 253402300800000);
        int64_t back = -1;
        assert_true(clock_iso_parse(clock_iso_text(ms).text, &back));
        assert_int_equal(back, ms);
    }
}

static void an_interval_is_seconds_unless_it_has_a_unit(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        long ms;
    } CASES[] = {{"2", 2000},      {"0.01", 10},       {"10ms", 10},
                 {".5 s", 500},    {"2MIN", 120000},   {"24h", 86400000},
                 {"1d", 86400000}, {"1h30m", 5400000}, {"1 min 5 s", 65000}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        double seconds = 0;
        assert_null(clock_parse_interval(CASES[i].text, SHORTEST_DELAY_SECONDS, &seconds));
        assert_int_equal(lround(seconds * 1000), CASES[i].ms);
    }
}

static void a_unit_may_be_a_word(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        long seconds;
    } CASES[] = {{"1w 1 week 2 Weeks", 2419200},
                 {"1 day 2 days", 259200},
                 {"1hr 1 hour 2 hours", 14400},
                 {"1 minute 2 minutes 3mins", 360},
                 {"1 second 2 seconds 3secs", 6}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        double seconds = 0;
        assert_null(clock_parse_duration(CASES[i].text, &seconds));
        assert_int_equal(lround(seconds), CASES[i].seconds);
    }
}

static void a_bad_interval_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", "expected seconds"},     {"1,5", "expected seconds"}, {"2w", "expected seconds"},
        {"1h30", "expected seconds"}, {"2d", "longest"},           {"0", "shortest"},
        {"-1", "expected seconds"},   {"9ms", "shortest"},         {"nan", "expected seconds"},
        {"inf", "longest"},           {"25h", "longest"},          {"1w", "longest"},
        {"2y", "expected seconds"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *problem = clock_parse_interval(CASES[i][0], SHORTEST_DELAY_SECONDS, &(double){0});
        if (!problem || !strstr(problem, CASES[i][1]))
            fail_msg("'%s': %s", CASES[i][0], problem ? problem : "accepted");
    }
}

static void a_duration_has_its_two_largest_units(void **state)
{
    (void)state;
    static const struct {
        double seconds;
        const char *text;
    } CASES[] = {{0.25, "0.25s"}, {42.4, "42s"},    {59.6, "1m00s"},
                 {190, "3m10s"},  {18120, "5h02m"}, {273600, "3d04h"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(clock_duration_text(CASES[i].seconds).text, CASES[i].text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_is_read_in_any_zone),
        cmocka_unit_test(what_is_no_time_is_refused),
        cmocka_unit_test(a_printed_time_reads_back),
        cmocka_unit_test(an_interval_is_seconds_unless_it_has_a_unit),
        cmocka_unit_test(a_unit_may_be_a_word),
        cmocka_unit_test(a_bad_interval_is_refused_with_its_cause),
        cmocka_unit_test(a_duration_has_its_two_largest_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
