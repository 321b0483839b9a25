// Fills a snapshot from JSON by the tables of log_schema.c, and checks every value on the way.
#include "gpumemtop/log/log_decode.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/log/log_schema.h"
#include "gpumemtop/model/draft.h"
#include "gpumemtop/model/staleness.h"

#include <math.h>
#include <string.h>

#define LARGEST_NUMBER (INT64_C(1) << 62)

typedef struct {
    Arena *arena;
    const char *bad_key; // the innermost one
} Reader;

// Each of the functions that read a value returns whether it was valid.
static bool read_record(Reader *reader, const RecordSchema *schema, const json_t *object, void *record);

// It need not be a JSON integer, because tools such as jq may write a whole number with an exponent.
bool log_decode_whole(const json_t *value, int64_t max, int64_t *number)
{
    if (!json_is_number(value))
        return false;
    double real = json_number_value(value);
    if (real < 0 || real > (double)max || real != floor(real))
        return false;
    *number = json_is_integer(value) ? json_integer_value(value) : (int64_t)real;
    return true;
}

static bool read_figure(const json_t *value, Figure *figure)
{
    int64_t bytes = 0;
    if (!log_decode_whole(value, LARGEST_NUMBER, &bytes))
        return false;
    *figure = figure_of((uint64_t)bytes);
    return true;
}

static bool read_real(const json_t *value, double *number)
{
    if (!json_is_number(value))
        return false;
    *number = json_number_value(value);
    return *number >= 0 && *number < (double)LARGEST_NUMBER;
}

static bool read_id(const json_t *value, int32_t *id)
{
    int64_t number = 0;
    if (!log_decode_whole(value, INT32_MAX, &number))
        return false;
    *id = (int32_t)number;
    return true;
}

bool log_decode_name(const NameList *names, const json_t *value, unsigned *index)
{
    if (!json_is_string(value))
        return false;
    for (unsigned i = 0; i < names->count; i++) {
        if (text_equal(names->items[i], json_string_value(value))) {
            *index = i;
            return true;
        }
    }
    return false;
}

static bool read_pids(Reader *reader, const json_t *array, PidList *pids)
{
    if (!json_is_array(array))
        return false;
    for (size_t i = 0; i < json_array_size(array); i++) {
        int32_t pid = 0;
        if (!read_id(json_array_get(array, i), &pid))
            return false;
        pid_list_add(reader->arena, pids, pid);
    }
    return true;
}

static bool read_pointer(Reader *reader, const RecordSchema *schema, const json_t *object, void *member)
{
    void *record = arena_zeroed(reader->arena, 1, schema->record_size);
    memcpy(member, &record, sizeof record);
    return read_record(reader, schema, object, record);
}

static bool read_list(Reader *reader, const RecordSchema *schema, const json_t *array, void *member)
{
    if (!json_is_array(array))
        return false;
    size_t count = json_array_size(array);
    AnySpan span = {arena_zeroed(reader->arena, count, schema->record_size), count};
    memcpy(member, &span, sizeof span);
    for (size_t i = 0; i < count; i++)
        if (!read_record(reader, schema, json_array_get(array, i), span.items + i * schema->record_size))
            return false;
    return true;
}

static bool read_field(Reader *reader, const Field *field, const json_t *value, void *member)
{
    switch (field->type) {
    case FIELD_FIGURE:
        return read_figure(value, member);
    case FIELD_REAL:
        return read_real(value, member);
    case FIELD_ID:
        return read_id(value, member);
    case FIELD_COUNT:
        return log_decode_whole(value, LARGEST_NUMBER, member);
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
        return log_decode_name(field->names, value, member);
    case FIELD_PIDS:
        return read_pids(reader, value, member);
    case FIELD_RECORD:
        return read_record(reader, field->record, value, member);
    case FIELD_POINTER:
        return read_pointer(reader, field->record, value, member);
    case FIELD_LIST:
        return read_list(reader, field->record, value, member);
    }
    return false;
}

static bool read_record(Reader *reader, const RecordSchema *schema, const json_t *object, void *record)
{
    if (!json_is_object(object))
        return false;
    if (schema->blank)
        schema->blank(record);
    FOR_EACH (field, *schema) {
        const json_t *value = json_object_get(object, field->key);
        bool is_unknown = !value || json_is_null(value);
        if (is_unknown)
            continue;
        if (!read_field(reader, field, value, (char *)record + field->offset)) {
            reader->bad_key = text_or(reader->bad_key, field->key);
            return false;
        }
    }
    return true;
}

static bool has_valid_index(const Snapshot *snapshot, const Gpu *gpu)
{
    if (gpu->index == NO_ID || gpu->index >= MAX_GPUS)
        return false;
    bool is_first_with_index = snapshot_gpu(snapshot, gpu->index) == gpu;
    return is_first_with_index;
}

// Most keys may be missing, but the rest of the program relies on these. Returns the key at fault, or NULL.
static const char *check_required_keys(const Snapshot *snapshot, const json_t *sample)
{
    if (snapshot->time_ms == NO_ID)
        return "time";
    if (!json_is_array(json_object_get(sample, "gpus")))
        return "gpus";
    if (!json_is_array(json_object_get(sample, "processes")))
        return "processes";
    FOR_EACH (gpu, snapshot->gpus)
        if (!has_valid_index(snapshot, gpu))
            return "index";
    FOR_EACH (process, snapshot->processes)
        if (process->pid == NO_ID)
            return "pid";
    return NULL;
}

// A snapshot's processes are sorted by PID, so each must remember its place for printing in the log's order.
static void sort_processes(Snapshot *draft)
{
    size_t position = 0;
    FOR_EACH (process, draft_processes(draft))
        process->log_position = position++;
    draft_sort_processes(draft);
}

const Snapshot *log_decode_sample(const json_t *sample, const char **bad_key)
{
    Snapshot *draft = snapshot_new();
    draft->time_ms = NO_ID;
    Reader reader = {.arena = &draft->arena};
    if (read_record(&reader, &SAMPLE_SCHEMA, sample, draft))
        reader.bad_key = check_required_keys(draft, sample);
    if (reader.bad_key) {
        *bad_key = reader.bad_key;
        snapshot_release(draft);
        return NULL;
    }
    sort_processes(draft);
    staleness_mark(draft);
    return draft;
}
