// Builds JSON from a snapshot by the tables of log_schema.c.
#include "gpumemtop/log/log_write.h"

#include "gpumemtop/log/log_schema.h"

#include <string.h>

static json_t *write_record(const RecordSchema *schema, const void *record);

json_t *log_write_pids(PidList pids)
{
    json_t *array = json_array();
    FOR_EACH (pid, pids)
        json_array_append_new(array, json_integer(*pid));
    return array;
}

static json_t *write_list(const RecordSchema *schema, const void *member)
{
    AnySpan span;
    memcpy(&span, member, sizeof span);
    json_t *array = json_array();
    for (size_t i = 0; i < span.count; i++)
        json_array_append_new(array, write_record(schema, span.items + i * schema->record_size));
    return array;
}

static json_t *write_pointer(const RecordSchema *schema, const void *member)
{
    const void *record = NULL;
    memcpy(&record, member, sizeof record);
    return record ? write_record(schema, record) : json_null();
}

static json_t *write_fact(Fact fact)
{
    return fact == FACT_UNKNOWN ? json_null() : json_boolean(fact == FACT_TRUE);
}

static json_t *write_field(const Field *field, const void *member)
{
    switch (field->type) {
    case FIELD_FIGURE:
        return json_of_figure(*(const Figure *)member);
    case FIELD_REAL:
        return json_of_real(*(const double *)member);
    case FIELD_ID:
        return json_of_id(*(const int32_t *)member);
    case FIELD_COUNT:
        return json_of_id(*(const int64_t *)member);
    case FIELD_TIME:
        return json_of_time(*(const int64_t *)member);
    case FIELD_TEXT:
        return json_of_text(*(const char *const *)member);
    case FIELD_FLAG:
        return json_boolean(*(const bool *)member);
    case FIELD_FACT:
        return write_fact(*(const Fact *)member);
    case FIELD_NAME:
        return json_of_text(field->names->items[*(const unsigned *)member]);
    case FIELD_PIDS:
        return log_write_pids(*(const PidList *)member);
    case FIELD_RECORD:
        return write_record(field->record, member);
    case FIELD_POINTER:
        return write_pointer(field->record, member);
    case FIELD_LIST:
        return write_list(field->record, member);
    }
    return json_null();
}

static void add_fields(json_t *object, const RecordSchema *schema, const void *record)
{
    FOR_EACH (field, *schema)
        json_object_set_new_nocheck(object, field->key,
                                    write_field(field, (const char *)record + field->offset));
}

static json_t *write_record(const RecordSchema *schema, const void *record)
{
    json_t *object = json_object();
    add_fields(object, schema, record);
    return object;
}

json_t *log_write_sample(const Snapshot *snapshot)
{
    // This key must come first, because it is how a sample is recognised.
    json_t *sample = json_pack("{si}", "schema", LOG_SCHEMA);
    add_fields(sample, &SAMPLE_SCHEMA, snapshot);
    return sample;
}

json_t *log_write_process(const Process *process)
{
    return write_record(&PROCESS_SCHEMA, process);
}

json_t *log_write_shares(ShareList shares)
{
    return write_list(&SHARE_SCHEMA, &shares);
}
