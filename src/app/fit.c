// The command `fit`: which GPUs have room for a job.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/fit_wait.h"
#include "gpumemtop/app/output.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/format/command_json.h"
#include "gpumemtop/present/fit_text.h"
#include "gpumemtop/sample/sampler.h"

#include <math.h>
#include <sys/param.h>

static const double SAMPLE_DELAY_SECONDS = 1;

static bool read_size(const Options *options, uint64_t *bytes)
{
    char **operands = options->operands;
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
    bool may_hold_time = isinf(options->wait_seconds) && operands[1];
    if (problem)
        report("size '%.60s': %s%s", buffer_text(&text), problem,
               may_hold_time ? "; give a time as --wait=TIME" : "");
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
    Remarks messages = fit_messages(&arena, fit, &options->settings.view);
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

typedef struct {
    const FitRequest *request;
    FitWait wait;
    size_t sample_count;
} Search;

// Returns the exit status, or NO_ID if another sample is needed.
static int try_sample(Search *search, const Snapshot *snapshot)
{
    if (++search->sample_count == 1) {
        int status = command_check_gpu_list(search->request->filter, snapshot);
        if (status != STATUS_OK)
            return status;
    }
    Fit fit = fit_find(snapshot, search->request);
    // A driver that has worked may come back.
    const FitOutlook outlook = {.fits = fit.fits,
                                .is_possible =
                                    fit.no_figures_reason ? search->sample_count > 1 : fit_is_possible(&fit),
                                .awaits_verdict = fit_awaits_verdict(&fit)};
    int status = fit_wait_goes_on(&search->wait, outlook) ? NO_ID : print_result(search->wait.options, &fit);
    fit_free(&fit);
    return status;
}

static int search_until_answered(const Options *options, const FitRequest *request)
{
    Search search = {.request = request, .wait.options = options};
    const SampleRequest sampling = {.delay_seconds = SAMPLE_DELAY_SECONDS,
                                    .wait_for_driver = true,
                                    .last = !options->idle_only && options->wait_seconds == 0};
    Sampler *sampler = sampler_new(options->timeout_seconds);
    int status = NO_ID;
    double tick = clock_now();
    while (status == NO_ID) {
        sampler_wait(sampler, &sampling, tick, -1);
        const Snapshot *snapshot = sampler_take(sampler, &sampling);
        status = try_sample(&search, snapshot);
        snapshot_release(snapshot);
        tick = clock_next_tick(tick, SAMPLE_DELAY_SECONDS);
    }
    sampler_free(sampler);
    return status;
}

int command_fit(const Options *options)
{
    FitRequest request = {.gpu_count = MAX(options->count, 1),
                          .idle_only = options->idle_only,
                          .by_index = options->print_indices,
                          .filter = &options->settings.view.filter};
    if (!read_size(options, &request.bytes))
        return STATUS_USAGE;
    if (options->settings.hosts.count > 0)
        return command_fit_on_hosts(options, &request);
    // These are about this machine only.
    request.visible_devices = getenv("CUDA_VISIBLE_DEVICES");
    request.device_order = getenv("CUDA_DEVICE_ORDER");
    return search_until_answered(options, &request);
}
