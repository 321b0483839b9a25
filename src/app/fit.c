#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/output.h"
#include "gpumemtop/base/json.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/model/fit.h"
#include "gpumemtop/sample/sampler.h"

#include <inttypes.h>
#include <sys/param.h>

enum { HOLDERS_NAMED = 3 };

typedef struct {
    const Options *options;
    const Snapshot *snapshot;
    uint64_t needed_bytes;
    size_t count, fitting;
    PlaceList places;
} Fit;

typedef struct {
    const Process *process;
    uint64_t bytes;
} Holder;

typedef ARRAY(Holder) HolderList;

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const Holder *)b)->bytes, ((const Holder *)a)->bytes);
}

static HolderList holders_of(const Fit *fit, const Place *place)
{
    HolderList holders = {0};
    FOR_EACH (process, fit->snapshot->processes) {
        uint64_t bytes = process_bytes_on(process, place->gpu->index, place->instance);
        if (bytes)
            *ARRAY_PUSH(holders) = (Holder){process, bytes};
    }
    ARRAY_SORT(holders, largest_first);
    return holders;
}

static ShortText size(const Fit *fit, uint64_t bytes)
{
    return size_text(bytes, fit->options->settings.view.units);
}

static void add_holder(const Fit *fit, const Holder *holder, Buffer *text)
{
    const Process *process = holder->process;
    buffer_printf(text, "%s by PID %d", size(fit, holder->bytes).text, process->pid);
    if (process->state == STATE_ALIVE) {
        buffer_printf(text, " (%s, %s)", text_or(process->user, "?"), text_or(process->name, "?"));
        return;
    }
    buffer_printf(text, " (%s", PROCESS_STATES.items[process->state]);
    FOR_EACH (heir, fit->snapshot->processes)
        if (pid_list_has(heir->holds_for, process->pid))
            buffer_printf(text, ", %s %d", heir->holder_certain ? "holder" : "candidate", heir->pid);
    buffer_add(text, ")");
}

static void report_holders(const Fit *fit, const Place *place)
{
    HolderList holders = holders_of(fit, place);
    Buffer text = {0};
    for (size_t i = 0; i < holders.count && i < HOLDERS_NAMED; i++) {
        buffer_add(&text, i ? ", " : "");
        add_holder(fit, &holders.items[i], &text);
    }
    if (holders.count > HOLDERS_NAMED)
        buffer_printf(&text, ", and by %zu more", holders.count - HOLDERS_NAMED);
    if (place->instance == NO_ID && place->gpu->cause != CAUSE_NONE)
        buffer_printf(&text, "%s%s unattributed", text.length ? ", " : "",
                      size(fit, place->gpu->unattributed.bytes).text);
    for (size_t i = 0; place->instance == NO_ID && i < place->gpu->suspects.count; i++)
        buffer_printf(&text, "%s%d", i ? ", " : ", perhaps by PID ", place->gpu->suspects.items[i]);
    if (text.length)
        report("held there: %s", text.bytes);
    buffer_free(&text);
    ARRAY_FREE(holders);
}

static void report_miss(const Fit *fit)
{
    FOR_EACH (gpu, fit->snapshot->gpus)
        if (gpu->state != GPU_OK)
            report("GPU %d is left out (%s): %s", gpu->index, GPU_STATES.items[gpu->state],
                   text_or(gpu->message, "?"));
    if (fit->fitting == fit->places.count) {
        const char *visible = getenv("CUDA_VISIBLE_DEVICES");
        report("too few GPUs: %zu needed, %zu usable%s%s", fit->count, fit->places.count,
               visible ? " with CUDA_VISIBLE_DEVICES=" : "", text_or(visible, ""));
        return;
    }
    const Place *best = &fit->places.items[fit->fitting];
    Buffer text = {0};
    if (fit->fitting)
        buffer_printf(&text, "only %zu of the %zu GPUs needed can take %s; the next best", fit->fitting,
                      fit->count, size(fit, fit->needed_bytes).text);
    else
        buffer_printf(&text, "no GPU has %s free; the best", size(fit, fit->needed_bytes).text);
    buffer_printf(&text, ", GPU %d", best->gpu->index);
    if (best->instance != NO_ID)
        buffer_printf(&text, " MIG %d", best->instance);
    ShortText free = size(fit, best->free_bytes);
    bool looks_enough = text_equal(free.text, size(fit, fit->needed_bytes).text);
    report("%s, has %s%s and misses by %s", text.bytes, looks_enough ? "just under " : "", free.text,
           size(fit, fit->needed_bytes - best->free_bytes).text);
    buffer_free(&text);
    report_holders(fit, best);
}

static json_t *place_as_json(const Fit *fit, const Place *place)
{
    HolderList holders = holders_of(fit, place);
    json_t *list = json_array();
    FOR_EACH (holder, holders)
        json_array_append_new(list, json_pack("{si so so so}", "pid", holder->process->pid, "user",
                                              json_of_text(holder->process->user), "name",
                                              json_of_text(holder->process->name), "bytes",
                                              json_of_bytes(holder->bytes)));
    ARRAY_FREE(holders);
    const JsonMember members[] = {
        {"index", json_integer(place->gpu->index)},
        {"instance", json_of_id(place->instance)},
        {"uuid", json_string(place->uuid)},
        {"free_bytes", json_of_bytes(place->free_bytes)},
        {"fits", json_boolean(place->free_bytes >= fit->needed_bytes)},
        {"missing_bytes", json_of_bytes(size_minus(fit->needed_bytes, place->free_bytes))},
        {"processes", list},
    };
    return json_of_members(members, COUNT_OF(members));
}

static void write_result(const Fit *fit, Buffer *out)
{
    bool fits = fit->fitting >= fit->count;
    if (fit->options->format == FORMAT_TEXT) {
        for (size_t i = 0; fits && i < fit->count; i++)
            buffer_printf(out, "%s%s", fit->places.items[i].uuid, i + 1 < fit->count ? "," : "\n");
        return;
    }
    json_t *chosen = json_array();
    json_t *places = json_array();
    FOR_EACH (place, fit->places) {
        if (fits && json_array_size(chosen) < fit->count)
            json_array_append_new(chosen, json_string(place->uuid));
        json_array_append_new(places, place_as_json(fit, place));
    }
    json_write_line(json_pack("{so so sb so so}", "size_bytes", json_of_bytes(fit->needed_bytes), "count",
                              json_of_bytes(fit->count), "fits", fits, "uuids", chosen, "gpus", places),
                    out);
}

static int judge(Fit *fit)
{
    const char *reason = filter_why_no_figures(&fit->options->settings.view.filter, fit->snapshot);
    if (reason) {
        report("%s", reason);
        return STATUS_NO_GPU;
    }
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    fit->places = fit_places(fit->snapshot, &fit->options->settings.view.filter, visible);
    FOR_EACH (place, fit->places)
        fit->fitting += place->free_bytes >= fit->needed_bytes;
    if (fit_indices_are_ambiguous(fit->snapshot, visible, getenv("CUDA_DEVICE_ORDER")))
        report("the GPUs differ, so CUDA may number them otherwise than nvidia-smi; set "
               "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    if (fit->fitting < fit->count)
        report_miss(fit);
    else if (fit->count > 1 && fit->places.items[0].instance != NO_ID)
        report("these are MIG instances; a CUDA process may be able to use only one of them");
    if (fit->places.count)
        report("a CUDA context costs some hundred MiB on top, in each process; gpumemtop probe measures it");
    return fit->fitting < fit->count ? STATUS_FAILURE : STATUS_OK;
}

// "20 GB" may come as two arguments.
static bool read_size(char **operands, uint64_t *bytes)
{
    Buffer text = {0};
    for (char **word = operands; *word; word++)
        buffer_printf(&text, "%s%s", word == operands ? "" : " ", *word);
    const char *problem = size_parse(buffer_text(&text), bytes);
    if (!*operands)
        report("fit takes a size, such as 20G");
    else if (problem)
        report("size '%.60s': %s", text.bytes, problem);
    buffer_free(&text);
    return !problem;
}

int command_fit(const Options *options)
{
    Fit fit = {.options = options, .count = MAX(options->count, 1)};
    if (!read_size(options->operands, &fit.needed_bytes))
        return STATUS_USAGE;
    fit.snapshot = sampler_take_once(&(Filter){0});
    int status = command_check_gpu_list(&options->settings.view.filter, fit.snapshot);
    if (status == STATUS_OK) {
        Buffer text = {0};
        status = judge(&fit);
        write_result(&fit, &text);
        status = output_result(options, &text, status);
    }
    ARRAY_FREE(fit.places);
    snapshot_release(fit.snapshot);
    return status;
}
