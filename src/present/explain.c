// Puts an explanation into a few sentences and a table of its parts.
#include "gpumemtop/present/explain.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/limit.h"
#include "gpumemtop/present/bar.h"
#include "gpumemtop/present/live_trace_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { TITLE_WIDTH = 25, COST_WIDTH = 26, ITEM_INDENT = 4, WIDEST_BAR = 40 };
// The width for which the bars are sized when nothing limits the lines.
enum { DEFAULT_WIDTH = 90 };
enum { LIBRARIES_NAMED = 5 };

static ShortText size(const Page *page, uint64_t bytes)
{
    return size_text(bytes, page->units);
}

static void add_virt_sentence(const Page *page, const Explanation *explanation, Buffer *text)
{
    ShortText virt = size(page, explanation->virt_bytes);
    const Part *uva = &explanation->parts[PART_UVA];
    if (uva->virt_bytes > 0) {
        buffer_printf(text, "%s%s of the %s of VIRT is address space that CUDA reserved; ",
                      explanation->uva_is_approximate ? "Up to " : "", size(page, uva->virt_bytes).text,
                      virt.text);
        if (uva->rss_bytes > 0)
            buffer_printf(text, "it uses %s of RAM.", size(page, uva->rss_bytes).text);
        else
            buffer_add(text, "it uses no RAM.");
        return;
    }
    bool uva_is_known = explanation->cuda != CUDA_UNMEASURED;
    uint64_t reserved_bytes = explanation->parts[PART_RESERVED].virt_bytes;
    bool much_is_reserved = reserved_bytes > explanation->virt_bytes / 4;
    if (much_is_reserved)
        buffer_printf(text, "%s of the %s of VIRT is address space reserved %s; it uses no RAM.",
                      size(page, reserved_bytes).text, virt.text,
                      uva_is_known ? "by something other than CUDA"
                                   : "by CUDA or others, which can't be told apart on this platform");
    else if (uva_is_known)
        buffer_printf(text, "VIRT is %s, none of it reserved by CUDA.", virt.text);
    else
        buffer_printf(text, "VIRT is %s, of which CUDA's share is unknown on this platform.", virt.text);
}

static void add_ram_sentence(const Page *page, const Explanation *explanation, Buffer *text)
{
    uint64_t ram_bytes = explanation->rss_bytes + explanation->huge_bytes;
    buffer_printf(text, " The process has %s in RAM", size(page, ram_bytes).text);
    if (explanation->huge_bytes > 0)
        buffer_printf(text, " (%s of RSS, and %s of huge pages, which RSS leaves out)",
                      size(page, explanation->rss_bytes).text, size(page, explanation->huge_bytes).text);
    if (explanation->swap_bytes > 0)
        buffer_printf(text, " and %s in swap", size(page, explanation->swap_bytes).text);
    buffer_add(text, ".");
    // "Normally", because smaps does not show that a SysV segment was made with SHM_NORESERVE.
    if (explanation->huge_untouched_bytes > 0)
        buffer_printf(text,
                      " It has also mapped %s of huge pages that it has not touched; the kernel normally "
                      "sets RAM aside for those too.",
                      size(page, explanation->huge_untouched_bytes).text);
}

static void draw_virt_and_ram(Page *page, const Explanation *explanation)
{
    Buffer text = {0};
    add_virt_sentence(page, explanation, &text);
    add_ram_sentence(page, explanation, &text);
    page_paragraph(page, STYLE_BOLD, 0, &text);
}

static void draw_virt_limit(Page *page, const Explanation *explanation)
{
    bool is_near = nears_limit(figure_of(explanation->virt_bytes), explanation->virt_limit);
    Buffer text = {0};
    buffer_printf(&text, "%sVIRT is %s of an address-space limit (ulimit -v) of %s.",
                  is_near ? "Warning: " : "", size(page, explanation->virt_bytes).text,
                  page_size(page, explanation->virt_limit).text);
    if (is_near)
        buffer_add(&text, " At the limit, CUDA allocations fail, however much GPU memory is free.");
    page_paragraph(page, is_near ? STYLE_BAD : STYLE_PLAIN, 0, &text);
}

static void draw_cgroup_limit(Page *page, const Explanation *explanation)
{
    bool is_near = nears_limit(explanation->cgroup_used, explanation->cgroup_limit);
    Buffer text = {0};
    buffer_printf(&text, "%s cgroup uses %s of its %s memory limit.", is_near ? "Warning: its" : "Its",
                  page_size(page, explanation->cgroup_used).text,
                  page_size(page, explanation->cgroup_limit).text);
    if (is_near)
        buffer_add(&text, " At the limit, the kernel kills a process.");
    page_paragraph(page, is_near ? STYLE_BAD : STYLE_PLAIN, 0, &text);
}

void explain_draw_summary(Page *page, const Explanation *explanation)
{
    draw_virt_and_ram(page, explanation);
    if (explanation->uva_is_approximate) {
        page_line(page);
        page_wrap(page, STYLE_PLAIN, 0,
                  "With vm.overcommit_memory=2, other libraries' reservations look like CUDA's.");
    }
    if (explanation->virt_limit.known)
        draw_virt_limit(page, explanation);
    if (explanation->cgroup_limit.known)
        draw_cgroup_limit(page, explanation);
}

static int size_column_width(const Page *page)
{
    return page_size_width(page) + 1;
}

// The bar gets what the other columns leave, less a space on either side.
static int bar_width(const Page *page)
{
    int width = page->width == UNLIMITED_WIDTH ? DEFAULT_WIDTH : page->width;
    int room = width - TITLE_WIDTH - 2 * size_column_width(page) - COST_WIDTH - 2;
    return MIN(MAX(room, 0), WIDEST_BAR);
}

static void draw_size_columns(Page *page, Style style, const char *virt, const char *rss)
{
    page_pad_to(page, style, TITLE_WIDTH);
    page_put_right(page, style, virt, size_column_width(page));
    page_put_right(page, style, rss, size_column_width(page));
    page_put(page, style, " ");
}

static ShortText size_or_dash(const Page *page, uint64_t bytes)
{
    return bytes > 0 ? size(page, bytes) : (ShortText){"-"};
}

static void draw_sizes(Page *page, Style style, uint64_t virt_bytes, uint64_t rss_bytes)
{
    draw_size_columns(page, style, size_or_dash(page, virt_bytes).text, size_or_dash(page, rss_bytes).text);
}

void explain_draw_headings(Page *page)
{
    page_line(page);
    page_put(page, STYLE_HEADING, "  PART");
    draw_size_columns(page, STYLE_HEADING, "VIRT", "RSS");
    int cost_column = page_column(page) + bar_width(page) + 1;
    page_put_within(page, STYLE_HEADING, "OF VIRT", bar_width(page));
    page_pad_to(page, STYLE_HEADING, cost_column);
    page_put(page, STYLE_HEADING, "WHAT IT COSTS");
    page_pad_to(page, STYLE_HEADING, cost_column + COST_WIDTH);
}

static void draw_share_of_virt(Page *page, const Explanation *explanation, const Part *part)
{
    bool is_mostly_in_ram = part->rss_bytes + part->huge_bytes > part->virt_bytes / 2;
    Bar bar =
        bar_of_share(part->virt_bytes, explanation->virt_bytes, is_mostly_in_ram ? STYLE_WARN : STYLE_ACCENT);
    bar_draw(page, &bar, bar_width(page));
}

static void draw_part_sizes(Page *page, Style style, const Explanation *explanation, PartKind kind)
{
    const Part *part = &explanation->parts[kind];
    bool is_estimated = kind == PART_UVA || kind == PART_PINNED;
    if (is_estimated && explanation->cuda == CUDA_UNMEASURED) {
        draw_size_columns(page, style, "?", "?");
    } else if (kind == PART_UVA && explanation->uva_is_approximate) {
        char virt[sizeof(ShortText) + 1];
        snprintf(virt, sizeof virt, "~%s", size(page, part->virt_bytes).text);
        draw_size_columns(page, style, virt, size_or_dash(page, part->rss_bytes).text);
    } else {
        draw_sizes(page, style, part->virt_bytes, part->rss_bytes);
    }
}

Line *explain_draw_part(Page *page, const Explanation *explanation, PartKind kind, const char *marker)
{
    const Part *part = &explanation->parts[kind];
    Style style = part->virt_bytes > 0 ? STYLE_PLAIN : STYLE_DIM;
    Line *line = page_line(page);
    page_put(page, STYLE_DIM, marker);
    page_put(page, style, PARTS[kind].title);
    draw_part_sizes(page, style, explanation, kind);
    draw_share_of_virt(page, explanation, part);
    if (part->huge_bytes > 0)
        page_printf(page, STYLE_PLAIN, " %s of RAM, not in RSS", size(page, part->huge_bytes).text);
    else
        page_printf(page, STYLE_DIM, " %s", PARTS[kind].cost);
    return line;
}

static void draw_item(Page *page, const PartItem *item)
{
    page_line(page);
    page_pad_to(page, STYLE_PLAIN, ITEM_INDENT);
    bool is_file = item->name && *item->name == '/';
    if (is_file)
        page_put_within(page, STYLE_DIM, text_base_name(item->name), TITLE_WIDTH - ITEM_INDENT);
    else
        page_printf(page, STYLE_DIM, "%" PRIx64 " %s", item->start, item->permissions);
    draw_sizes(page, STYLE_DIM, item->virt_bytes, item->rss_bytes);
    if (item->huge_bytes > 0)
        page_printf(page, STYLE_DIM, "%s in RAM: ", size(page, item->huge_bytes).text);
    page_put_within(page, STYLE_DIM, text_or(item->name, ""), page->width);
}

void explain_draw_items(Page *page, const Part *part, size_t most)
{
    uint64_t virt_left = part->virt_bytes;
    uint64_t rss_left = part->rss_bytes;
    for (size_t i = 0; i < part->items.count && i < most; i++) {
        const PartItem *item = &part->items.items[i];
        draw_item(page, item);
        virt_left -= item->virt_bytes;
        rss_left -= item->rss_bytes;
    }
    if (part->items.count <= most)
        return;
    page_line(page);
    page_pad_to(page, STYLE_DIM, ITEM_INDENT);
    page_printf(page, STYLE_DIM, "%zu more", part->items.count - most);
    draw_sizes(page, STYLE_DIM, virt_left, rss_left);
}

void explain_draw_total(Page *page, const Explanation *explanation)
{
    page_line(page);
    page_put(page, STYLE_BOLD, "  total");
    draw_sizes(page, STYLE_BOLD, explanation->virt_bytes, explanation->rss_bytes);
}

void explain_draw_report(Page *page, const ExplainReport *report)
{
    const Explanation *explanation = report->explanation;
    live_trace_draw_summary(page, report->trace);
    explain_draw_summary(page, explanation);
    page_line(page);
    identity_draw(page, &report->identity);
    if (process_is_listed(report->identity.process))
        live_trace_draw_advice(page, report->trace);
    page_line(page);
    live_trace_draw_splits(page, report->trace, explanation->time_ms, report->all_mappings);
    explain_draw_headings(page);
    for (PartKind kind = 0; kind < PART_COUNT; kind++) {
        explain_draw_part(page, explanation, kind, "  ");
        if (report->all_mappings)
            explain_draw_items(page, &explanation->parts[kind], SIZE_MAX);
        else if (kind == PART_LIBRARIES)
            explain_draw_items(page, &explanation->parts[kind], LIBRARIES_NAMED);
    }
    explain_draw_total(page, explanation);
}
