#include "gpumemtop/log/log_read.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/json.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/log/log_schema.h"
#include "gpumemtop/model/draft.h"
#include "gpumemtop/model/staleness.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_NUMBER (INT64_C(1) << 62)

typedef struct {
    Arena *arena;
    const char *bad_key;
} Reader;

static bool read_record(Reader *reader, const RecordSchema *schema, const json_t *object, void *record);

// Tools such as jq may write a whole number with an exponent.
static bool read_whole(const json_t *value, int64_t max, int64_t *number)
{
    double real = json_number_value(value);
    if (!json_is_number(value) || real < 0 || real > (double)max || real != floor(real))
        return false;
    *number = json_is_integer(value) ? json_integer_value(value) : (int64_t)real;
    return true;
}

static bool read_id(const json_t *value, int32_t *id)
{
    int64_t number = 0;
    bool valid = read_whole(value, INT32_MAX, &number);
    *id = (int32_t)number;
    return valid;
}

static bool read_name(const NameList *names, const json_t *value, unsigned *index)
{
    for (*index = 0; *index < names->count; (*index)++)
        if (json_is_string(value) && text_equal(names->items[*index], json_string_value(value)))
            return true;
    return false;
}

static bool read_pids(Reader *reader, const json_t *array, PidList *pids)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        int32_t pid = 0;
        if (!read_id(json_array_get(array, i), &pid))
            return false;
        pid_list_add(reader->arena, pids, pid);
    }
    return json_is_array(array);
}

static bool read_list(Reader *reader, const RecordSchema *schema, const json_t *array, void *span_address)
{
    AnySpan span = {arena_zeroed(reader->arena, json_array_size(array), schema->record_size),
                    json_array_size(array)};
    memcpy(span_address, &span, sizeof span);
    for (size_t i = 0; i < span.count; i++)
        if (!read_record(reader, schema, json_array_get(array, i), span.items + i * schema->record_size))
            return false;
    return json_is_array(array);
}

static bool read_field(Reader *reader, const Field *field, const json_t *value, void *member)
{
    int64_t number = 0;
    void *pointed = NULL;
    switch (field->type) {
    case FIELD_FIGURE:
        ((Figure *)member)->known = read_whole(value, LARGEST_NUMBER, &number);
        ((Figure *)member)->bytes = (uint64_t)number;
        return ((Figure *)member)->known;
    case FIELD_REAL:
        *(double *)member = json_number_value(value);
        return json_is_number(value) && *(double *)member >= 0 && *(double *)member < (double)LARGEST_NUMBER;
    case FIELD_ID:
        return read_id(value, member);
    case FIELD_COUNT:
        return read_whole(value, LARGEST_NUMBER, member);
    case FIELD_TIME:
        return json_is_string(value) && clock_iso_parse(json_string_value(value), member);
    case FIELD_TEXT:
        *(const char **)member = arena_string(reader->arena, json_string_value(value));
        return json_is_string(value);
    case FIELD_FLAG:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value);
    case FIELD_FACT:
        *(Fact *)member = json_is_true(value) ? FACT_TRUE : FACT_FALSE;
        return json_is_boolean(value);
    case FIELD_NAME:
        return read_name(field->names, value, member);
    case FIELD_PIDS:
        return read_pids(reader, value, member);
    case FIELD_RECORD:
        return read_record(reader, field->record, value, member);
    case FIELD_POINTER:
        pointed = arena_zeroed(reader->arena, 1, field->record->record_size);
        memcpy(member, &pointed, sizeof pointed);
        return read_record(reader, field->record, value, pointed);
    case FIELD_LIST:
        return read_list(reader, field->record, value, member);
    }
    return false;
}

static bool read_record(Reader *reader, const RecordSchema *schema, const json_t *object, void *record)
{
    if (schema->blank)
        schema->blank(record);
    FOR_EACH (field, *schema) {
        const json_t *value = json_object_get(object, field->key);
        if (value && !json_is_null(value) &&
            !read_field(reader, field, value, (char *)record + field->offset)) {
            reader->bad_key = text_or(reader->bad_key, field->key);
            return false;
        }
    }
    return json_is_object(object);
}

// Returns whether cleaning left it as it was.
static bool clean_text(const char *text, size_t length, json_t *string)
{
    char *clean = text_cleaned(text, length);
    bool same = strlen(clean) == length && memcmp(clean, text, length) == 0;
    if (!same && string)
        json_string_set(string, clean);
    free(clean);
    return same;
}

static void clean_tree(json_t *value)
{
    if (json_is_string(value))
        clean_text(json_string_value(value), json_string_length(value), value);
    for (size_t i = 0; i < json_array_size(value); i++)
        clean_tree(json_array_get(value, i));
    for (void *member = json_object_iter(value), *next = NULL; member; member = next) {
        const char *key = json_object_iter_key(member);
        next = json_object_iter_next(value, member);
        if (clean_text(key, strlen(key), NULL))
            clean_tree(json_object_iter_value(member));
        else
            json_object_del(value, key);
    }
}

// What the rest of the program takes for granted. Returns the key at fault, or NULL.
static const char *settle(Snapshot *snapshot, const json_t *sample)
{
    if (snapshot->time_ms == NO_ID)
        return "time";
    if (!json_is_array(json_object_get(sample, "gpus")))
        return "gpus";
    if (!json_is_array(json_object_get(sample, "processes")))
        return "processes";
    FOR_EACH (gpu, snapshot->gpus)
        if (gpu->index == NO_ID || gpu->index >= MAX_GPUS || snapshot_gpu(snapshot, gpu->index) != gpu)
            return "index";
    FOR_EACH (process, draft_processes(snapshot)) {
        if (process->pid == NO_ID)
            return "pid";
        process->log_position = (size_t)(process - snapshot->processes.items);
    }
    draft_sort_processes(snapshot);
    staleness_mark(snapshot);
    return NULL;
}

static void read_sample(LogLine *result, json_t *sample)
{
    int64_t schema = 0;
    if (!read_whole(json_object_get(sample, "schema"), INT32_MAX, &schema) || schema == 0) {
        snprintf(result->problem, sizeof result->problem, "not a gpumemtop sample: it has no \"schema\"");
        return;
    }
    if (schema > LOG_SCHEMA) {
        result->kind = LINE_TOO_NEW;
        snprintf(result->problem, sizeof result->problem,
                 "schema %d is newer than this gpumemtop, which reads schema %d; upgrade it", (int)schema,
                 LOG_SCHEMA);
        return;
    }
    clean_tree(sample);
    Snapshot *snapshot = snapshot_new();
    snapshot->time_ms = NO_ID;
    Reader reader = {.arena = &snapshot->arena};
    if (read_record(&reader, &SAMPLE_SCHEMA, sample, snapshot))
        reader.bad_key = settle(snapshot, sample);
    if (reader.bad_key) {
        snprintf(result->problem, sizeof result->problem, "\"%s\" is missing or has a wrong value",
                 reader.bad_key);
        snapshot_release(snapshot);
        return;
    }
    result->kind = LINE_SAMPLE;
    result->snapshot = snapshot;
}

// Inside a JSON string these quotes would be escaped, so this can only be the start of a sample.
static const char *last_sample_start(const char *line, size_t length)
{
    static const char START[] = "{\"schema\":";
    const char *last = line;
    for (const char *next = NULL;
         (next = memmem(last + 1, length - (size_t)(last + 1 - line), START, strlen(START)));)
        last = next;
    return last;
}

LogLine log_read_line(const char *line, size_t length, Buffer *json)
{
    LogLine result = {.kind = LINE_DAMAGED};
    if (length > MAX_LOG_LINE_BYTES) {
        snprintf(result.problem, sizeof result.problem, "longer than the limit of %d MiB",
                 MAX_LOG_LINE_BYTES >> 20);
        return result;
    }
    size_t skipped = text_bom_length(line, length);
    while (skipped < length && isspace((unsigned char)line[skipped]))
        skipped++;
    if (skipped == length)
        return (LogLine){.kind = LINE_BLANK};
    line += skipped;
    length -= skipped;
    while (isspace((unsigned char)line[length - 1]))
        length--;
    json_error_t error;
    json_t *sample = json_loadb(line, length, JSON_ALLOW_NUL, &error);
    const char *start = sample ? line : last_sample_start(line, length);
    if (start != line)
        sample = json_loadb(start, length - (size_t)(start - line), JSON_ALLOW_NUL, &error);
    if (!sample) {
        bool cut = *line == '{' &&
                   (line[length - 1] != '}' || json_error_code(&error) == json_error_premature_end_of_input);
        bool wide = length >= 2 && memcmp(line, "\xff\xfe", 2) == 0;
        snprintf(result.problem, sizeof result.problem, "%s",
                 wide ? "UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8"
                      : (cut ? "cut off" : "not valid JSON"));
        return result;
    }
    read_sample(&result, sample);
    if (result.kind == LINE_SAMPLE && start != line)
        snprintf(result.problem, sizeof result.problem, "cut off");
    if (result.kind == LINE_SAMPLE && json)
        json_write_line(json_incref(sample), json);
    json_decref(sample);
    return result;
}

uint64_t log_line_peak(const char *line, size_t length)
{
    static const char KEY[] = "\"interval_peak_used_bytes\":";
    const char *end = line + length;
    uint64_t sum = 0;
    for (const char *at = line; (at = memmem(at, (size_t)(end - at), KEY, strlen(KEY)));) {
        uint64_t bytes = 0;
        for (at += strlen(KEY); at < end && (*at == ' ' || isdigit((unsigned char)*at)); at++)
            bytes = *at == ' ' ? bytes : bytes * 10 + (uint64_t)(*at - '0');
        sum += bytes;
    }
    return sum;
}
