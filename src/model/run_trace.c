// Figures over all the traced processes of a command.
#include "gpumemtop/model/run_trace.h"

#include <sys/param.h>

Figure run_trace_unfreed(const RunTrace *trace)
{
    if (trace->splits.count == 0 || trace->untraced.count > 0)
        return FIGURE_UNKNOWN;
    uint64_t bytes = 0;
    FOR_EACH (split, trace->splits) {
        if (split->moment == MOMENT_NOW)
            return FIGURE_UNKNOWN;
        if (split->moment == MOMENT_EXIT)
            bytes += split_unfreed_bytes(split);
    }
    return figure_of(bytes);
}

size_t run_trace_process_count(const RunTrace *trace)
{
    size_t count = 0;
    FOR_EACH (split, trace->splits)
        if (split == trace->splits.items || split->pid != split[-1].pid)
            count++;
    return count;
}

uint64_t run_trace_highest_peak(const RunTrace *trace)
{
    uint64_t highest = 0;
    FOR_EACH (split, trace->splits)
        highest = MAX(highest, split_known_bytes(split));
    return highest;
}

static int most_telling_first(const void *a, const void *b)
{
    const GpuSplit *first = *(const GpuSplit *const *)a;
    const GpuSplit *second = *(const GpuSplit *const *)b;
    bool first_failed = split_last_failure(first, OUTCOME_NONE) != NULL;
    bool second_failed = split_last_failure(second, OUTCOME_NONE) != NULL;
    if (first_failed != second_failed)
        return first_failed ? -1 : 1;
    uint64_t first_leaked = split_own_bytes(run_trace_last_split(first));
    uint64_t second_leaked = split_own_bytes(run_trace_last_split(second));
    if (first_leaked != second_leaked)
        return COMPARE(second_leaked, first_leaked);
    if (split_known_bytes(first) != split_known_bytes(second))
        return COMPARE(split_known_bytes(second), split_known_bytes(first));
    return COMPARE(first, second);
}

SplitRefs run_trace_peaks(Arena *arena, const RunTrace *trace)
{
    SplitRefs peaks = {0};
    FOR_EACH (split, trace->splits)
        if (split->moment == MOMENT_PEAK)
            *SPAN_PUSH(arena, peaks) = split;
    ARRAY_SORT(peaks, most_telling_first);
    return peaks;
}
