// Writes records by the tables of log_schema.c.
#include "gpumemtop/log/log_write.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/log/log_schema.h"

#include <string.h>

static json_t *write_record(json_t *object, const RecordSchema *schema, const void *record);

json_t *log_write_pids(PidList pids)
{
    json_t *array = json_array();
    FOR_EACH (pid, pids)
        json_array_append_new(array, json_integer(*pid));
    return array;
}

static json_t *write_list(const RecordSchema *schema, const void *span_address)
{
    AnySpan span;
    memcpy(&span, span_address, sizeof span);
    json_t *array = json_array();
    for (size_t i = 0; i < span.count; i++)
        json_array_append_new(array,
                              write_record(json_object(), schema, span.items + i * schema->record_size));
    return array;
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
        return json_of_text(
            *(const int64_t *)member == NO_ID ? NULL : clock_iso_text(*(const int64_t *)member).text);
    case FIELD_TEXT:
        return json_of_text(*(const char *const *)member);
    case FIELD_FLAG:
        return json_boolean(*(const bool *)member);
    case FIELD_FACT:
        return *(const Fact *)member == FACT_UNKNOWN ? json_null()
                                                     : json_boolean(*(const Fact *)member == FACT_TRUE);
    case FIELD_NAME:
        return json_of_text(field->names->items[*(const unsigned *)member]);
    case FIELD_PIDS:
        return log_write_pids(*(const PidList *)member);
    case FIELD_RECORD:
        return write_record(json_object(), field->record, member);
    case FIELD_POINTER:
        memcpy(&member, member, sizeof member);
        return member ? write_record(json_object(), field->record, member) : json_null();
    case FIELD_LIST:
        return write_list(field->record, member);
    }
    return json_null();
}

static json_t *write_record(json_t *object, const RecordSchema *schema, const void *record)
{
    FOR_EACH (field, *schema)
        json_object_set_new_nocheck(object, field->key,
                                    write_field(field, (const char *)record + field->offset));
    return object;
}

json_t *log_write_sample(const Snapshot *snapshot)
{
    return write_record(json_pack("{si}", "schema", LOG_SCHEMA), &SAMPLE_SCHEMA, snapshot);
}

json_t *log_write_process(const Process *process)
{
    return write_record(json_object(), &PROCESS_SCHEMA, process);
}

json_t *log_write_shares(ShareList shares)
{
    return write_list(&SHARE_SCHEMA, &shares);
}
