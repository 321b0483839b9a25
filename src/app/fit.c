// The command `fit`: which GPUs have room for a job.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/output.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/format/command_json.h"
#include "gpumemtop/present/fit_text.h"
#include "gpumemtop/sample/sampler.h"

#include <sys/param.h>

static bool read_size(char **operands, uint64_t *bytes)
{
    if (!operands[0]) {
        report("fit takes a size, such as 20G");
        return false;
    }
    // "20 GB" may come as two arguments.
    Buffer text = {0};
    buffer_add(&text, operands[0]);
    for (char **word = operands + 1; *word; word++)
        buffer_printf(&text, " %s", *word);
    const char *problem = size_parse(buffer_text(&text), bytes);
    if (problem)
        report("size '%.60s': %s", buffer_text(&text), problem);
    buffer_free(&text);
    return !problem;
}

static int exit_status(const Fit *fit)
{
    if (fit->no_figures_reason)
        return STATUS_NO_GPU;
    return fit->fits ? STATUS_OK : STATUS_FAILURE;
}

static int print_result(const Options *options, const Fit *fit)
{
    Arena arena = {0};
    Remarks messages = fit_messages(&arena, fit, options->settings.view.units);
    FOR_EACH (message, messages)
        report("%s", *message);
    arena_free(&arena);

    Buffer text = {0};
    if (options->format == FORMAT_JSON)
        format_fit_json(fit, &text);
    else
        fit_text(fit, &text);
    return output_result(options, &text, exit_status(fit));
}

int command_fit(const Options *options)
{
    FitRequest request = {.gpu_count = MAX(options->count, 1),
                          .filter = &options->settings.view.filter,
                          .visible_devices = getenv("CUDA_VISIBLE_DEVICES"),
                          .device_order = getenv("CUDA_DEVICE_ORDER")};
    if (!read_size(options->operands, &request.bytes))
        return STATUS_USAGE;
    const Snapshot *snapshot = sampler_take_once(&(Filter){0});
    int status = command_check_gpu_list(request.filter, snapshot);
    if (status == STATUS_OK) {
        Fit fit = fit_find(snapshot, &request);
        status = print_result(options, &fit);
        fit_free(&fit);
    }
    snapshot_release(snapshot);
    return status;
}
