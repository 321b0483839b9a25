#include "unit.h"

#include "invariants.h"
#include "seeded.h"

#include "gpumemtop/base/text.h"

#include <string.h>

#define BAD "\uFFFD"

static void only_printable_text_survives_cleaning(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", ""},
        {"caf\u00e9 \u8a13\u7df4 \U0001F600", "caf\u00e9 \u8a13\u7df4 \U0001F600"},
        {"a\tb\r\nc", "a b  c"},
        {"\033[2J\b\x7f", BAD "[2J" BAD BAD},
        {"\xc2\x9b", BAD},
        {"\xff", BAD},
        {"\xc3\033", BAD BAD},
        {"\xe8\xa8", BAD BAD},
        {"\xc0\x9b", BAD BAD},
        {"\xed\xa0\x80", BAD BAD BAD},
        {"\u2028\u200f", BAD BAD}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *clean = text_cleaned(CASES[i][0], strlen(CASES[i][0]));
        assert_string_equal(clean, CASES[i][1]);
        assert_true(is_safe_text(clean, strlen(clean)));
        assert_int_equal(is_safe_text(CASES[i][0], strlen(CASES[i][0])), i < 2);
        free(clean);
    }
    char *arguments = text_cleaned("sh\0-c", 5);
    assert_string_equal(arguments, "sh -c");
    free(arguments);
}

static void cleaning_any_bytes_is_safe_and_idempotent(void **state)
{
    (void)state;
    static const unsigned char EDGES[] = {0,    0x1b, 'a',  0x80, 0x81, 0x9b, 0xa6, 0xae,
                                          0xbf, 0xc2, 0xe0, 0xe2, 0xed, 0xf0, 0xf4, 0xf8};
    Random random = {1};
    for (size_t round = 0; round < 50000; round++) {
        unsigned char bytes[12];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = round % 2 ? RANDOM_ITEM(&random, EDGES) : (unsigned char)random_below(&random, 256);
        check_size((const char *)bytes, round % (sizeof bytes + 1));
    }
}

static void width_is_in_cells(void **state)
{
    (void)state;
    assert_int_equal(text_width("a\u8a13\u7df4"), 5);
    assert_int_equal(text_width("e\u0301" BAD), 2);
}

static void searching_ignores_case_in_any_alphabet(void **state)
{
    (void)state;
    assert_true(text_contains("Train.py", "tRAIN"));
    assert_true(text_contains("un CAF\u00c9 noir", "caf\u00e9"));
    assert_false(text_contains("cafe", "caf\u00e9"));
    assert_false(text_contains(NULL, ""));
}

static void a_number_is_digits_alone_within_its_limit(void **state)
{
    (void)state;
    static const char *const REFUSED[] = {"", " 1", "1 ", "+1", "-1", "0x1", "1.0", "101", "\xb2"};
    uint64_t number = 0;
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        assert_false(text_to_number(REFUSED[i], 100, &number));
    assert_false(text_to_number("18446744073709551616", UINT64_MAX, &number));
    assert_true(text_to_number("0100", 100, &number));
    assert_int_equal(number, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_printable_text_survives_cleaning),
        cmocka_unit_test(cleaning_any_bytes_is_safe_and_idempotent),
        cmocka_unit_test(width_is_in_cells),
        cmocka_unit_test(searching_ignores_case_in_any_alphabet),
        cmocka_unit_test(a_number_is_digits_alone_within_its_limit),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
