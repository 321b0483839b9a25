#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/output.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/json.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/host/explain_reader.h"
#include "gpumemtop/present/explain.h"
#include "gpumemtop/sample/sampler.h"

#include <inttypes.h>

enum { LIBRARIES_NAMED = 5, ITEMS_IN_JSON = 20 };

static void write_text(const Options *options, const Explanation *explanation, const Process *process,
                       Buffer *out)
{
    const Settings *settings = &options->settings;
    Page page = {.width = output_width(options), .ascii = settings->ascii, .units = settings->view.units};
    explain_draw_summary(&page, explanation);
    page_line(&page);
    explain_draw_identity(&page, process, settings->view.short_command);
    page_line(&page);
    explain_draw_headings(&page);
    for (size_t kind = 0; kind < PART_COUNT; kind++) {
        explain_draw_part(&page, explanation, (PartKind)kind, "  ");
        if (settings->view.filter.all || kind == PART_LIBRARIES)
            explain_draw_items(&page, &explanation->parts[kind],
                               settings->view.filter.all ? SIZE_MAX : LIBRARIES_NAMED);
    }
    explain_draw_total(&page, explanation);
    page_to_text(&page, out);
    page_free(&page);
}

static json_t *part_as_json(const Part *part, const PartInfo *info, size_t most_items)
{
    json_t *items = json_array();
    for (size_t i = 0; i < part->items.count && i < most_items; i++) {
        const PartItem *item = &part->items.items[i];
        json_array_append_new(items, json_pack("{so so so so so}", "name", json_of_text(item->name),
                                               "address", json_sprintf("0x%" PRIx64, item->start),
                                               "mapping_count", json_of_bytes(item->mapping_count),
                                               "virt_bytes", json_of_bytes(item->virt_bytes), "rss_bytes",
                                               json_of_bytes(item->rss_bytes)));
    }
    return json_pack("{ss so so ss so}", "name", info->key, "virt_bytes", json_of_bytes(part->virt_bytes),
                     "rss_bytes", json_of_bytes(part->rss_bytes), "cost", info->cost, "largest", items);
}

static json_t *verdict_as_json(const Explanation *explanation)
{
    Page page = {.width = UNLIMITED_WIDTH};
    explain_draw_summary(&page, explanation);
    json_t *sentences = json_array();
    for (size_t i = 0; i < page.line_count; i++)
        json_array_append_new(sentences, json_string(buffer_text(&page.storage.items[i].text)));
    page_free(&page);
    return sentences;
}

static void write_json(const Options *options, const Explanation *explanation, const Process *process,
                       Buffer *out)
{
    const View *view = &options->settings.view;
    json_t *parts = json_array();
    for (size_t kind = 0; kind < PART_COUNT; kind++)
        json_array_append_new(parts, part_as_json(&explanation->parts[kind], &PARTS[kind],
                                                  view->filter.all ? SIZE_MAX : ITEMS_IN_JSON));
    const JsonMember members[] = {
        {"pid", json_integer(explanation->pid)},
        {"time", json_string(clock_iso_text(explanation->time_ms).text)},
        {"user", json_of_text(process->user)},
        {"name", json_of_text(process->name)},
        {"command", json_of_text(view->short_command ? process->name : process->command)},
        {"kind", json_of_text(PROCESS_KINDS.items[process->kind])},
        {"gpu_bytes", json_of_figure(process->gpu)},
        {"virt_bytes", json_of_bytes(explanation->virt_bytes)},
        {"rss_bytes", json_of_bytes(explanation->rss_bytes)},
        {"swap_bytes", json_of_bytes(explanation->swap_bytes)},
        {"uva_known", json_boolean(explanation->cuda != CUDA_UNMEASURED)},
        {"virt_limit_bytes", json_of_figure(explanation->virt_limit)},
        {"cgroup_limit_bytes", json_of_figure(explanation->cgroup_limit)},
        {"cgroup_used_bytes", json_of_figure(explanation->cgroup_used)},
        {"verdict", verdict_as_json(explanation)},
        {"parts", parts},
    };
    json_write_line(json_of_members(members, COUNT_OF(members)), out);
}

static void write_explanation(const Options *options, const Explanation *explanation, Buffer *out)
{
    int32_t pid = explanation->pid;
    const Snapshot *snapshot = sampler_take_once(&(Filter){.pids = {&pid, 1}});
    Process unknown = process_blank(pid);
    const Process *process = snapshot_process(snapshot, pid);
    (options->format == FORMAT_JSON ? write_json : write_text)(options, explanation,
                                                               process ? process : &unknown, out);
    snapshot_release(snapshot);
}

int command_explain(const Options *options)
{
    char **operands = options->operands;
    uint64_t pid = 0;
    if (!operands[0] || operands[1]) {
        report("explain takes one PID");
        return STATUS_USAGE;
    }
    if (!text_to_number(text_trim(operands[0]), INT32_MAX, &pid) || pid == 0) {
        report("'%.60s' is not a process ID", operands[0]);
        return STATUS_USAGE;
    }
    Buffer text = {0};
    Explanation *explanation = explain_read((int32_t)pid, NO_ID, NULL, &text);
    if (!explanation) {
        report("%s", buffer_text(&text));
        buffer_free(&text);
        return STATUS_FAILURE;
    }
    write_explanation(options, explanation, &text);
    explanation_free(explanation);
    return output_result(options, &text, STATUS_OK);
}
