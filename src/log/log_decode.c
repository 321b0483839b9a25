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
    JsonCursor *cursor;
    Arena *arena;
    int32_t schema;
    const char *bad_key; // the innermost one, within the value that was read last
} Reader;

// Each of the functions that read a value returns whether it was valid. Even if not, it takes all of the
// value, because a later key may replace it, or say that the schema is newer.
static bool read_record(Reader *reader, const RecordSchema *schema, json_type type, void *record);

// It need not be a JSON integer, because tools such as jq may write a whole number with an exponent.
static bool read_whole(const CursorValue *value, int64_t max, int64_t *number)
{
    bool is_whole =
        value->type == JSON_INTEGER || (value->type == JSON_REAL && value->number == floor(value->number));
    if (!is_whole || value->number < 0 || value->number > (double)max)
        return false;
    *number = value->type == JSON_INTEGER ? value->integer : (int64_t)value->number;
    return true;
}

static bool read_figure(const CursorValue *value, Figure *figure)
{
    int64_t bytes = 0;
    if (!read_whole(value, LARGEST_NUMBER, &bytes))
        return false;
    *figure = figure_of((uint64_t)bytes);
    return true;
}

static bool read_real(const CursorValue *value, double *number)
{
    if (value->type != JSON_INTEGER && value->type != JSON_REAL)
        return false;
    *number = value->number;
    return *number >= 0 && *number < (double)LARGEST_NUMBER;
}

static bool read_id(const CursorValue *value, int32_t *id)
{
    int64_t number = 0;
    if (!read_whole(value, INT32_MAX, &number))
        return false;
    *id = (int32_t)number;
    return true;
}

static bool read_text(Reader *reader, const CursorValue *value, const char **text)
{
    if (value->type != JSON_STRING)
        return false;
    char *copy = arena_zeroed(reader->arena, value->text.length + 1, 1);
    *text = memcpy(copy, value->text.bytes, value->text.length);
    return true;
}

static bool read_time(const CursorValue *value, int64_t *time_ms)
{
    if (value->type != JSON_STRING)
        return false;
    char *text = alloc_checked(strndup(value->text.bytes, value->text.length));
    bool is_valid = clock_iso_parse(text, time_ms);
    free(text);
    return is_valid;
}

// `word` may be NULL.
static bool is_word(CursorText text, const char *word)
{
    return word && strlen(word) == text.length && memcmp(word, text.bytes, text.length) == 0;
}

static bool read_name(const NameList *names, const CursorValue *value, unsigned *index)
{
    if (value->type != JSON_STRING)
        return false;
    for (unsigned i = 0; i < names->count; i++) {
        if (is_word(value->text, names->items[i])) {
            *index = i;
            return true;
        }
    }
    return false;
}

// Skips a value of any other type.
static bool expect_type(Reader *reader, json_type type, json_type expected)
{
    if (type != expected)
        json_cursor_skip_rest(reader->cursor, type);
    return type == expected;
}

// The next value, where an object or an array would be wrong.
static CursorValue take_scalar(Reader *reader)
{
    CursorValue value = json_cursor_value(reader->cursor);
    json_cursor_skip_rest(reader->cursor, value.type);
    return value;
}

static bool read_pids(Reader *reader, json_type type, PidList *pids)
{
    if (!expect_type(reader, type, JSON_ARRAY))
        return false;
    bool is_valid = true;
    while (json_cursor_next_item(reader->cursor)) {
        CursorValue value = take_scalar(reader);
        int32_t pid = 0;
        is_valid = is_valid && read_id(&value, &pid);
        if (is_valid)
            pid_list_add(reader->arena, pids, pid);
    }
    return is_valid;
}

static bool read_pointer(Reader *reader, const RecordSchema *schema, json_type type, void *member)
{
    if (!expect_type(reader, type, JSON_OBJECT))
        return false;
    void *record = arena_zeroed(reader->arena, 1, schema->record_size);
    memcpy(member, &record, sizeof record);
    return read_record(reader, schema, type, record);
}

// The records are gathered outside the arena, which would keep every outgrown copy of them.
static bool read_list(Reader *reader, const RecordSchema *schema, json_type type, void *member)
{
    if (!expect_type(reader, type, JSON_ARRAY))
        return false;
    size_t size = schema->record_size;
    ARRAY(char) records = {0};
    bool is_valid = true;
    while (is_valid && json_cursor_next_item(reader->cursor)) {
        records.items = array_extend(records.items, records.count, &records.capacity, size);
        void *record = records.items + records.count++ * size;
        is_valid = read_record(reader, schema, json_cursor_value(reader->cursor).type, record);
    }
    if (is_valid) {
        AnySpan span = {arena_zeroed(reader->arena, records.count, size), records.count};
        if (records.count > 0)
            memcpy(span.items, records.items, records.count * size);
        memcpy(member, &span, sizeof span);
    } else {
        json_cursor_skip_rest(reader->cursor, JSON_ARRAY);
    }
    ARRAY_FREE(records);
    return is_valid;
}

static bool read_scalar(Reader *reader, const Field *field, const CursorValue *value, void *member)
{
    bool is_boolean = value->type == JSON_TRUE || value->type == JSON_FALSE;
    switch (field->type) {
    case FIELD_FIGURE:
        return read_figure(value, member);
    case FIELD_REAL:
        return read_real(value, member);
    case FIELD_ID:
        return read_id(value, member);
    case FIELD_COUNT:
        return read_whole(value, LARGEST_NUMBER, member);
    case FIELD_TIME:
        return read_time(value, member);
    case FIELD_TEXT:
        return read_text(reader, value, member);
    case FIELD_FLAG:
        *(bool *)member = value->type == JSON_TRUE;
        return is_boolean;
    case FIELD_FACT:
        *(Fact *)member = value->type == JSON_TRUE ? FACT_TRUE : FACT_FALSE;
        return is_boolean;
    case FIELD_NAME:
        return read_name(field->names, value, member);
    default:
        return false;
    }
}

static bool read_field(Reader *reader, const Field *field, void *member)
{
    CursorValue value = json_cursor_value(reader->cursor);
    bool is_unknown = value.type == JSON_NULL;
    if (is_unknown)
        return true;
    switch (field->type) {
    case FIELD_PIDS:
        return read_pids(reader, value.type, member);
    case FIELD_RECORD:
        return read_record(reader, field->record, value.type, member);
    case FIELD_POINTER:
        return read_pointer(reader, field->record, value.type, member);
    case FIELD_LIST:
        return read_list(reader, field->record, value.type, member);
    default:
        json_cursor_skip_rest(reader->cursor, value.type);
        return read_scalar(reader, field, &value, member);
    }
}

static size_t member_size(const Field *field)
{
    switch (field->type) {
    case FIELD_FIGURE:
        return sizeof(Figure);
    case FIELD_REAL:
        return sizeof(double);
    case FIELD_ID:
        return sizeof(int32_t);
    case FIELD_COUNT:
    case FIELD_TIME:
        return sizeof(int64_t);
    case FIELD_TEXT:
    case FIELD_POINTER:
        return sizeof(void *);
    case FIELD_FLAG:
        return sizeof(bool);
    case FIELD_FACT:
        return sizeof(Fact);
    case FIELD_NAME:
        return sizeof(unsigned);
    case FIELD_PIDS:
    case FIELD_LIST:
        return sizeof(AnySpan);
    case FIELD_RECORD:
        return field->record->record_size;
    }
    return 0;
}

static void make_unknown(const RecordSchema *schema, const Field *field, void *record)
{
    char *blank = alloc_zeroed(1, schema->record_size);
    if (schema->blank)
        schema->blank(blank);
    memcpy((char *)record + field->offset, blank + field->offset, member_size(field));
    free(blank);
}

// We write keys in the table's order, so the search starts at `likely`. NULL if the key is unknown.
static const Field *find_field(const RecordSchema *schema, CursorText key, size_t likely)
{
    for (size_t i = likely; i < schema->count; i++)
        if (is_word(key, schema->items[i].key))
            return &schema->items[i];
    for (size_t i = 0; i < likely; i++)
        if (is_word(key, schema->items[i].key))
            return &schema->items[i];
    return NULL;
}

// The sample's "schema" is in no table, because a snapshot has no place for it.
static void read_other_member(Reader *reader, CursorText key)
{
    bool is_schema = reader->cursor->depth == 1 && is_word(key, "schema");
    CursorValue value = take_scalar(reader);
    if (is_schema && !read_id(&value, &reader->schema))
        reader->schema = 0;
}

// Frees the list, which has an entry for each field, or is NULL.
static const char *first_bad_key(const char **bad_keys, size_t count)
{
    const char *first = NULL;
    for (size_t i = 0; bad_keys && !first && i < count; i++)
        first = bad_keys[i];
    free(bad_keys);
    return first;
}

static bool read_record(Reader *reader, const RecordSchema *schema, json_type type, void *record)
{
    if (!expect_type(reader, type, JSON_OBJECT))
        return false;
    if (schema->blank)
        schema->blank(record);
    const char **bad_keys = NULL;
    size_t first_unseen = 0; // no field from this one on has had its key yet
    CursorText key;
    while (json_cursor_next_key(reader->cursor, &key)) {
        const Field *field = find_field(schema, key, first_unseen);
        if (!field) {
            read_other_member(reader, key);
            continue;
        }
        // Of a repeated key, only the last value counts.
        size_t index = (size_t)(field - schema->items);
        if (index < first_unseen)
            make_unknown(schema, field, record);
        else
            first_unseen = index + 1;
        reader->bad_key = NULL;
        bool is_valid = read_field(reader, field, (char *)record + field->offset);
        if (!is_valid && !bad_keys)
            bad_keys = alloc_zeroed(schema->count, sizeof *bad_keys);
        if (bad_keys)
            bad_keys[index] = is_valid ? NULL : text_or(reader->bad_key, field->key);
    }
    reader->bad_key = first_bad_key(bad_keys, schema->count);
    return !reader->bad_key;
}

static bool has_valid_index(const Snapshot *snapshot, const Gpu *gpu)
{
    if (gpu->index == NO_ID || gpu->index >= MAX_GPUS)
        return false;
    bool is_first_with_index = snapshot_gpu(snapshot, gpu->index) == gpu;
    return is_first_with_index;
}

// Most keys may be missing, but the rest of the program relies on these. Returns the key at fault, or NULL.
static const char *check_required_keys(const Snapshot *snapshot)
{
    if (snapshot->time_ms == NO_ID)
        return "time";
    // A list that was read has a place in the arena, even if it is empty.
    if (!snapshot->gpus.items)
        return "gpus";
    if (!snapshot->processes.items)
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

// The rest of a new snapshot is unknown already.
static void blank_sample(void *record)
{
    ((Snapshot *)record)->time_ms = NO_ID;
}

DecodedSample log_decode_sample(JsonCursor *cursor)
{
    RecordSchema schema = SAMPLE_SCHEMA;
    schema.blank = blank_sample;
    Snapshot *draft = snapshot_new();
    Reader reader = {.cursor = cursor, .arena = &draft->arena, .bad_key = "schema"};
    if (read_record(&reader, &schema, json_cursor_value(cursor).type, draft))
        reader.bad_key = check_required_keys(draft);
    if (reader.bad_key) {
        snapshot_release(draft);
        return (DecodedSample){.schema = reader.schema, .bad_key = reader.bad_key};
    }
    sort_processes(draft);
    staleness_mark(draft);
    return (DecodedSample){.schema = reader.schema, .snapshot = draft};
}

static CursorValue value_of(const json_t *json)
{
    return (CursorValue){.type = json ? json_typeof(json) : JSON_NULL,
                         .integer = json_integer_value(json),
                         .number = json_number_value(json),
                         .text = {json_string_value(json), json_string_length(json)}};
}

bool log_decode_whole(const json_t *value, int64_t max, int64_t *number)
{
    CursorValue same = value_of(value);
    return read_whole(&same, max, number);
}

bool log_decode_name(const NameList *names, const json_t *value, unsigned *index)
{
    CursorValue same = value_of(value);
    return read_name(names, &same, index);
}
