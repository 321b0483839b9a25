#include "unit.h"

#include "invariants.h"
#include "seeded.h"

#include "gpumemtop/base/size.h"

#include <inttypes.h>
#include <string.h>

static void expect_size(const char *text, uint64_t expected)
{
    uint64_t bytes = 0;
    const char *problem = size_parse(text, &bytes);
    if (problem || bytes != expected)
        fail_msg("'%s' gave %" PRIu64 ": %s", text, bytes, problem ? problem : "wrong");
}

static void every_spelling_of_a_unit_is_binary(void **state)
{
    (void)state;
    static const char *const ENDINGS[] = {"", "B", "b", "i", "iB", "IB", "iB \n"};
    static const char *const SPACES[] = {"", " ", "\t "};
    Random random = {1};
    for (int round = 0; round < 5000; round++) {
        uint64_t quarters = random_below(&random, 32000);
        uint64_t letter = random_below(&random, 10);
        const char *space = RANDOM_ITEM(&random, SPACES);
        char text[40];
        snprintf(text, sizeof text, "%s%g%s%c%s", space, (double)quarters / 4, space, "KkMmGgTtPp"[letter],
                 RANDOM_ITEM(&random, ENDINGS));
        expect_size(text, quarters * (KIB / 4 << 10 * (letter / 2)));
    }
    expect_size("512 bytes", 512);
    expect_size(".5G", GIB / 2);
    // Up, so that a job said to fit does.
    expect_size("0.1K", 103);
}

static void a_bad_size_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {{"", "a number and a unit"},
                                           {"G", "a number and a unit"},
                                           {"-1G", "a number and a unit"},
                                           {"1e3M", "a number and a unit"},
                                           {"0x10G", "a number and a unit"},
                                           {"1.2.3G", "a number and a unit"},
                                           {"infG", "a number and a unit"},
                                           {"1,5G", "comma"},
                                           {"20", "bare number"},
                                           {"20X", "the unit must"},
                                           {"20GiBs", "the unit must"},
                                           {"2G 3M", "the unit must"},
                                           {"2\xc3\xa9", "the unit must"},
                                           {"8192P", "too large"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        uint64_t bytes = 0;
        const char *problem = size_parse(CASES[i][0], &bytes);
        if (!problem || !strstr(problem, CASES[i][1]))
            fail_msg("'%s': %s", CASES[i][0], problem ? problem : "accepted");
    }
}

static void sizes_are_rounded_to_what_a_person_reads(void **state)
{
    (void)state;
    static const struct {
        uint64_t bytes;
        Units units;
        const char *text;
    } CASES[] = {{0, UNITS_AUTO, "0B"},
                 {999, UNITS_AUTO, "999B"},
                 {1000, UNITS_AUTO, "1.0KiB"},
                 {518 * MIB, UNITS_AUTO, "518MiB"},
                 {1544 * MIB, UNITS_AUTO, "1.5GiB"},
                 {80 * GIB - 1, UNITS_AUTO, "80.0GiB"},
                 {UINT64_MAX, UNITS_AUTO, "16.0EiB"},
                 {UINT64_MAX, UNITS_B, "18446744073709551615B"},
                 {3 * MIB / 2, UNITS_MIB, "2MiB"},
                 {80 * GIB, UNITS_MIB, "81920MiB"},
                 {512 * MIB, UNITS_GIB, "0.5GiB"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(size_text(CASES[i].bytes, CASES[i].units).text, CASES[i].text);
}

static void a_small_change_does_not_print_as_zero(void **state)
{
    (void)state;
    assert_string_equal(size_change_text(-2.0 * MIB, UNITS_GIB).text, "-2.0MiB");
    assert_string_equal(size_change_text(3.0 * GIB, UNITS_MIB).text, "+3072MiB");
    assert_string_equal(size_rate_text(2.0 * MIB).text, "+2.0MiB/s");
    assert_string_equal(size_rate_text(MIB / 2.0).text, "+30MiB/min");
    assert_string_equal(size_rate_text(KIB).text, "+3.5MiB/h");
}

static void a_printed_size_reads_back(void **state)
{
    (void)state;
    Random random = {2};
    for (int round = 0; round < 5000; round++) {
        uint64_t bytes = random_below(&random, UINT64_C(1) << round % 54);
        ShortText exact = size_text(bytes, UNITS_B);
        expect_size(exact.text, bytes);
        check_size(exact.text, strlen(exact.text));
    }
}

static void whole_mebibytes_round_up_like_nvidia_smi(void **state)
{
    (void)state;
    assert_string_equal(size_text(644939776, UNITS_MIB).text, "616MiB");
    assert_string_equal(size_text(518 * MIB, UNITS_MIB).text, "518MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_unit_is_binary),
        cmocka_unit_test(a_bad_size_is_refused_with_its_cause),
        cmocka_unit_test(sizes_are_rounded_to_what_a_person_reads),
        cmocka_unit_test(a_small_change_does_not_print_as_zero),
        cmocka_unit_test(a_printed_size_reads_back),
        cmocka_unit_test(whole_mebibytes_round_up_like_nvidia_smi),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
