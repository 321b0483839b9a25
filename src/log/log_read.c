// Finds the sample in a line of a log, cleans its text, and says what is wrong with a line that has none.
#include "gpumemtop/log/log_read.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/log/log_decode.h"
#include "gpumemtop/log/log_schema.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static LogLine without_sample(LineKind kind, const char *format, ...)
{
    LogLine result = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.problem, sizeof result.problem, format, arguments);
    va_end(arguments);
    return result;
}

// NULL if the text is clean already. Otherwise, the caller frees the result.
static char *cleaned_if_needed(const char *text, size_t length)
{
    char *clean = text_cleaned(text, length);
    if (strlen(clean) != length || memcmp(clean, text, length) != 0)
        return clean;
    free(clean);
    return NULL;
}

static void clean_json(json_t *value);

// None of our keys needs cleaning, so a member whose key does is removed.
static void clean_object(json_t *object)
{
    void *member = json_object_iter(object);
    while (member) {
        void *next = json_object_iter_next(object, member);
        const char *key = json_object_iter_key(member);
        char *clean_key = cleaned_if_needed(key, strlen(key));
        if (clean_key)
            json_object_del(object, key);
        else
            clean_json(json_object_iter_value(member));
        free(clean_key);
        member = next;
    }
}

static void clean_json(json_t *value)
{
    if (json_is_object(value)) {
        clean_object(value);
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            clean_json(json_array_get(value, i));
    } else if (json_is_string(value)) {
        char *clean = cleaned_if_needed(json_string_value(value), json_string_length(value));
        if (clean)
            json_string_set(value, clean);
        free(clean);
    }
}

static LogLine read_sample(json_t *sample)
{
    int64_t schema = 0;
    if (!log_decode_whole(json_object_get(sample, "schema"), INT32_MAX, &schema) || schema == 0)
        return without_sample(LINE_DAMAGED, "not a gpumemtop sample: it has no \"schema\"");
    if (schema > LOG_SCHEMA)
        return without_sample(LINE_TOO_NEW,
                              "schema %d is newer than this gpumemtop, which reads schema %d; upgrade it",
                              (int)schema, LOG_SCHEMA);
    clean_json(sample);
    const char *bad_key = NULL;
    const Snapshot *snapshot = log_decode_sample(sample, &bad_key);
    if (!snapshot)
        return without_sample(LINE_DAMAGED, "\"%s\" is missing or has a wrong value", bad_key);
    return (LogLine){.kind = LINE_SAMPLE, .snapshot = snapshot};
}

// The bytes from `start` up to `end`, which need not be terminated.
typedef struct {
    const char *start, *end;
} Slice;

static size_t length_of(Slice text)
{
    return (size_t)(text.end - text.start);
}

// NULL if it is not there.
static const char *find_in(Slice text, const char *sought)
{
    return memmem(text.start, length_of(text), sought, strlen(sought));
}

static Slice trimmed(const char *line, size_t length)
{
    Slice text = {line + text_bom_length(line, length), line + length};
    while (text.start < text.end && isspace((unsigned char)text.start[0]))
        text.start++;
    while (text.start < text.end && isspace((unsigned char)text.end[-1]))
        text.end--;
    return text;
}

// After a crash in mid-line, the next sample may have been appended to the same line. Returns the line from
// the start of its last sample on. The text must not be empty.
static Slice last_sample_in(Slice text)
{
    for (;;) {
        // This can't match inside a JSON string, where the quotes would be escaped.
        const char *next = find_in((Slice){text.start + 1, text.end}, "{\"schema\":");
        if (!next)
            return text;
        text.start = next;
    }
}

static json_t *parse(Slice text, json_error_t *error)
{
    return json_loadb(text.start, length_of(text), JSON_ALLOW_NUL, error);
}

static const char *why_not_json(Slice text, const json_error_t *error)
{
    bool has_utf16_bom = length_of(text) >= 2 && memcmp(text.start, "\xff\xfe", 2) == 0;
    if (has_utf16_bom)
        return "UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8";
    bool starts_well = text.start[0] == '{';
    bool ends_early = text.end[-1] != '}' || json_error_code(error) == json_error_premature_end_of_input;
    return starts_well && ends_early ? "cut off" : "not valid JSON";
}

LogLine log_read_line(const char *line, size_t length, Buffer *json)
{
    if (length > MAX_LOG_LINE_BYTES)
        return without_sample(LINE_DAMAGED, "longer than the limit of %d MiB", MAX_LOG_LINE_BYTES >> 20);
    if (length == 0)
        return (LogLine){.kind = LINE_BLANK};
    Slice text = trimmed(line, length);
    if (length_of(text) == 0)
        return (LogLine){.kind = LINE_BLANK};

    json_error_t error;
    json_t *sample = parse(text, &error);
    bool follows_remains = false;
    if (!sample) {
        Slice last = last_sample_in(text);
        follows_remains = last.start != text.start;
        if (follows_remains)
            sample = parse(last, &error);
    }
    if (!sample)
        return without_sample(LINE_DAMAGED, "%s", why_not_json(text, &error));

    LogLine result = read_sample(sample);
    if (result.snapshot && follows_remains)
        snprintf(result.problem, sizeof result.problem, "cut off");
    if (result.snapshot && json)
        json_write_line(json_incref(sample), json);
    json_decref(sample);
    return result;
}

// Reads the digits at the start of the text, after any spaces, and moves past them.
static uint64_t take_number(Slice *text)
{
    while (text->start < text->end && *text->start == ' ')
        text->start++;
    uint64_t number = 0;
    for (; text->start < text->end && isdigit((unsigned char)*text->start); text->start++)
        number = number * 10 + (uint64_t)(*text->start - '0');
    return number;
}

uint64_t log_line_peak(const char *line, size_t length)
{
    static const char KEY[] = "\"interval_peak_used_bytes\":";
    Slice rest = {line, line + length};
    uint64_t sum = 0;
    for (const char *key = find_in(rest, KEY); key; key = find_in(rest, KEY)) {
        rest.start = key + strlen(KEY);
        sum += take_number(&rest);
    }
    return sum;
}
