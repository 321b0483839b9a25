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

static bool is_printable_ascii(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] < ' ' || text[i] > '~')
            return false;
    return true;
}

// NULL if the text is clean already. Otherwise, the caller frees the result.
static char *cleaned_if_needed(const char *text, size_t length)
{
    if (is_printable_ascii(text, length))
        return NULL;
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

// The bytes from `start` up to `end`, which need not be terminated.
typedef struct {
    const char *start, *end;
} Slice;

static size_t length_of(Slice text)
{
    return (size_t)(text.end - text.start);
}

// A file has NULs in the place of what was cut away, if its writer was not appending when it was truncated.
static bool is_padding(char byte)
{
    return byte == '\0' || isspace((unsigned char)byte);
}

static Slice trimmed(const char *line, size_t length)
{
    Slice text = {line + text_bom_length(line, length), line + length};
    while (text.start < text.end && is_padding(text.start[0]))
        text.start++;
    while (text.start < text.end && is_padding(text.end[-1]))
        text.end--;
    return text;
}

size_t log_last_sample_offset(const char *line, size_t length)
{
    // This can't match inside a JSON string, where the quotes would be escaped.
    static const char START[] = "{\"schema\":";
    size_t offset = 0;
    while (offset + 1 < length) {
        const char *next = memmem(line + offset + 1, length - offset - 1, START, strlen(START));
        if (!next)
            break;
        offset = (size_t)(next - line);
    }
    return offset;
}

// What the cursor and the decoder made of a text.
typedef struct {
    Slice text;
    CursorProblem problem;
    bool needs_rewriting;
    DecodedSample sample; // empty if there is a problem
} Parsed;

static Parsed parse(Slice text)
{
    JsonCursor cursor = json_cursor_start(text.start, length_of(text));
    DecodedSample sample = log_decode_sample(&cursor);
    CursorProblem problem = json_cursor_finish(&cursor);
    if (problem == CURSOR_FINE)
        return (Parsed){.text = text, .needs_rewriting = cursor.needs_rewriting, .sample = sample};
    snapshot_release(sample.snapshot);
    return (Parsed){.text = text, .problem = problem};
}

static LogLine judge_sample(DecodedSample sample)
{
    if (sample.schema == 0)
        return without_sample(LINE_DAMAGED, "not a gpumemtop sample: it has no \"schema\"");
    if (sample.schema > LOG_SCHEMA)
        return without_sample(LINE_TOO_NEW,
                              "schema %d is newer than this gpumemtop, which reads schema %d; upgrade it",
                              sample.schema, LOG_SCHEMA);
    if (!sample.snapshot)
        return without_sample(LINE_DAMAGED, "\"%s\" is missing or has a wrong value", sample.bad_key);
    return (LogLine){.kind = LINE_SAMPLE, .snapshot = sample.snapshot};
}

static void copy_json(const Parsed *parsed, Buffer *json)
{
    if (parsed->needs_rewriting) {
        json_t *sample = json_loadb(parsed->text.start, length_of(parsed->text), JSON_ALLOW_NUL, NULL);
        clean_json(sample);
        json_write_line(sample, json);
    } else {
        buffer_append(json, parsed->text.start, length_of(parsed->text));
        buffer_add(json, "\n");
    }
}

// If the text is known to be something other than a sample, that is a better thing to say of it.
static LogLine with_known_cause(LogLine damaged, Slice text)
{
    LogContent content = log_content_of(text.start, length_of(text));
    if (content.description) {
        snprintf(damaged.problem, sizeof damaged.problem, "%s", content.description);
        damaged.content = content.kind;
        damaged.remedy = content.remedy;
    }
    return damaged;
}

// `last` is the line's last sample, which may be the whole line.
static LogLine why_unreadable(const Parsed *whole, const Parsed *last)
{
    if (whole->problem == CURSOR_TOO_MANY_OBJECTS || last->problem == CURSOR_TOO_MANY_OBJECTS)
        return without_sample(LINE_DAMAGED, "more than the limit of %d JSON objects", MOST_JSON_OBJECTS);
    if (whole->problem == CURSOR_TOO_MANY_VALUES || last->problem == CURSOR_TOO_MANY_VALUES)
        return without_sample(LINE_DAMAGED, "more than the limit of %d JSON values", MOST_JSON_VALUES);
    bool starts_well = whole->text.start[0] == '{';
    bool ends_early = whole->text.end[-1] != '}' || whole->problem == CURSOR_CUT_OFF;
    return without_sample(LINE_DAMAGED, "%s", starts_well && ends_early ? "cut off" : "not valid JSON");
}

// Says what was lost in the text before a line's last sample. `problem` is from parsing the whole line.
static void describe_remains(Slice remains, CursorProblem problem, LogLine *result)
{
    // Nothing is lost with a prefix, such as srun --label and pdsh put before each line.
    if (!memchr(remains.start, '{', length_of(remains)))
        return;
    bool starts_with_whole_value = problem == CURSOR_TEXT_AFTER_END;
    snprintf(result->problem, sizeof result->problem, "%s",
             starts_with_whole_value ? "JSON with no line end after it" : "cut off");
    if (starts_with_whole_value)
        result->remedy = "use jq -c . FILE | gpumemtop replay -";
}

static LogLine read_text(Slice text, Buffer *json)
{
    const Parsed whole = parse(text);
    Parsed last = whole;
    Slice remains = {text.start, text.start};
    if (whole.problem != CURSOR_FINE) {
        // After a crash in mid-line, the next sample may have been appended to the same line.
        remains.end += log_last_sample_offset(text.start, length_of(text));
        if (length_of(remains) > 0)
            last = parse((Slice){remains.end, text.end});
    }
    if (last.problem != CURSOR_FINE)
        return why_unreadable(&whole, &last);

    LogLine result = judge_sample(last.sample);
    if (result.kind != LINE_SAMPLE) {
        snapshot_release(last.sample.snapshot);
        return result;
    }
    describe_remains(remains, whole.problem, &result);
    if (json)
        copy_json(&last, json);
    return result;
}

LogLine log_read_line(const char *line, size_t length, Buffer *json)
{
    if (length > MAX_LOG_LINE_BYTES) {
        LogLine too_long =
            without_sample(LINE_DAMAGED, "longer than the limit of %d MiB", MAX_LOG_LINE_BYTES >> 20);
        return with_known_cause(too_long, (Slice){line, line + LOG_LINE_START_BYTES});
    }
    if (length == 0)
        return (LogLine){.kind = LINE_BLANK};
    Slice text = trimmed(line, length);
    if (length_of(text) == 0)
        return (LogLine){.kind = LINE_BLANK};
    LogLine result = read_text(text, json);
    return result.kind == LINE_DAMAGED ? with_known_cause(result, text) : result;
}
