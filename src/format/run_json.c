// The report of `run` as JSON.
#include "gpumemtop/format/command_json.h"

#include "gpumemtop/base/json.h"
#include "gpumemtop/log/split_json.h"
#include "gpumemtop/present/limit_text.h"
#include "gpumemtop/present/run_text.h"
#include "gpumemtop/present/run_trace_text.h"

#include <math.h>

static json_t *json_of_gpu(Arena *arena, const RunGpu *gpu)
{
    const JsonMember members[] = {
        {"index", json_integer(gpu->index)},
        {"uuid", json_of_text(arena_cleaned(arena, gpu->uuid))},
        {"peak_bytes", json_of_figure(gpu->peak)},
    };
    return json_of_members(members, COUNT_OF(members));
}

static json_t *json_of_leftovers(Arena *arena, const RunLeftovers *leftovers)
{
    json_t *processes = json_array();
    FOR_EACH (leftover, *leftovers) {
        const JsonMember members[] = {
            {"pid", json_integer(leftover->pid)},
            {"name", json_of_text(arena_cleaned(arena, leftover->name))},
        };
        json_array_append_new(processes, json_of_members(members, COUNT_OF(members)));
    }
    return processes;
}

static json_t *json_of_limits(const RunResult *result)
{
    json_t *limits = json_array();
    for (size_t kind = 0; kind < RUN_LIMIT_COUNT; kind++) {
        const RunLimit *limit = &result->limits[kind];
        if (!limit->most.known)
            continue;
        const JsonMember members[] = {
            {"name", json_string(RUN_LIMIT_NAMES[kind])},
            {"limit_bytes", json_of_figure(limit->most)},
            {"measured_bytes", json_of_figure(limit->measured)},
            {"met", json_boolean(!run_limit_fails(limit))},
        };
        json_array_append_new(limits, json_of_members(members, COUNT_OF(members)));
    }
    return limits;
}

void format_run_json(const RunResult *result, bool short_command, Buffer *out)
{
    Arena arena = {0};
    const RunPeaks *peaks = &result->peaks;
    bool has_splits = result->trace && result->trace->splits.count > 0;
    json_t *gpus = json_array();
    FOR_EACH (gpu, peaks->gpus)
        json_array_append_new(gpus, json_of_gpu(&arena, gpu));
    const JsonMember members[] = {
        {"command", json_of_text(result->command)},
        {"exit_status", json_of_id(result->exit_status)},
        {"signal", json_of_id(result->signal)},
        {"seconds", json_of_real(result->seconds)},
        {"gpu_peak_bytes", json_of_figure(peaks->gpu_peak)},
        {"gpus", gpus},
        {"rss_peak_bytes", json_of_bytes(peaks->rss_peak_bytes)},
        {"rss_sum_peak_bytes", json_of_bytes(peaks->rss_sum_peak_bytes)},
        {"huge_sum_peak_bytes", json_of_bytes(peaks->huge_sum_peak_bytes)},
        {"poll_seconds", json_of_real(result->poll_seconds)},
        {"samples", json_of_bytes(peaks->gpu_samples)},
        {"longest_gap_seconds", json_of_real(peaks->gpu_samples > 0 ? peaks->longest_gap_seconds : NAN)},
        {"still_running", json_of_leftovers(&arena, &peaks->leftovers)},
        {"warning", json_of_text(run_warning(&arena, result))},
        {"limits", json_of_limits(result)},
        {"unfreed_bytes", json_of_figure(result->limits[LIMIT_UNFREED].measured)},
        {"trace_summary", json_of_text(run_trace_summary(&arena, result, UNITS_AUTO))},
        {"trace", has_splits ? json_of_splits(result->trace->splits, short_command) : json_null()},
    };
    json_write_line(json_of_members(members, COUNT_OF(members)), out);
    arena_free(&arena);
}
