// A section of the report for each traced process, or a line if there are many.
#include "gpumemtop/present/run_trace_text.h"

#include "gpumemtop/present/split_table.h"
#include "gpumemtop/present/split_words.h"

// One that leaked or ran out of memory is worth a section for longer than a healthy one.
enum { MOST_HEALTHY_IN_FULL = 2, MOST_IN_FULL = 8, MOST_IN_BRIEF = 16, INDENT = 2 };

static void draw_paragraph(Page *page, int indent, const char *text)
{
    page_line(page);
    page_pad_to(page, STYLE_PLAIN, indent);
    page_wrap(page, STYLE_PLAIN, indent + INDENT, text);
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
    if (split_own_bytes(last) == 0)
        draw_paragraph(page, INDENT, "Libraries hold all of it, and they often keep memory to the end.");
}

static void draw_in_full(Page *page, const GpuSplit *peak, const RunStyle *style)
{
    const GpuSplit *last = run_trace_last_split(peak);
    Buffer title = {0};
    split_words_process(peak, &title);
    buffer_add(&title, " at its peak");
    if (peak->command && !style->short_command)
        buffer_printf(&title, ": %s", peak->command);
    page_line(page);
    draw_paragraph(page, 0, buffer_text(&title));
    buffer_free(&title);

    split_draw_table(page, peak, style->all);
    split_draw_growth(page, peak);
    draw_unfreed(page, peak, last, style->all);
    const Holdings *reset = &last->holdings[HOLDINGS_RESET];
    if (reset->bytes > 0) {
        page_line(page);
        page_printf(page, STYLE_PLAIN, "Freed only by cudaDeviceReset or the end of a context: %s",
                    size_text(reset->bytes, page->units).text);
        split_draw_holdings(page, reset, style->all);
    }
    split_draw_failures(page, peak, style->all);
}

static void draw_in_brief(Page *page, const GpuSplit *peak)
{
    Buffer text = {0};
    split_words_process(peak, &text);
    buffer_add(&text, ": ");
    split_words_makeup(peak, page->units, &text);
    buffer_printf(&text, "; %s not freed",
                  size_text(split_unfreed_bytes(run_trace_last_split(peak)), page->units).text);
    draw_paragraph(page, INDENT, buffer_text(&text));
    buffer_free(&text);
}

static bool is_healthy(const GpuSplit *peak)
{
    return peak->failures.count == 0 && split_own_bytes(run_trace_last_split(peak)) == 0;
}

static void draw_processes(Page *page, const RunTrace *trace, const RunStyle *style)
{
    Arena arena = {0};
    SplitRefs peaks = run_trace_peaks(&arena, trace);
    SplitRefs others = {0};
    size_t in_full = 0;
    FOR_EACH (peak, peaks) {
        if (style->all || in_full < (is_healthy(*peak) ? MOST_HEALTHY_IN_FULL : MOST_IN_FULL)) {
            draw_in_full(page, *peak, style);
            in_full++;
        } else {
            SPAN_APPEND(&arena, others, *peak);
        }
    }
    if (others.count > 0) {
        page_line(page);
        draw_paragraph(page, 0,
                       arena_printf(&arena, "And %zu more, which --all shows in full:", others.count));
    }
    for (size_t i = 0; i < others.count && i < MOST_IN_BRIEF; i++)
        draw_in_brief(page, others.items[i]);
    arena_free(&arena);
}

static bool has_own_site_without_line(const RunTrace *trace)
{
    FOR_EACH (split, trace->splits) {
        FOR_EACH (share, split->holdings[HOLDINGS_DEVICE].sites) {
            const CallSite *site = &share->site;
            bool has_line = site->python.path || (site->code.count > 0 && site->code.items[0].line > 0);
            if (call_site_is_users_own(site) && !has_line)
                return true;
        }
    }
    return false;
}

static const char *advice_on_names(const RunTrace *trace)
{
    if (trace->lacks_addr2line)
        return "For functions, files and lines, install addr2line, which is a part of binutils.";
    if (has_own_site_without_line(trace))
        return "For files and lines, compile with -g, and keep the program until the report is out.";
    return NULL;
}

void run_trace_details(const RunTrace *trace, const RunStyle *style, Buffer *out)
{
    Page page = {.width = style->width, .units = style->units};
    draw_processes(&page, trace, style);
    const char *advice = advice_on_names(trace);
    if (advice) {
        page_line(&page);
        draw_paragraph(&page, 0, advice);
    }
    page_to_text(&page, out);
    page_free(&page);
}
