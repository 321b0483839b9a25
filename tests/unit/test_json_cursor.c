#include "unit.h"

#include "seeded.h"

#include "gpumemtop/log/json_cursor.h"

#include <string.h>

static CursorProblem problem_of(const char *text)
{
    JsonCursor cursor = json_cursor_start(text, strlen(text));
    json_cursor_skip_rest(&cursor, json_cursor_value(&cursor).type);
    return json_cursor_finish(&cursor);
}

static void each_problem_is_told_apart(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        CursorProblem problem;
    } CASES[] = {
        {" {\"a\" : [ true,false,null,-0.5E+3,\"\\\\\",{} ] }\r\n", CURSOR_FINE},
        {"", CURSOR_CUT_OFF},
        {"[", CURSOR_CUT_OFF},
        {"{\"a\":{}", CURSOR_CUT_OFF},
        {"{\"a\":\"}\\", CURSOR_CUT_OFF},
        {"{}{}", CURSOR_TEXT_AFTER_END},
        {"1", CURSOR_INVALID},
        {"[1,]", CURSOR_INVALID},
        {"[,1]", CURSOR_INVALID},
        {"[[]1]", CURSOR_INVALID},
        {"[1}", CURSOR_INVALID},
        {"{\"a\"}", CURSOR_INVALID},
        {"{1:1}", CURSOR_INVALID},
        {"[nul]", CURSOR_INVALID},
        {"[1e999]", CURSOR_INVALID},
        {"[9223372036854775808]", CURSOR_INVALID},
        {"[\"\t\"]", CURSOR_INVALID},
        {"[\"\xff\"]", CURSOR_INVALID},
        {"[\"\\ud800\"]", CURSOR_INVALID},
        {"{\"\\u0000\":1}", CURSOR_INVALID},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        if (problem_of(CASES[i].text) != CASES[i].problem)
            fail_msg("%s: %d", CASES[i].text, problem_of(CASES[i].text));
}

static void expect_number_as_jansson(const Buffer *array)
{
    json_t *tree = json_loads(array->bytes, 0, NULL);
    const json_t *expected = json_array_get(tree, 0);
    assert_int_equal(problem_of(array->bytes) == CURSOR_FINE, expected != NULL);
    JsonCursor cursor = json_cursor_start(array->bytes, array->length);
    json_cursor_value(&cursor);
    json_cursor_next_item(&cursor);
    CursorValue value = json_cursor_value(&cursor);
    json_cursor_finish(&cursor);
    if (expected && (value.type != json_typeof(expected) || value.number != json_number_value(expected) ||
                     value.integer != json_integer_value(expected)))
        fail_msg("%s: %.17g", array->bytes, value.number);
    json_decref(tree);
}

static void numbers_are_exactly_what_jansson_reads(void **state)
{
    (void)state;
    static const char BYTES[] = "012345678901234567890123456789...-e";
    Random random = {1};
    for (int round = 0; round < 50000; round++) {
        Buffer array = {0};
        buffer_add(&array, "[");
        for (size_t left = 1 + random_below(&random, 22); left > 0; left--)
            buffer_append(&array, &BYTES[random_below(&random, strlen(BYTES))], 1);
        buffer_add(&array, "]");
        expect_number_as_jansson(&array);
        buffer_free(&array);
    }
}

static CursorProblem problem_of_nesting(size_t depth)
{
    Buffer text = {0};
    buffer_repeat(&text, '[', depth);
    buffer_repeat(&text, ']', depth);
    CursorProblem problem = problem_of(text.bytes);
    buffer_free(&text);
    return problem;
}

// Of an array with this many items.
static CursorProblem problem_of_items(const char *item, size_t count)
{
    Buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_add(&text, i == 0 ? "[" : ",");
        buffer_add(&text, item);
    }
    buffer_add(&text, "]");
    CursorProblem problem = problem_of(text.bytes);
    buffer_free(&text);
    return problem;
}

static void each_limit_is_exact(void **state)
{
    (void)state;
    assert_int_equal(problem_of_nesting(MOST_JSON_DEPTH), CURSOR_FINE);
    assert_int_equal(problem_of_nesting(MOST_JSON_DEPTH + 1), CURSOR_INVALID);
    assert_int_equal(problem_of_items("{}", MOST_JSON_OBJECTS), CURSOR_FINE);
    assert_int_equal(problem_of_items("{}", MOST_JSON_OBJECTS + 1), CURSOR_TOO_MANY_OBJECTS);
    assert_int_equal(problem_of_items("0", MOST_JSON_VALUES - 1), CURSOR_FINE);
    assert_int_equal(problem_of_items("0", MOST_JSON_VALUES), CURSOR_TOO_MANY_VALUES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_problem_is_told_apart),
        cmocka_unit_test(numbers_are_exactly_what_jansson_reads),
        cmocka_unit_test(each_limit_is_exact),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
