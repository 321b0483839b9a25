// The command `explain`: what a process's VIRT and RSS are made of, and its GPU memory if it is traced.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/output.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/format/command_json.h"
#include "gpumemtop/host/explain_reader.h"
#include "gpumemtop/host/origin_reader.h"
#include "gpumemtop/present/explain.h"
#include "gpumemtop/sample/sampler.h"
#include "gpumemtop/source/trace_reads.h"

static bool read_pid(char **operands, int32_t *pid)
{
    if (!operands[0] || operands[1]) {
        report("explain takes one PID");
        return false;
    }
    uint64_t number = 0;
    if (!text_to_number(text_trim(operands[0]), INT32_MAX, &number) || number == 0) {
        report("'%.60s' is not a process ID", operands[0]);
        return false;
    }
    *pid = (int32_t)number;
    return true;
}

static void write_text(const Options *options, const ExplainReport *result, Buffer *out)
{
    const Settings *settings = &options->settings;
    Page page = {.width = output_width(options), .ascii = settings->ascii, .units = settings->view.units};
    explain_draw_report(&page, result);
    page_to_text(&page, out);
    page_free(&page);
}

// The explanation has only the mappings. A sample adds the process's name, user and GPU memory.
static void write_result(const Options *options, const Explanation *explanation, Buffer *out)
{
    int32_t pid = explanation->pid;
    const Snapshot *snapshot = sampler_take_once(&(Filter){.pids = {&pid, 1}}, options->timeout_seconds);
    const Process *process = snapshot_process(snapshot, pid);
    const Process unknown = process_blank(pid);
    Origin *origin = origin_read(pid, NO_ID);
    LiveTrace *trace = trace_read(origin, pid);
    const ExplainReport result = {.explanation = explanation,
                                  .identity = {.snapshot = snapshot,
                                               .process = process ? process : &unknown,
                                               .origin = origin,
                                               .short_command = options->settings.view.short_command},
                                  .trace = trace,
                                  .all_mappings = options->settings.view.filter.all};
    if (options->format == FORMAT_JSON)
        format_explain_json(&result, out);
    else
        write_text(options, &result, out);
    live_trace_free(trace);
    origin_free(origin);
    snapshot_release(snapshot);
}

int command_explain(const Options *options)
{
    int32_t pid = 0;
    if (!read_pid(options->operands, &pid))
        return STATUS_USAGE;
    Buffer error = {0};
    Explanation *explanation = explain_read(pid, NO_ID, NULL, &error);
    if (!explanation) {
        report("%s", buffer_text(&error));
        buffer_free(&error);
        return STATUS_FAILURE;
    }
    Buffer text = {0};
    write_result(options, explanation, &text);
    explanation_free(explanation);
    return output_result(options, &text, STATUS_OK);
}
