// Cleans, measures, searches and compares UTF-8 text.
#include "gpumemtop/base/text.h"

#include "gpumemtop/base/alloc.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>
#include <wctype.h>

enum { ASCII_END = 0x80, ASCII_DELETE = 0x7f, LONGEST_CHARACTER_BYTES = 4 };

bool text_init(void)
{
    // Only LC_CTYPE is set, so that numbers have a decimal point in every locale.
    if (setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0)
        return true;
    setlocale(LC_CTYPE, "C.UTF-8");
    return false;
}

// Returns the character's length in bytes. An invalid byte counts as one control character.
static size_t decode(const char *bytes, size_t length, wchar_t *character)
{
    *character = (wchar_t)(unsigned char)*bytes;
    if (*character < ASCII_END)
        return 1;
    mbstate_t state = {0};
    size_t used = mbrtowc(character, bytes, length, &state);
    bool is_valid = used <= length; // mbrtowc's error results are huge
    if (is_valid)
        return used;
    *character = ASCII_DELETE;
    return 1;
}

// Unicode's controls for the direction of text. iswprint accepts them, but they reorder the rest of the line.
static bool changes_direction(wchar_t c)
{
    bool is_mark = c == 0x061c || c == 0x200e || c == 0x200f;
    bool is_embedding_or_override = c >= 0x202a && c <= 0x202e;
    bool is_isolate = c >= 0x2066 && c <= 0x2069;
    return is_mark || is_embedding_or_override || is_isolate;
}

static const char *replacement_for(wchar_t c)
{
    bool is_separator = c == '\0' || c == '\t' || c == '\n' || c == '\r';
    return is_separator ? " " : "\uFFFD";
}

char *text_cleaned(const char *bytes, size_t length)
{
    Buffer clean = {0};
    // Printable characters are copied in runs, not one by one.
    size_t run_start = 0;
    size_t at = 0;
    while (at < length) {
        wchar_t c = 0;
        size_t next = at + decode(bytes + at, length - at, &c);
        if (!iswprint((wint_t)c) || changes_direction(c)) {
            buffer_append(&clean, bytes + run_start, at - run_start);
            buffer_add(&clean, replacement_for(c));
            run_start = next;
        }
        at = next;
    }
    buffer_append(&clean, bytes + run_start, length - run_start);
    return buffer_take(&clean);
}

char *text_cleaned_vprintf(const char *format, va_list arguments)
{
    Buffer raw = {0};
    buffer_vprintf(&raw, format, arguments);
    char *clean = text_cleaned(buffer_text(&raw), raw.length);
    buffer_free(&raw);
    return clean;
}

size_t text_bom_length(const char *bytes, size_t length)
{
    static const char BOM[] = "\uFEFF";
    size_t bom_length = strlen(BOM);
    bool has_bom = length >= bom_length && memcmp(bytes, BOM, bom_length) == 0;
    return has_bom ? bom_length : 0;
}

size_t text_character(const char *text, int *width)
{
    *width = 1;
    if ((unsigned char)*text < ASCII_END)
        return 1;
    // The last character is cached, because bars and plots repeat one, and measuring it is slow.
    static _Thread_local struct {
        char bytes[LONGEST_CHARACTER_BYTES];
        size_t length;
        int width;
    } cached;
    bool is_cached = cached.length > 0 && strncmp(text, cached.bytes, cached.length) == 0;
    if (!is_cached) {
        wchar_t c = 0;
        size_t length = decode(text, strnlen(text, LONGEST_CHARACTER_BYTES), &c);
        if (length == 1)
            return length;
        memcpy(cached.bytes, text, length);
        cached.length = length;
        cached.width = MAX(wcwidth(c), 0);
    }
    *width = cached.width;
    return cached.length;
}

int text_width(const char *text)
{
    int total = 0;
    while (*text) {
        int width = 0;
        text += text_character(text, &width);
        total += width;
    }
    return total;
}

// The caller frees the result.
static wchar_t *wide_lower_case(const char *text)
{
    size_t length = strlen(text);
    wchar_t *wide = alloc_zeroed(length + 1, sizeof *wide);
    for (size_t at = 0, count = 0; at < length; count++) {
        at += decode(text + at, length - at, &wide[count]);
        wide[count] = (wchar_t)towlower((wint_t)wide[count]);
    }
    return wide;
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < ASCII_END)
        text++;
    return *text == '\0';
}

const char *text_end_within(const char *text, int width)
{
    int excess = text_width(text) - width;
    while (*text && excess > 0) {
        int character_width = 0;
        text += text_character(text, &character_width);
        excess -= character_width;
    }
    return text;
}

bool text_contains(const char *text, const char *sought)
{
    if (!text)
        return false;
    if (is_ascii(sought))
        return strcasestr(text, sought) != NULL;
    wchar_t *wide_text = wide_lower_case(text);
    wchar_t *wide_sought = wide_lower_case(sought);
    bool found = wcsstr(wide_text, wide_sought) != NULL;
    free(wide_text);
    free(wide_sought);
    return found;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool text_equal(const char *a, const char *b)
{
    if (!a || !b)
        return a == b;
    return strcmp(a, b) == 0;
}

size_t text_line_length(const char *bytes, size_t length)
{
    const char *newline = memchr(bytes, '\n', length);
    return newline ? (size_t)(newline + 1 - bytes) : length;
}

size_t text_count_lines(const char *bytes, size_t length)
{
    size_t count = 0;
    for (size_t at = 0; at < length; count++)
        at += text_line_length(bytes + at, length - at);
    return count;
}

int text_compare(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : !a - !b;
}

void text_copy_start(char *copy, size_t size, const char *text)
{
    text = text_or(text, "");
    size_t length = strnlen(text, size - 1);
    // In UTF-8, the later bytes of a character start with the bits 10.
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    memcpy(copy, text, length);
    copy[length] = '\0';
}

bool text_is_name(const char *typed, const char *name)
{
    if (!name)
        return false;
    for (; *typed && *name; typed++, name++) {
        bool is_same_letter = strncasecmp(typed, name, 1) == 0;
        bool both_join_words = strchr("-_", *typed) && strchr("-_", *name);
        if (!is_same_letter && !both_join_words)
            return false;
    }
    return *typed == '\0' && *name == '\0';
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

bool text_to_number(const char *text, uint64_t max, uint64_t *number)
{
    if (!isdigit((unsigned char)*text))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoumax(text, &end, 10);
    return errno == 0 && *end == '\0' && *number <= max;
}
