// Functions for text. Text from outside the program, such as a command line, can hold anything, even escape
// sequences. It is cleaned once, where it enters, so that all other code can count on printable UTF-8.
#pragma once

#include "gpumemtop/base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

// Makes the C library decode UTF-8. Returns whether the user's own locale is UTF-8 too.
bool text_init(void);

// White space and NUL become spaces; controls, direction overrides and invalid bytes become U+FFFD.
// The caller frees the result.
char *text_cleaned(const char *bytes, size_t length);
char *text_cleaned_vprintf(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

// The length of the byte order mark that the text starts with, or 0. Editors on Windows write one.
size_t text_bom_length(const char *bytes, size_t length);

// The length of the first line, with its newline if it has one.
size_t text_line_length(const char *bytes, size_t length);
// A last line without a newline counts too.
size_t text_count_lines(const char *bytes, size_t length);

// The length in bytes of the character that `text` starts with, and its width in cells.
size_t text_character(const char *text, int *width);
int text_width(const char *text);
// The longest end of the text that fits in `width` cells.
const char *text_end_within(const char *text, int width);

// Ignores letter case. `text` may be NULL.
bool text_contains(const char *text, const char *sought);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
// What follows the last slash of a path.
const char *text_base_name(const char *path);
// Null pointers are equal only to each other.
bool text_equal(const char *a, const char *b);
// As strcmp, but a null pointer comes after every text.
int text_compare(const char *a, const char *b);
// Copies as many whole characters as fit. NULL gives an empty text.
void text_copy_start(char *copy, size_t size, const char *text);
// Whether someone typed this name, in any letter case, and with - and _ counting as the same. `name` may be
// NULL.
bool text_is_name(const char *typed, const char *name);
// Cuts white space off both ends, in place.
char *text_trim(char *text);

// Returns false unless the text is a whole decimal number from 0 to `max`, with nothing before or after it.
bool text_to_number(const char *text, uint64_t max, uint64_t *number);

// `text`, unless that is NULL.
static inline const char *text_or(const char *text, const char *fallback)
{
    return text ? text : fallback;
}
