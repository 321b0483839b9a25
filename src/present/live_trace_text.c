// Puts the present splits of a process together with what is growing in them.
#include "gpumemtop/present/live_trace_text.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/present/split_table.h"
#include "gpumemtop/present/split_words.h"

enum { MOST_GROWING_SITES = 5, OLDEST_CURRENT_MS = 5000 };

typedef struct {
    const SiteShare *share;
    HoldingsKind kind;
} Growing;

typedef ARRAY(Growing) GrowingSites;

static int fastest_first(const void *a, const void *b)
{
    return COMPARE(((const Growing *)b)->share->growth, ((const Growing *)a)->share->growth);
}

// The caller frees the result.
static GrowingSites find_growing(const LiveTrace *trace)
{
    GrowingSites sites = {0};
    FOR_EACH (split, trace->splits)
        for (HoldingsKind kind = 0; kind < HOLDINGS_COUNT; kind++)
            FOR_EACH (share, split->holdings[kind].sites)
                if (share->growth > 0)
                    *ARRAY_PUSH(sites) = (Growing){share, kind};
    ARRAY_SORT(sites, fastest_first);
    return sites;
}

static void add_growing(const Growing *growing, Buffer *text)
{
    static const char *const KINDS[HOLDINGS_COUNT] = {"", "managed memory of ", "pinned memory of ", ""};
    buffer_printf(text, "%s%s", KINDS[growing->kind], growing->share->site.owner);
    split_words_where(&growing->share->site, text);
}

void live_trace_draw_summary(Page *page, const LiveTrace *trace)
{
    if (!trace || trace->splits.count == 0)
        return;
    const GpuSplit *largest = trace->splits.items;
    FOR_EACH (split, trace->splits)
        if (split_known_bytes(split) > split_known_bytes(largest))
            largest = split;
    Buffer text = {0};
    buffer_add(&text, "The process holds ");
    split_words_makeup(largest, page->units, &text);
    GrowingSites growing = find_growing(trace);
    if (growing.count > 0) {
        buffer_add(&text, "; ");
        add_growing(growing.items, &text);
        // The rate comes with a plus sign.
        buffer_printf(&text, " is growing by %s", size_rate_text(growing.items->share->growth).text + 1);
    }
    buffer_add(&text, ".");
    page_line(page);
    page_wrap(page, STYLE_BOLD, 0, buffer_text(&text));
    ARRAY_FREE(growing);
    buffer_free(&text);
}

static void draw_growing(Page *page, const LiveTrace *trace, bool all_sites)
{
    GrowingSites sites = find_growing(trace);
    for (size_t i = 0; i < sites.count && (all_sites || i < MOST_GROWING_SITES); i++) {
        const SiteShare *share = sites.items[i].share;
        Buffer text = {0};
        buffer_printf(&text, "Growing %s, now %s: ", size_rate_text(share->growth).text,
                      size_text(share->bytes, page->units).text);
        add_growing(&sites.items[i], &text);
        page_line(page);
        page_put_within(page, STYLE_WARN, buffer_text(&text), page->width);
        buffer_free(&text);
    }
    ARRAY_FREE(sites);
}

void live_trace_draw_splits(Page *page, const LiveTrace *trace, int64_t now_ms, bool all_sites)
{
    if (!trace || trace->splits.count == 0)
        return;
    if (now_ms - trace->time_ms > OLDEST_CURRENT_MS) {
        page_line(page);
        page_printf(page, STYLE_WARN, "The trace is old: this is how it was at %s.",
                    clock_local_text(trace->time_ms, false).text);
    }
    draw_growing(page, trace, all_sites);
    FOR_EACH (split, trace->splits) {
        split_draw_table(page, split, all_sites);
        split_draw_failures(page, split);
        page_line(page);
    }
}

void live_trace_draw_advice(Page *page, const LiveTrace *trace)
{
    if (trace && trace->splits.count > 0 && !trace->problem)
        return;
    Buffer text = {0};
    if (!trace)
        buffer_add(&text, "To see inside its GPU memory, start it with: gpumemtop run --trace -- COMMAND");
    else if (trace->problem)
        buffer_printf(&text, "It runs under --trace, but %s.", trace->problem);
    else
        buffer_add(&text, "It runs under --trace, which has no figures for it yet.");
    page_line(page);
    page_wrap(page, trace ? STYLE_WARN : STYLE_DIM, 0, buffer_text(&text));
    buffer_free(&text);
}
