// The result of `explain` as JSON.
#include "gpumemtop/format/command_json.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/json.h"
#include "gpumemtop/log/split_json.h"

#include <inttypes.h>

enum { MOST_ITEMS_BY_DEFAULT = 20 };

static json_t *json_of_item(const PartItem *item)
{
    const JsonMember members[] = {
        {"name", json_of_text(item->name)},
        {"address", json_sprintf("0x%" PRIx64, item->start)},
        {"mapping_count", json_of_bytes(item->mapping_count)},
        {"virt_bytes", json_of_bytes(item->virt_bytes)},
        {"rss_bytes", json_of_bytes(item->rss_bytes)},
        {"huge_bytes", json_of_bytes(item->huge_bytes)},
    };
    return json_of_members(members, COUNT_OF(members));
}

static json_t *json_of_part(const Part *part, const PartInfo *info, size_t most_items)
{
    json_t *items = json_array();
    for (size_t i = 0; i < part->items.count && i < most_items; i++)
        json_array_append_new(items, json_of_item(&part->items.items[i]));
    const JsonMember members[] = {
        {"name", json_string(info->key)},
        {"virt_bytes", json_of_bytes(part->virt_bytes)},
        {"rss_bytes", json_of_bytes(part->rss_bytes)},
        {"huge_bytes", json_of_bytes(part->huge_bytes)},
        {"cost", json_string(info->cost)},
        {"largest", items},
    };
    return json_of_members(members, COUNT_OF(members));
}

// The summary of the text output, with a string for each paragraph.
static json_t *json_of_summary(const Explanation *explanation)
{
    Page page = {.width = UNLIMITED_WIDTH};
    explain_draw_summary(&page, explanation);
    json_t *paragraphs = json_array();
    for (size_t i = 0; i < page.line_count; i++)
        json_array_append_new(paragraphs, json_string(buffer_text(&page.storage.items[i].text)));
    page_free(&page);
    return paragraphs;
}

// The parent comes first.
static json_t *json_of_ancestors(const Identity *identity)
{
    if (!identity->origin)
        return json_null();
    json_t *ancestors = json_array();
    FOR_EACH (ancestor, identity->origin->ancestors) {
        const JsonMember members[] = {
            {"pid", json_integer(ancestor->pid)},
            {"name", json_of_text(ancestor->name)},
            {"command", json_of_text(identity->short_command ? ancestor->name : ancestor->command)},
        };
        json_array_append_new(ancestors, json_of_members(members, COUNT_OF(members)));
    }
    return ancestors;
}

void format_explain_json(const ExplainReport *report, Buffer *out)
{
    const Explanation *explanation = report->explanation;
    const Identity *identity = &report->identity;
    const Process *process = identity->process;
    bool shows_folder = identity->origin && !identity->short_command;
    size_t most_items = report->all_mappings ? SIZE_MAX : MOST_ITEMS_BY_DEFAULT;
    const LiveTrace *trace = report->trace;
    bool has_splits = live_trace_has_splits(trace);
    json_t *parts = json_array();
    for (size_t kind = 0; kind < PART_COUNT; kind++)
        json_array_append_new(parts, json_of_part(&explanation->parts[kind], &PARTS[kind], most_items));
    const JsonMember members[] = {
        {"pid", json_integer(explanation->pid)},
        {"time", json_string(clock_iso_text(explanation->time_ms).text)},
        {"user", json_of_text(process->user)},
        {"name", json_of_text(process->name)},
        {"command", json_of_text(identity->short_command ? process->name : process->command)},
        {"job_command", json_of_text(identity->short_command ? process->job_name : process->job_command)},
        {"cwd", json_of_text(shows_folder ? identity->origin->folder : NULL)},
        {"ancestors", json_of_ancestors(identity)},
        {"kind", json_of_text(PROCESS_KINDS.items[process->kind])},
        {"gpu_bytes", json_of_figure(process->gpu)},
        {"gpu_percent", json_of_real(process->gpu_percent)},
        {"virt_bytes", json_of_bytes(explanation->virt_bytes)},
        {"rss_bytes", json_of_bytes(explanation->rss_bytes)},
        {"swap_bytes", json_of_bytes(explanation->swap_bytes)},
        {"huge_bytes", json_of_bytes(explanation->huge_bytes)},
        {"huge_untouched_bytes", json_of_bytes(explanation->huge_untouched_bytes)},
        {"uva_known", json_boolean(explanation->cuda != CUDA_UNMEASURED)},
        {"uva_approximate", json_boolean(explanation->uva_is_approximate)},
        {"virt_limit_bytes", json_of_figure(explanation->virt_limit)},
        {"cgroup_limit_bytes", json_of_figure(explanation->cgroup_limit)},
        {"cgroup_used_bytes", json_of_figure(explanation->cgroup_used)},
        {"verdict", json_of_summary(explanation)},
        {"parts", parts},
        {"trace", has_splits ? json_of_splits(trace->splits, identity->short_command) : json_null()},
        {"trace_time", has_splits ? json_string(clock_iso_text(trace->time_ms).text) : json_null()},
        {"trace_problem", json_of_text(trace ? trace->problem : NULL)},
    };
    json_write_line(json_of_members(members, COUNT_OF(members)), out);
}
