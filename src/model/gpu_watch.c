// Measures the context whenever it can, and keeps the moment at which the process held the most.
#include "gpumemtop/model/gpu_watch.h"

#include <sys/param.h>

static uint64_t bytes_of(const WatchedMoment *moment)
{
    return trace_parts_total(&moment->parts) + moment->context.bytes;
}

// Completes the tracer's parts with the context of the last reading.
static WatchedMoment moment_of(const GpuWatch *watch, TraceParts parts)
{
    const WatchedMoment *measured = &watch->measured;
    WatchedMoment moment = {.parts = parts, .context = measured->context};
    moment.is_estimate = trace_parts_total(&parts) != trace_parts_total(&measured->parts);
    if (!moment.context.known)
        return moment;
    // The tracer learns late that a launch has enlarged the stacks. That reading may have had them as
    // context.
    uint64_t new_stack_bytes = size_minus(parts.stacks, measured->parts.stacks);
    moment.context.bytes = MAX(size_minus(moment.context.bytes, new_stack_bytes), watch->least_context_bytes);
    return moment;
}

// `peak_event` is 0 for the present tallies.
static void keep_peak(GpuWatch *watch, const TraceCopy *copy, const TraceGpu *gpu, WatchedMoment moment,
                      uint64_t peak_event)
{
    watch->peak = moment;
    watch->peak_event = peak_event;
    watch->events_at_copy = copy->head.events;
    watch->peak_tallies.count = 0;
    FOR_EACH (site, copy->sites)
        *ARRAY_PUSH(watch->peak_tallies) = peak_event ? trace_site_at_peak(site, gpu) : site->now;
}

static void follow_tracers_peak(GpuWatch *watch, const TraceCopy *copy, const TraceGpu *gpu)
{
    if (gpu->peak_event != watch->seen_peak_event) {
        watch->seen_peak_event = gpu->peak_event;
        WatchedMoment moment = moment_of(watch, gpu->peak);
        if (bytes_of(&moment) >= bytes_of(&watch->peak))
            keep_peak(watch, copy, gpu, moment, gpu->peak_event);
    } else if (watch->peak_event == gpu->peak_event && watch->events_at_copy != copy->head.events) {
        // Its blocks may have got their lines of Python since.
        keep_peak(watch, copy, gpu, watch->peak, gpu->peak_event);
    }
}

// Returns whether the reading is of use.
static bool measure_context(GpuWatch *watch, const TraceGpu *gpu, DriverReading reading)
{
    uint64_t traced_bytes = trace_parts_total(&gpu->now);
    if (!reading.bytes.known || reading.bytes.bytes < traced_bytes)
        return false;
    uint64_t context_bytes = reading.bytes.bytes - traced_bytes;
    bool is_first = !watch->measured.context.known;
    if (!is_first && reading.may_be_shrinking && context_bytes < watch->measured.context.bytes)
        return false;
    watch->measured = (WatchedMoment){.parts = gpu->now, .context = figure_of(context_bytes)};
    if (is_first || context_bytes < watch->least_context_bytes)
        watch->least_context_bytes = context_bytes;
    return true;
}

// Programs allocate, launch and then free, and a launch can enlarge the context. So a peak that has passed
// since the previous reading gets the context of this one, if that makes it higher.
static void complete_passed_peak(GpuWatch *watch, const TraceCopy *copy, const TraceGpu *gpu)
{
    WatchedMoment moment = moment_of(watch, gpu->peak);
    bool has_visited_peak = watch->was_at_peak || watch->peak_visits != gpu->peak_visits;
    if (has_visited_peak && bytes_of(&moment) > bytes_of(&watch->peak))
        keep_peak(watch, copy, gpu, moment, gpu->peak_event);
}

// The context can grow later too, so the process's peak need not be the tracer's.
static void follow_reading(GpuWatch *watch, const TraceCopy *copy, const TraceGpu *gpu)
{
    bool is_at_peak = trace_parts_total(&gpu->now) == trace_parts_total(&gpu->peak);
    if (!is_at_peak)
        complete_passed_peak(watch, copy, gpu);
    watch->was_at_peak = is_at_peak;
    watch->peak_visits = gpu->peak_visits;

    bool replaces_estimate = is_at_peak && watch->peak_event == gpu->peak_event && watch->peak.is_estimate;
    bool is_higher = bytes_of(&watch->measured) > bytes_of(&watch->peak) || !watch->peak.context.known;
    bool is_newer =
        bytes_of(&watch->measured) == bytes_of(&watch->peak) && watch->events_at_copy != copy->head.events;
    if (!replaces_estimate && !is_higher && !is_newer)
        return;
    if (is_at_peak)
        keep_peak(watch, copy, gpu, moment_of(watch, gpu->peak), gpu->peak_event);
    else
        keep_peak(watch, copy, gpu, watch->measured, 0);
}

void gpu_watch_update(GpuWatch *watch, const TraceCopy *copy, unsigned gpu_number, DriverReading reading)
{
    const TraceGpu *gpu = &copy->head.gpus[gpu_number];
    follow_tracers_peak(watch, copy, gpu);
    if (measure_context(watch, gpu, reading))
        follow_reading(watch, copy, gpu);
}

WatchedMoment gpu_watch_now(const GpuWatch *watch, const TraceGpu *gpu)
{
    if (gpu->context_count == 0 && trace_parts_total(&gpu->now) == 0)
        return (WatchedMoment){.context = figure_of(0)};
    return moment_of(watch, gpu->now);
}

void gpu_watch_free(GpuWatch *watch)
{
    ARRAY_FREE(watch->peak_tallies);
}
