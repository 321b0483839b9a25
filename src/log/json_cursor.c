// Reads JSON's punctuation and its plain strings and numbers. Any other string or number goes to Jansson by
// itself, so escapes, UTF-8 and exponents are decoded in one place.
#include "gpumemtop/log/json_cursor.h"

#include "gpumemtop/base/text.h"

#include <stdlib.h>
#include <string.h>

// A double holds this many digits exactly, so dividing them by a power of ten rounds as strtod does.
enum { MOST_PLAIN_DIGITS = 15 };

static const CursorValue NULL_VALUE = {.type = JSON_NULL};

// Only the first problem counts.
static CursorValue fail(JsonCursor *cursor, CursorProblem problem)
{
    if (cursor->problem == CURSOR_FINE)
        cursor->problem = problem;
    cursor->at = cursor->end;
    return NULL_VALUE;
}

// NUL at the end of the text.
static inline char byte_at(const JsonCursor *cursor, const char *at)
{
    return at < cursor->end ? *at : '\0';
}

static inline bool is_space(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

// The first byte of the next token.
static inline char peek(JsonCursor *cursor)
{
    while (is_space(byte_at(cursor, cursor->at))) {
        cursor->needs_rewriting = true;
        cursor->at++;
    }
    return byte_at(cursor, cursor->at);
}

// A crash can leave NULs in the place of a line's end, so they count as a cut too.
static CursorValue fail_at_token(JsonCursor *cursor)
{
    return fail(cursor, peek(cursor) == '\0' ? CURSOR_CUT_OFF : CURSOR_INVALID);
}

static inline bool take_punctuation(JsonCursor *cursor, char mark)
{
    if (peek(cursor) != mark) {
        fail_at_token(cursor);
        return false;
    }
    cursor->at++;
    return true;
}

// Takes the token that stops before `end`. NULL if it is invalid.
static json_t *take_with_jansson(JsonCursor *cursor, const char *end)
{
    size_t length = (size_t)(end - cursor->at);
    json_t *token = json_loadb(cursor->at, length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    cursor->at = end;
    if (!token)
        fail(cursor, CURSOR_INVALID);
    return token;
}

// NULL if there is none.
static const char *closing_quote(const JsonCursor *cursor)
{
    for (const char *at = cursor->at + 1; at < cursor->end; at++) {
        if (*at == '"')
            return at;
        if (*at == '\\' && at + 1 < cursor->end)
            at++;
    }
    return NULL;
}

static CursorText take_other_string(JsonCursor *cursor, bool is_key)
{
    const char *quote = closing_quote(cursor);
    if (!quote)
        fail(cursor, CURSOR_CUT_OFF);
    json_t *token = quote ? take_with_jansson(cursor, quote + 1) : NULL;
    const char *raw = text_or(json_string_value(token), "");
    size_t raw_length = json_string_length(token);
    // Jansson can't hold such a key, and may be asked to rewrite the text.
    if (is_key && strlen(raw) != raw_length)
        fail(cursor, CURSOR_INVALID);
    free(cursor->cleaned);
    cursor->cleaned = text_cleaned(raw, raw_length);
    CursorText text = {cursor->cleaned, strlen(cursor->cleaned)};
    if (text.length != raw_length || memcmp(text.bytes, raw, raw_length) != 0)
        cursor->needs_rewriting = true;
    json_decref(token);
    return text;
}

static inline bool is_plain(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static inline CursorText take_string(JsonCursor *cursor, bool is_key)
{
    const char *start = cursor->at + 1;
    const char *at = start;
    while (at < cursor->end && is_plain(*at))
        at++;
    if (byte_at(cursor, at) != '"')
        return take_other_string(cursor, is_key);
    cursor->at = at + 1;
    return (CursorText){start, (size_t)(at - start)};
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_part_of_number(char byte)
{
    return is_digit(byte) || byte == '.' || byte == '-' || byte == '+' || byte == 'e' || byte == 'E';
}

static CursorValue take_other_number(JsonCursor *cursor)
{
    const char *end = cursor->at;
    while (is_part_of_number(byte_at(cursor, end)))
        end++;
    json_t *token = take_with_jansson(cursor, end);
    if (!token)
        return NULL_VALUE;
    CursorValue value = {
        .type = json_typeof(token), .integer = json_integer_value(token), .number = json_number_value(token)};
    json_decref(token);
    return value;
}

// Appends the digits at `at` to `digits`, which wraps around if they are too many. Returns their count.
static inline size_t add_digits(const JsonCursor *cursor, const char *at, uint64_t *digits)
{
    size_t count = 0;
    for (; is_digit(byte_at(cursor, at + count)); count++)
        *digits = *digits * 10 + (uint64_t)(at[count] - '0');
    return count;
}

static double power_of_ten(size_t exponent)
{
    double power = 1;
    for (size_t i = 0; i < exponent; i++)
        power *= 10;
    return power;
}

static CursorValue take_number(JsonCursor *cursor)
{
    uint64_t digits = 0;
    size_t whole_count = add_digits(cursor, cursor->at, &digits);
    const char *end = cursor->at + whole_count;
    size_t decimals = byte_at(cursor, end) == '.' ? add_digits(cursor, end + 1, &digits) : 0;
    if (decimals > 0)
        end += strlen(".") + decimals;
    bool has_leading_zero = whole_count > 1 && *cursor->at == '0';
    bool goes_on = is_part_of_number(byte_at(cursor, end));
    if (has_leading_zero || goes_on || whole_count + decimals > MOST_PLAIN_DIGITS)
        return take_other_number(cursor);
    cursor->at = end;
    if (decimals > 0)
        return (CursorValue){.type = JSON_REAL, .number = (double)digits / power_of_ten(decimals)};
    return (CursorValue){.type = JSON_INTEGER, .integer = (int64_t)digits, .number = (double)digits};
}

static inline CursorValue take_literal(JsonCursor *cursor, const char *word, json_type type)
{
    size_t length = strlen(word);
    if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, word, length) != 0)
        return fail(cursor, CURSOR_INVALID);
    cursor->at += length;
    return (CursorValue){.type = type};
}

static CursorValue take_opening(JsonCursor *cursor, json_type type)
{
    if (type == JSON_OBJECT && ++cursor->objects > MOST_JSON_OBJECTS)
        return fail(cursor, CURSOR_TOO_MANY_OBJECTS);
    cursor->at++;
    cursor->depth++;
    cursor->has_just_opened = true;
    return (CursorValue){.type = type};
}

// Takes the comma before the next entry of an object or an array, or else its closing bracket.
static inline bool has_next_entry(JsonCursor *cursor, char closing)
{
    bool is_first = cursor->has_just_opened;
    cursor->has_just_opened = false;
    if (peek(cursor) == closing) {
        cursor->at++;
        cursor->depth--;
        return false;
    }
    return is_first || take_punctuation(cursor, ',');
}

JsonCursor json_cursor_start(const char *text, size_t length)
{
    return (JsonCursor){.at = text, .end = text + length};
}

CursorProblem json_cursor_finish(JsonCursor *cursor)
{
    peek(cursor);
    if (cursor->at < cursor->end)
        fail(cursor, CURSOR_TEXT_AFTER_END);
    free(cursor->cleaned);
    cursor->cleaned = NULL;
    return cursor->problem;
}

CursorValue json_cursor_value(JsonCursor *cursor)
{
    if (++cursor->values > MOST_JSON_VALUES)
        return fail(cursor, CURSOR_TOO_MANY_VALUES);
    if (cursor->depth >= MOST_JSON_DEPTH)
        return fail(cursor, CURSOR_INVALID);
    char first = peek(cursor);
    if (first == '{' || first == '[')
        return take_opening(cursor, first == '{' ? JSON_OBJECT : JSON_ARRAY);
    // The whole text must be an object or an array.
    if (cursor->depth == 0)
        return fail_at_token(cursor);
    if (is_digit(first))
        return take_number(cursor);
    switch (first) {
    case '"':
        return (CursorValue){.type = JSON_STRING, .text = take_string(cursor, false)};
    case '-':
        return take_other_number(cursor);
    case 'n':
        return take_literal(cursor, "null", JSON_NULL);
    case 't':
        return take_literal(cursor, "true", JSON_TRUE);
    case 'f':
        return take_literal(cursor, "false", JSON_FALSE);
    default:
        return fail_at_token(cursor);
    }
}

bool json_cursor_next_key(JsonCursor *cursor, CursorText *key)
{
    if (!has_next_entry(cursor, '}'))
        return false;
    if (peek(cursor) != '"') {
        fail_at_token(cursor);
        return false;
    }
    *key = take_string(cursor, true);
    return take_punctuation(cursor, ':');
}

bool json_cursor_next_item(JsonCursor *cursor)
{
    return has_next_entry(cursor, ']');
}

void json_cursor_skip_rest(JsonCursor *cursor, json_type type)
{
    CursorText key;
    if (type == JSON_OBJECT)
        while (json_cursor_next_key(cursor, &key))
            json_cursor_skip_rest(cursor, json_cursor_value(cursor).type);
    if (type == JSON_ARRAY)
        while (json_cursor_next_item(cursor))
            json_cursor_skip_rest(cursor, json_cursor_value(cursor).type);
}
