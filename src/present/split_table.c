// Draws a split as an indented list. The sizes come first, as in du, because the names can be long.
#include "gpumemtop/present/split_table.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/present/split_words.h"

#include <inttypes.h>
#include <stdio.h>

enum { BLOCKS_WIDTH = 8, INDENT = 2, MOST_SITES_OF_OWNER = 5, MOST_FAILURES = 5, FAILURE_INDENT = 4 };

static const struct {
    const char *title, *meaning;
} PARTS[SPLIT_PART_COUNT] = {
    [SPLIT_ALLOCATIONS] = {"allocations", NULL},
    [SPLIT_PADDING] = {"padding", "the unused rest of the blocks' 2MiB pages"},
    [SPLIT_POOL_IDLE] = {"idle in pools", "kept for later cudaMallocAsync calls"},
    [SPLIT_STACKS] = {"thread stacks", "one for each thread that the GPU can hold"},
    [SPLIT_CONTEXT] = {"context", "CUDA's own, and the kernels' code and data"},
};

static void start_columns(Page *page, Style style, const char *size, const char *blocks, int depth)
{
    page_line(page);
    page_put_right(page, style, size, page_size_width(page) + INDENT);
    page_put_right(page, style, blocks, BLOCKS_WIDTH);
    page_repeat(page, style, " ", INDENT * (depth + 1));
}

static void start_row(Page *page, Style style, Figure bytes, uint64_t blocks, int depth)
{
    ShortText count = {""};
    if (blocks > 0)
        snprintf(count.text, sizeof count.text, "%" PRIu64, blocks);
    bool is_zero = bytes.known && bytes.bytes == 0;
    start_columns(page, style, is_zero ? "-" : page_size(page, bytes).text, count.text, depth);
}

static void put_rest_of_line(Page *page, Style style, const char *text)
{
    page_wrap(page, style, page_column(page) + INDENT, text);
}

static void draw_site(Page *page, const SiteShare *share, bool is_only_site)
{
    bool has_place = call_site_has_place(&share->site);
    if (!has_place && is_only_site)
        return;
    Buffer text = {0};
    split_words_site(&share->site, true, &text);
    Style style = share->growth > 0 ? STYLE_WARN : STYLE_DIM;
    start_row(page, style, figure_of(share->bytes), share->blocks, 2);
    put_rest_of_line(page, style, has_place ? buffer_text(&text) : "no line is known");
    buffer_free(&text);
}

static void draw_sites_of(Page *page, const Holdings *holdings, const OwnerShare *owner, bool all_sites)
{
    size_t seen = 0;
    SiteShare rest = {0};
    FOR_EACH (share, holdings->sites) {
        if (!text_equal(share->site.owner, owner->name))
            continue;
        if (all_sites || ++seen <= MOST_SITES_OF_OWNER) {
            draw_site(page, share, share->bytes == owner->bytes);
        } else {
            rest.bytes += share->bytes;
            rest.blocks += share->blocks;
        }
    }
    if (seen <= MOST_SITES_OF_OWNER)
        return;
    start_row(page, STYLE_DIM, figure_of(rest.bytes), rest.blocks, 2);
    size_t more = seen - MOST_SITES_OF_OWNER;
    page_printf(page, STYLE_DIM, "%zu more site%s", more, more == 1 ? "" : "s");
}

void split_draw_holdings(Page *page, const Holdings *holdings, bool all_sites)
{
    FOR_EACH (owner, holdings->owners) {
        start_row(page, STYLE_PLAIN, figure_of(owner->bytes), owner->blocks, 1);
        put_rest_of_line(page, STYLE_PLAIN, owner->name);
        draw_sites_of(page, holdings, owner, all_sites);
    }
}

static void draw_title(Page *page, const char *title, const char *meaning)
{
    page_put(page, STYLE_BOLD, title);
    if (meaning) {
        page_put(page, STYLE_DIM, ": ");
        put_rest_of_line(page, STYLE_DIM, meaning);
    }
}

static void draw_total(Page *page, const GpuSplit *split)
{
    const char *meaning = "the driver's figure for the process";
    if (split->is_estimate)
        meaning = "an estimate, as the driver was not read just then";
    if (!split->parts[SPLIT_CONTEXT].known)
        meaning = "the driver gave no figure to match";
    start_row(page, STYLE_BOLD, split_total(split), 0, 0);
    draw_title(page, "total", meaning);
}

static void draw_other_memory(Page *page, const Holdings *holdings, const char *title, bool all_sites)
{
    if (holdings->bytes == 0)
        return;
    start_row(page, STYLE_BOLD, figure_of(holdings->bytes), holdings->blocks, 0);
    draw_title(page, title, "not in the total");
    split_draw_holdings(page, holdings, all_sites);
}

static void draw_uncounted(Page *page, uint64_t count, const char *title, const char *meaning)
{
    if (count == 0)
        return;
    start_row(page, STYLE_BOLD, FIGURE_UNKNOWN, count, 0);
    draw_title(page, title, meaning);
}

static void draw_notes_on_owners(Page *page, const Holdings *holdings)
{
    static const struct {
        const char *owner, *note;
    } NOTES[] = {
        {SITE_OWNER_PYTORCH_CACHE,
         "PyTorch's cache grows at whichever line next needs room. For the lines of the tensors "
         "that are alive, trace with PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync."},
        {SITE_OWNER_XLA,
         "XLA takes most of the GPU at its start, unless XLA_PYTHON_CLIENT_PREALLOCATE=false."},
    };
    FOR_EACH (owner, holdings->owners) {
        for (size_t i = 0; i < COUNT_OF(NOTES); i++) {
            if (!text_equal(owner->name, NOTES[i].owner))
                continue;
            page_line(page);
            page_wrap(page, STYLE_DIM, 0, NOTES[i].note);
        }
    }
}

void split_draw_table(Page *page, const GpuSplit *split, bool all_sites)
{
    start_columns(page, STYLE_HEADING, "SIZE", "BLOCKS", 0);
    page_printf(page, STYLE_HEADING, "PART OF ITS MEMORY ON %s ", split_words_gpu(split).text);
    const Holdings *device = &split->holdings[HOLDINGS_DEVICE];
    for (size_t part = 0; part < SPLIT_PART_COUNT; part++) {
        bool is_allocations = part == SPLIT_ALLOCATIONS;
        start_row(page, STYLE_BOLD, split->parts[part], is_allocations ? device->blocks : 0, 0);
        draw_title(page, PARTS[part].title, PARTS[part].meaning);
        if (is_allocations)
            split_draw_holdings(page, device, all_sites);
    }
    draw_total(page, split);
    draw_other_memory(page, &split->holdings[HOLDINGS_MANAGED], "managed memory", all_sites);
    draw_other_memory(page, &split->holdings[HOLDINGS_PINNED], "pinned host memory", all_sites);
    draw_uncounted(page, split->array_count, "arrays made so far", "not counted; they are in the context");
    draw_uncounted(page, split->import_count, "imports so far", "not counted; another process owns them");
    draw_notes_on_owners(page, device);
}

void split_draw_growth(Page *page, const GpuSplit *split)
{
    for (HoldingsKind kind = 0; kind < HOLDINGS_COUNT; kind++) {
        FOR_EACH (share, split->holdings[kind].sites) {
            if (share->growth <= 0)
                continue;
            Buffer text = {0};
            buffer_printf(&text,
                          "%s %s: ", split->moment == MOMENT_NOW ? "Growing" : "Still growing at the end,",
                          size_rate_text(share->growth).text);
            split_words_owner_and_site(share, kind, &text);
            page_paragraph(page, STYLE_WARN, INDENT, &text);
        }
    }
}

static void draw_failure(Page *page, const GpuSplit *split, const Failure *failure)
{
    Buffer text = {0};
    buffer_printf(&text, "%s: ", clock_local_text(failure->time_ms, true).text);
    split_words_failure(split, failure, SIZE_MAX, page->units, &text);
    buffer_add(&text, ".");
    // PyTorch tries twice for each error that the user sees.
    if (failure->attempts > 2)
        buffer_printf(&text, " That was tried %" PRIu64 " times.", failure->attempts);
    if (failure->outcome == OUTCOME_RECOVERED)
        buffer_add(&text, " The same request then succeeded.");
    if (failure->outcome == OUTCOME_WENT_ON)
        buffer_add(&text, " The process went on.");
    page_line(page);
    page_pad_to(page, STYLE_PLAIN, INDENT);
    page_wrap(page, STYLE_PLAIN, FAILURE_INDENT, buffer_text(&text));
    buffer_free(&text);
}

void split_draw_failures(Page *page, const GpuSplit *split, bool all)
{
    size_t count = split->failures.count;
    if (count == 0)
        return;
    bool is_harmless = !split_ran_out_of_memory(split);
    Style style = is_harmless ? STYLE_PLAIN : STYLE_BAD;
    size_t first = all ? 0 : size_minus(count, MOST_FAILURES);
    page_line(page);
    page_put(page, style, is_harmless ? "Had to free memory and try again" : "Out of memory");
    if (first > 0 || split->failure_count > TRACE_MOST_FAILURES)
        page_printf(page, style, " (%zu of %" PRIu64 ", with the last)", count - first, split->failure_count);
    page_put(page, style, ":");
    for (size_t i = first; i < count; i++)
        draw_failure(page, split, &split->failures.items[i]);
}
