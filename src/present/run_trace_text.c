// Words the trace of a whole command: its one sentence, and a section for each process.
#include "gpumemtop/present/run_trace_text.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/present/split_table.h"
#include "gpumemtop/present/split_words.h"

enum { MOST_PROCESSES_IN_FULL = 2, MOST_PROCESSES_IN_BRIEF = 16 };

// Of its exit, or of the present.
static const GpuSplit *last_split_of(const GpuSplit *peak)
{
    return peak + 1;
}

// Libraries keep memory to the end by design, so only the user's own code counts here.
typedef struct {
    uint64_t bytes;
    const SiteShare *largest;
    const GpuSplit *split; // of the largest
} OwnLeaks;

static OwnLeaks find_own_leaks(const RunTrace *trace)
{
    OwnLeaks leaks = {0};
    FOR_EACH (split, trace->splits) {
        for (HoldingsKind kind = HOLDINGS_DEVICE; split->moment == MOMENT_EXIT && kind <= HOLDINGS_MANAGED;
             kind++) {
            FOR_EACH (share, split->holdings[kind].sites) {
                if (!call_site_is_users_own(&share->site))
                    continue;
                leaks.bytes += share->bytes;
                if (!leaks.largest || share->bytes > leaks.largest->bytes)
                    leaks = (OwnLeaks){leaks.bytes, share, split};
            }
        }
    }
    return leaks;
}

static bool has_place(const CallSite *site)
{
    return site->code.count > 0 || site->python.path;
}

static void add_leak_clause(const OwnLeaks *leaks, Units units, Buffer *text)
{
    buffer_printf(text, "; your code never freed %s", size_text(leaks->bytes, units).text);
    if (!has_place(&leaks->largest->site))
        return;
    uint64_t largest_bytes = leaks->largest->bytes;
    if (largest_bytes == leaks->bytes)
        buffer_add(text, ", allocated");
    else if (largest_bytes > leaks->bytes / 2)
        buffer_add(text, ", most of it allocated");
    else
        buffer_printf(text, ", %s of it allocated", size_text(largest_bytes, units).text);
    split_words_where(&leaks->largest->site, text);
}

static void add_largest_site_clause(const GpuSplit *peak, Buffer *text)
{
    const Holdings *device = &peak->holdings[HOLDINGS_DEVICE];
    const SiteShare *largest = device->sites.items;
    if (device->sites.count == 0 || !has_place(&largest->site) || largest->bytes <= device->bytes / 2)
        return;
    buffer_add(text, "; most of what it allocated was asked for");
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
    OwnLeaks leaks = find_own_leaks(result->trace);
    if (leaks.largest && result->exit_status == 0)
        add_leak_clause(&leaks, units, text);
    else
        add_largest_site_clause(peak, text);
    if (peak->failures.count > 0)
        buffer_add(text, "; it ran out of memory and went on");
}

const char *run_trace_summary(Arena *arena, const RunResult *result, Units units)
{
    const GpuSplit *peak = result->trace ? run_trace_main_peak(result->trace) : NULL;
    if (!peak)
        return NULL;
    Buffer text = {0};
    const Failure *failure = split_last_failure(peak);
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

static bool has_cache(const Holdings *holdings)
{
    FOR_EACH (share, holdings->sites)
        if (call_site_is_cache(&share->site))
            return true;
    return false;
}

static bool holds_the_same(const GpuSplit *a, const GpuSplit *b)
{
    for (HoldingsKind kind = HOLDINGS_DEVICE; kind <= HOLDINGS_MANAGED; kind++) {
        const Holdings *first = &a->holdings[kind];
        const Holdings *second = &b->holdings[kind];
        if (first->sites.count != second->sites.count)
            return false;
        for (size_t i = 0; i < first->sites.count; i++)
            if (first->sites.items[i].bytes != second->sites.items[i].bytes ||
                !call_site_equal(&first->sites.items[i].site, &second->sites.items[i].site))
                return false;
    }
    return true;
}

static void draw_unfreed(Page *page, const GpuSplit *peak, const GpuSplit *last, bool all)
{
    uint64_t bytes = split_unfreed_bytes(last);
    page_line(page);
    page_put(page, STYLE_PLAIN,
             last->moment == MOMENT_EXIT ? "Never freed: " : "Still running, and not freed yet: ");
    page_put(page, STYLE_PLAIN, bytes > 0 ? size_text(bytes, page->units).text : "nothing");
    if (bytes == 0)
        return;
    if (holds_the_same(peak, last)) {
        page_put(page, STYLE_PLAIN, ", the same blocks as at the peak");
    } else {
        split_draw_holdings(page, &last->holdings[HOLDINGS_DEVICE], all);
        split_draw_holdings(page, &last->holdings[HOLDINGS_MANAGED], all);
    }
    if (has_cache(&last->holdings[HOLDINGS_DEVICE])) {
        page_line(page);
        page_put(page, STYLE_PLAIN,
                 "  A framework keeps its cache to the end. Its sites are the lines that made it grow.");
    }
}

static void draw_in_full(Page *page, const GpuSplit *peak, const GpuSplit *last, bool all)
{
    Buffer title = {0};
    split_words_process(peak, &title);
    page_line(page);
    page_line(page);
    page_printf(page, STYLE_PLAIN, "%s at its peak:", buffer_text(&title));
    buffer_free(&title);
    split_draw_table(page, peak, all);
    draw_unfreed(page, peak, last, all);
    const Holdings *reset = &last->holdings[HOLDINGS_RESET];
    if (reset->bytes > 0) {
        page_line(page);
        page_printf(page, STYLE_PLAIN, "Freed only by cudaDeviceReset or the end of a context: %s",
                    size_text(reset->bytes, page->units).text);
        split_draw_holdings(page, reset, all);
    }
    split_draw_failures(page, peak);
}

static void draw_in_brief(Page *page, const GpuSplit *peak, const GpuSplit *last)
{
    Buffer text = {0};
    split_words_process(peak, &text);
    buffer_add(&text, ": ");
    split_words_makeup(peak, page->units, &text);
    page_line(page);
    page_printf(page, STYLE_PLAIN, "  %s; %s not freed", buffer_text(&text),
                size_text(split_unfreed_bytes(last), page->units).text);
    split_draw_failures(page, peak);
    buffer_free(&text);
}

static void draw_processes(Page *page, const RunTrace *trace, bool all)
{
    ARRAY(const GpuSplit *) peaks = {0};
    FOR_EACH (split, trace->splits)
        if (split->moment == MOMENT_PEAK)
            *ARRAY_PUSH(peaks) = split;
    ARRAY_SORT(peaks, run_trace_compare_peaks);
    const GpuSplit *leakiest = find_own_leaks(trace).split;
    ARRAY(const GpuSplit *) others = {0};
    for (size_t i = 0; i < peaks.count; i++) {
        const GpuSplit *last = last_split_of(peaks.items[i]);
        if (all || i < MOST_PROCESSES_IN_FULL || last == leakiest)
            draw_in_full(page, peaks.items[i], last, all);
        else
            *ARRAY_PUSH(others) = peaks.items[i];
    }
    if (others.count > 0) {
        page_line(page);
        page_line(page);
        page_printf(page, STYLE_PLAIN, "%zu more at their peaks; --all shows each in full:", others.count);
    }
    for (size_t i = 0; i < others.count && i < MOST_PROCESSES_IN_BRIEF; i++)
        draw_in_brief(page, others.items[i], last_split_of(others.items[i]));
    ARRAY_FREE(others);
    ARRAY_FREE(peaks);
}

static bool has_own_site_without_line(const RunTrace *trace)
{
    FOR_EACH (split, trace->splits)
        FOR_EACH (share, split->holdings[HOLDINGS_DEVICE].sites) {
            const CallSite *site = &share->site;
            bool has_line = site->python.path || (site->code.count > 0 && site->code.items[0].path);
            if (call_site_is_users_own(site) && !has_line)
                return true;
        }
    return false;
}

void run_trace_details(const RunTrace *trace, Units units, bool all, Buffer *out)
{
    Page page = {.width = UNLIMITED_WIDTH, .units = units};
    draw_processes(&page, trace, all);
    page_to_text(&page, out);
    page_free(&page);
    if (trace->lacks_addr2line)
        buffer_add(out,
                   "\nFor functions, files and lines, install addr2line, which is a part of binutils.\n");
    else if (has_own_site_without_line(trace))
        buffer_add(out,
                   "\nFor files and lines, compile with -g, and keep the program until the report is out.\n");
}
