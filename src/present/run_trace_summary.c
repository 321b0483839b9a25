// The sentence that the report of a trace leads with. It is about one process.
#include "gpumemtop/present/run_trace_text.h"

#include "gpumemtop/present/split_words.h"

static const SiteShare *largest_own_site(const GpuSplit *split)
{
    const SiteShare *largest = NULL;
    for (HoldingsKind kind = HOLDINGS_DEVICE; kind <= HOLDINGS_MANAGED; kind++)
        FOR_EACH (share, split->holdings[kind].sites)
            if (call_site_is_users_own(&share->site) && (!largest || share->bytes > largest->bytes))
                largest = share;
    return largest;
}

// Each of the functions that add a clause returns whether it had anything to say.
static bool add_leak_clause(const GpuSplit *last, Units units, Buffer *text)
{
    const SiteShare *largest = largest_own_site(last);
    if (!largest)
        return false;
    uint64_t bytes = split_own_bytes(last);
    buffer_printf(text, "; your code never freed %s", size_text(bytes, units).text);
    if (!call_site_has_place(&largest->site))
        return true;
    if (largest->bytes == bytes)
        buffer_add(text, ", allocated");
    else if (largest->bytes > bytes / 2)
        buffer_add(text, ", most of it allocated");
    else
        buffer_printf(text, ", %s of it allocated", size_text(largest->bytes, units).text);
    split_words_where(&largest->site, text);
    return true;
}

static bool add_reset_clause(const GpuSplit *last, Units units, Buffer *text)
{
    uint64_t bytes = last->holdings[HOLDINGS_RESET].bytes;
    if (bytes > 0)
        buffer_printf(text, "; %s was freed only by cudaDeviceReset or the end of a context",
                      size_text(bytes, units).text);
    return bytes > 0;
}

static void add_largest_site_clause(const GpuSplit *peak, Buffer *text)
{
    const Holdings *device = &peak->holdings[HOLDINGS_DEVICE];
    const SiteShare *largest = device->sites.items;
    if (device->sites.count == 0 || !call_site_has_place(&largest->site) ||
        largest->bytes <= device->bytes / 2)
        return;
    buffer_add(text, "; it allocated the most");
    split_words_where(&largest->site, text);
}

static void add_peak_sentence(const RunResult *result, const GpuSplit *peak, Units units, Buffer *text)
{
    buffer_add(text, "At its peak, ");
    split_words_process(peak, text);
    size_t processes = run_trace_process_count(result->trace);
    if (processes > 1)
        buffer_printf(text, ", one of %zu processes,", processes);
    buffer_add(text, " held ");
    split_words_makeup(peak, units, text);

    // A program that failed had no chance to free anything.
    const GpuSplit *last = run_trace_last_split(peak);
    bool had_chance = last->moment == MOMENT_EXIT && result->exit_status == 0;
    bool has_said = had_chance && (add_leak_clause(last, units, text) || add_reset_clause(last, units, text));
    has_said = has_said || split_words_growth(peak, text);
    if (split_ran_out_of_memory(peak))
        buffer_add(text, "; it ran out of memory and went on");
    else if (!has_said)
        add_largest_site_clause(peak, text);
}

const char *run_trace_summary(Arena *arena, const RunResult *result, Units units)
{
    if (!result->trace || result->trace->splits.count == 0)
        return NULL;
    const GpuSplit *peak = run_trace_peaks(arena, result->trace).items[0];
    Buffer text = {0};
    const Failure *failure = split_last_failure(peak, OUTCOME_NONE);
    if (failure && result->exit_status != 0) {
        split_words_process(peak, &text);
        buffer_add(&text, " ran out of memory: ");
        split_words_failure(peak, failure, 1, units, &text);
    } else {
        add_peak_sentence(result, peak, units, &text);
    }
    const char *summary = arena_printf(arena, "%s.", buffer_text(&text));
    buffer_free(&text);
    return summary;
}
