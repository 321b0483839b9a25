#include "gpumemtop/present/explain.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/present/bar.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { TITLE_WIDTH = 25, COST_WIDTH = 26, WIDEST_BAR = 40, DEFAULT_WIDTH = 90 };

static ShortText size(const Page *page, uint64_t bytes)
{
    return size_text(bytes, page->units);
}

static void draw_sentence(Page *page, Style style, Buffer *text)
{
    page_line(page);
    page_wrap(page, style, 0, buffer_text(text));
    buffer_free(text);
}

static void add_gpu_use(const Page *page, const Process *process, Buffer *text)
{
    if (process->kind == KIND_HOLDER) {
        buffer_add(text, process->holder_certain
                             ? "It holds the GPU memory of dead PID"
                             : "It is a candidate for holding the GPU memory of a dead process");
        FOR_EACH (pid, process->holds_for)
            buffer_printf(text, " %d", *pid);
    } else if (!process_is_listed(process)) {
        buffer_printf(text, "GPU memory: %s", process->gpu.known ? "none of its own" : "unknown");
    } else {
        buffer_add(text, "GPU memory:");
        FOR_EACH (share, process->gpus)
            buffer_printf(text, "%s %s on GPU %d", share == process->gpus.items ? "" : ",",
                          page_size(page, share->bytes).text, share->index);
    }
    if (process->gpu_peak.bytes > process->gpu.bytes)
        buffer_printf(text, "; peak %s", page_size(page, process->gpu_peak).text);
    if (process_is_listed(process) && !isnan(process->gpu_growth.bytes_per_second))
        buffer_printf(text, "; growing, %s", size_rate_text(process->gpu_growth.bytes_per_second).text);
    buffer_add(text, ".");
    const Container *container = process->container;
    if (container)
        buffer_printf(text, " In %s %s.", text_or(container->kind, "container"),
                      text_or(container_label(container), "?"));
}

void explain_draw_identity(Page *page, const Process *process, bool short_command)
{
    page_line(page);
    page_printf(page, STYLE_BOLD, "PID %d", process->pid);
    page_printf(page, STYLE_DIM, "  %s  ", text_or(process->user, "?"));
    if (process->kind != KIND_NONE)
        page_printf(page, STYLE_DIM, "%s  ", PROCESS_KINDS.items[process->kind]);
    if (process->state != STATE_ALIVE)
        page_printf(page, STYLE_WARN, "[%s] ", PROCESS_STATES.items[process->state]);
    page_put_within(page, STYLE_PLAIN, text_or(process_command(process, short_command), "?"), page->width);
    Buffer text = {0};
    add_gpu_use(page, process, &text);
    draw_sentence(page, STYLE_PLAIN, &text);
}

static void add_verdict(const Page *page, const Explanation *explanation, Buffer *text)
{
    const Part *uva = &explanation->parts[PART_UVA];
    uint64_t reserved = explanation->parts[PART_RESERVED].virt_bytes;
    ShortText virt = size(page, explanation->virt_bytes);
    if (uva->virt_bytes) {
        buffer_printf(text, "%s of the %s of VIRT is address space that CUDA reserved; it uses ",
                      size(page, uva->virt_bytes).text, virt.text);
        buffer_printf(text, "%s RAM. ", uva->rss_bytes ? size(page, uva->rss_bytes).text : "no");
    } else if (reserved > explanation->virt_bytes / 4) {
        buffer_printf(text, "%s of the %s of VIRT is address space reserved %s; it uses no RAM. ",
                      size(page, reserved).text, virt.text,
                      explanation->cuda == CUDA_UNMEASURED
                          ? "by CUDA or others, which can't be told apart on this platform"
                          : "by something other than CUDA");
    } else {
        buffer_printf(text, "VIRT is %s, %s. ", virt.text,
                      explanation->cuda == CUDA_UNMEASURED
                          ? "of which CUDA's share is unknown on this platform"
                          : "none of it reserved by CUDA");
    }
    buffer_printf(text, "The process has %s in RAM", size(page, explanation->rss_bytes).text);
    if (explanation->swap_bytes)
        buffer_printf(text, " and %s in swap", size(page, explanation->swap_bytes).text);
    buffer_add(text, ".");
}

void explain_draw_summary(Page *page, const Explanation *explanation)
{
    Buffer text = {0};
    add_verdict(page, explanation, &text);
    draw_sentence(page, STYLE_BOLD, &text);
    if (explanation->virt_limit.known) {
        bool near = nears_limit(figure_of(explanation->virt_bytes), explanation->virt_limit);
        buffer_printf(&text, "%sVIRT is %s of an address-space limit (ulimit -v) of %s%s.",
                      near ? "Warning: " : "", size(page, explanation->virt_bytes).text,
                      page_size(page, explanation->virt_limit).text,
                      near ? ". CUDA allocations fail at the limit, however free the GPU is" : "");
        draw_sentence(page, near ? STYLE_BAD : STYLE_PLAIN, &text);
    }
    if (explanation->cgroup_limit.known) {
        bool near = nears_limit(explanation->cgroup_used, explanation->cgroup_limit);
        buffer_printf(&text, "%s cgroup uses %s of its %s memory limit%s.", near ? "Warning: its" : "Its",
                      page_size(page, explanation->cgroup_used).text,
                      page_size(page, explanation->cgroup_limit).text,
                      near ? ". At the limit the kernel kills a process" : "");
        draw_sentence(page, near ? STYLE_BAD : STYLE_PLAIN, &text);
    }
}

static int bar_width(const Page *page)
{
    int width = page->width == UNLIMITED_WIDTH ? DEFAULT_WIDTH : page->width;
    return MIN(MAX(width - TITLE_WIDTH - 2 * (page_size_width(page) + 1) - COST_WIDTH - 2, 0), WIDEST_BAR);
}

static void draw_pair(Page *page, Style style, const char *virt, const char *rss)
{
    page_pad_to(page, style, TITLE_WIDTH);
    page_put_right(page, style, virt, page_size_width(page) + 1);
    page_put_right(page, style, rss, page_size_width(page) + 1);
    page_put(page, style, " ");
}

static void draw_sizes(Page *page, Style style, uint64_t virt_bytes, uint64_t rss_bytes)
{
    draw_pair(page, style, virt_bytes ? size(page, virt_bytes).text : "-",
              rss_bytes ? size(page, rss_bytes).text : "-");
}

void explain_draw_headings(Page *page)
{
    page_line(page);
    page_put(page, STYLE_HEADING, "  PART");
    draw_pair(page, STYLE_HEADING, "VIRT", "RSS");
    int end = page_column(page) + bar_width(page) + 1;
    page_put_within(page, STYLE_HEADING, "OF VIRT", bar_width(page));
    page_pad_to(page, STYLE_HEADING, end);
    page_put(page, STYLE_HEADING, "WHAT IT COSTS");
    page_pad_to(page, STYLE_HEADING, end + COST_WIDTH);
}

Line *explain_draw_part(Page *page, const Explanation *explanation, PartKind kind, const char *marker)
{
    const Part *part = &explanation->parts[kind];
    Style style = part->virt_bytes ? STYLE_PLAIN : STYLE_DIM;
    Line *line = page_line(page);
    page_put(page, STYLE_DIM, marker);
    page_put(page, style, PARTS[kind].title);
    if (explanation->cuda == CUDA_UNMEASURED && (kind == PART_UVA || kind == PART_PINNED))
        draw_pair(page, style, "?", "?");
    else
        draw_sizes(page, style, part->virt_bytes, part->rss_bytes);
    Bar bar = {.fill = part->rss_bytes > part->virt_bytes / 2 ? STYLE_WARN : STYLE_ACCENT};
    bar.bytes[BAR_USED] = part->virt_bytes;
    bar.bytes[BAR_FREE] = explanation->virt_bytes - part->virt_bytes;
    bar_draw(page, &bar, bar_width(page));
    page_printf(page, STYLE_DIM, " %s", PARTS[kind].cost);
    return line;
}

static void draw_item(Page *page, const PartItem *item)
{
    page_line(page);
    page_pad_to(page, STYLE_PLAIN, 4);
    bool is_path = item->name && *item->name == '/';
    if (is_path)
        page_put_within(page, STYLE_DIM, strrchr(item->name, '/') + 1, TITLE_WIDTH - 4);
    else
        page_printf(page, STYLE_DIM, "%" PRIx64 " %s", item->start, item->permissions);
    draw_sizes(page, STYLE_DIM, item->virt_bytes, item->rss_bytes);
    page_put_within(page, STYLE_DIM, text_or(item->name, ""), page->width);
}

void explain_draw_items(Page *page, const Part *part, size_t most)
{
    uint64_t virt_left = part->virt_bytes;
    uint64_t rss_left = part->rss_bytes;
    for (size_t i = 0; i < part->items.count && i < most; i++) {
        draw_item(page, &part->items.items[i]);
        virt_left -= part->items.items[i].virt_bytes;
        rss_left -= part->items.items[i].rss_bytes;
    }
    if (part->items.count > most) {
        page_line(page);
        page_printf(page, STYLE_DIM, "    %zu more", part->items.count - most);
        draw_sizes(page, STYLE_DIM, virt_left, rss_left);
    }
}

void explain_draw_total(Page *page, const Explanation *explanation)
{
    page_line(page);
    page_put(page, STYLE_BOLD, "  total");
    draw_sizes(page, STYLE_BOLD, explanation->virt_bytes, explanation->rss_bytes);
}
