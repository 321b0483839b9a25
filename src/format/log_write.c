#include "gpumemtop/format/format.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/format/json_values.h"
#include "gpumemtop/format/log_schema.h"

#include <string.h>

static json_t *write_record(json_t *object, const RecordSchema *schema, const void *record);

static json_t *write_pids(PidList pids)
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
    case FIELD_NAME:
        return json_of_text(field->names->items[*(const unsigned *)member]);
    case FIELD_PIDS:
        return write_pids(*(const PidList *)member);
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

static json_t *write_group(const Group *group)
{
    const Process *total = &group->total;
    const Container *container = total->container;
    return json_pack("{so so so so so so so}", "name", json_of_text(group->name), "pids",
                     write_pids(group->pids), "gpus", write_list(&SHARE_SCHEMA, &total->gpus), "gpu_bytes",
                     json_of_figure(total->gpu), "pss_bytes", json_of_figure(total->pss), "limit_bytes",
                     json_of_figure(container ? container->limit : FIGURE_UNKNOWN), "limit_used_bytes",
                     json_of_figure(container ? container->used : FIGURE_UNKNOWN));
}

void format_json(const Report *report, Buffer *out)
{
    // The sample as the view has it: its GPUs here, and its processes row by row below.
    Snapshot shown = *report->snapshot;
    Arena scratch = {0};
    shown.processes.count = shown.gpus.count = 0;
    FOR_EACH (gpu, report->snapshot->gpus)
        if (filter_shows_gpu(&report->view->filter, gpu))
            *SPAN_PUSH(&scratch, shown.gpus) = *gpu;
    json_t *sample = write_record(json_pack("{si}", "schema", LOG_SCHEMA), &SAMPLE_SCHEMA, &shown);
    arena_free(&scratch);
    if (report->view->group_by != GROUP_NONE)
        json_object_set_new(sample, "groups", json_array());
    FOR_EACH (row, report->rows->rows) {
        Process process = *row->process;
        process.command = row->short_command ? process.name : process.command;
        if (row->heads)
            json_array_append_new(json_object_get(sample, "groups"), write_group(row->heads));
        else
            json_array_append_new(json_object_get(sample, "processes"),
                                  write_record(json_object(), &PROCESS_SCHEMA, &process));
    }
    json_write_line(sample, out);
}
