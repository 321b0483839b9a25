// The command `probe`: the free memory that a CUDA program sees, and the size of its context.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/output.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/format/command_json.h"
#include "gpumemtop/gpu/nvidia/probe.h"
#include "gpumemtop/host/explain_reader.h"
#include "gpumemtop/present/probe_text.h"

static const double DEFAULT_TIMEOUT_SECONDS = 20;

// Returns whether there were any.
static bool report_errors(const Probe *probe)
{
    bool has_errors = false;
    FOR_EACH (gpu, probe->gpus) {
        if (gpu->error) {
            report("CUDA device %d: %s", gpu->ordinal, gpu->error);
            has_errors = true;
        }
    }
    if (probe->error) {
        report("%s", probe->error);
        has_errors = true;
    }
    return has_errors;
}

static bool has_figures(const Probe *probe)
{
    FOR_EACH (gpu, probe->gpus)
        if (gpu->cuda_free.known || gpu->nvml_free.known)
            return true;
    return false;
}

static void write_text(const Settings *settings, const Probe *probe, Buffer *out)
{
    Page page = {.width = UNLIMITED_WIDTH, .ascii = settings->ascii, .units = settings->view.units};
    probe_draw(&page, probe);
    page_to_text(&page, out);
    page_free(&page);
}

int command_probe(const Options *options)
{
    double timeout_seconds =
        options->timeout_seconds > 0 ? options->timeout_seconds : DEFAULT_TIMEOUT_SECONDS;
    Probe probe = probe_run(timeout_seconds, explain_read_uva);
    int status = report_errors(&probe) ? STATUS_FAILURE : STATUS_OK;
    if (!has_figures(&probe))
        status = STATUS_NO_GPU;

    Buffer text = {0};
    if (options->format == FORMAT_JSON)
        format_probe_json(&probe, &text);
    else
        write_text(&options->settings, &probe, &text);
    arena_free(&probe.arena);
    return output_result(options, &text, status);
}
