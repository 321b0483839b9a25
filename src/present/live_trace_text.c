// Draws the present splits of a process, or says why there are none.
#include "gpumemtop/present/live_trace_text.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/present/split_table.h"
#include "gpumemtop/present/split_words.h"

enum { OLDEST_CURRENT_MS = 5000 };

void live_trace_draw_summary(Page *page, const LiveTrace *trace)
{
    if (!live_trace_has_splits(trace))
        return;
    const GpuSplit *largest = trace->splits.items;
    FOR_EACH (split, trace->splits)
        if (split_known_bytes(split) > split_known_bytes(largest))
            largest = split;
    Buffer text = {0};
    buffer_add(&text, "The process holds ");
    split_words_makeup(largest, page->units, &text);
    split_words_growth(largest, &text);
    buffer_add(&text, ".");
    page_paragraph(page, STYLE_BOLD, 0, &text);
}

void live_trace_draw_splits(Page *page, const LiveTrace *trace, int64_t now_ms, bool all_sites)
{
    if (!live_trace_has_splits(trace))
        return;
    if (now_ms - trace->time_ms > OLDEST_CURRENT_MS) {
        page_line(page);
        page_printf(page, STYLE_WARN, "The trace is old: this is how it was at %s.",
                    clock_local_text(trace->time_ms, false).text);
    }
    FOR_EACH (split, trace->splits) {
        split_draw_table(page, split, all_sites);
        split_draw_growth(page, split);
        split_draw_failures(page, split, all_sites);
        page_line(page);
    }
}

void live_trace_draw_advice(Page *page, const LiveTrace *trace)
{
    if (live_trace_has_splits(trace) && !trace->problem)
        return;
    Buffer text = {0};
    if (!trace)
        buffer_add(&text, "To see inside its GPU memory, start it with: gpumemtop run --trace -- COMMAND");
    else if (trace->problem)
        buffer_printf(&text, "It runs under --trace, but %s.", trace->problem);
    else
        buffer_add(&text, "It runs under --trace, which has no figures for it yet.");
    page_paragraph(page, trace ? STYLE_WARN : STYLE_DIM, 0, &text);
}
