// Walks through JSON text one value at a time, and checks it on the way, without building a tree. Within its
// limits, it accepts what Jansson does.
//
// After a problem, every value is null and every object and array is at its end. So a caller need only ask
// once, with json_cursor_finish.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

// These bound the memory that a reader spends on one text.
enum { MOST_JSON_OBJECTS = 250000, MOST_JSON_VALUES = 4000000, MOST_JSON_DEPTH = 2048 };

typedef enum {
    CURSOR_FINE,
    CURSOR_INVALID,
    CURSOR_CUT_OFF,
    CURSOR_TEXT_AFTER_END,
    CURSOR_TOO_MANY_OBJECTS,
    CURSOR_TOO_MANY_VALUES,
} CursorProblem;

// Unescaped and cleaned, but not terminated. It is valid until the cursor moves.
typedef struct {
    const char *bytes;
    size_t length;
} CursorText;

typedef struct {
    json_type type;
    int64_t integer; // of JSON_INTEGER
    double number;   // of JSON_INTEGER and JSON_REAL
    CursorText text; // of JSON_STRING
} CursorValue;

typedef struct {
    const char *at, *end;
    CursorProblem problem;
    bool needs_rewriting; // it has passed white space, or text that had to be cleaned
    bool has_just_opened; // so no comma is due
    size_t depth, objects, values;
    char *cleaned; // the latest string that was not plain
} JsonCursor;

// The text need not be terminated.
JsonCursor json_cursor_start(const char *text, size_t length);
// Checks that the text ends here, and frees what the cursor holds.
CursorProblem json_cursor_finish(JsonCursor *cursor);

// Of an object or an array, it takes only the opening bracket. The caller then either skips the rest, or
// takes a value after each call of json_cursor_next_key or json_cursor_next_item, until that returns false.
CursorValue json_cursor_value(JsonCursor *cursor);
bool json_cursor_next_key(JsonCursor *cursor, CursorText *key);
bool json_cursor_next_item(JsonCursor *cursor);
// Passes over what is left of a value whose type is given. Only an object or an array has anything left.
void json_cursor_skip_rest(JsonCursor *cursor, json_type type);
