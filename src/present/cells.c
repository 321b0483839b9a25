#include "gpumemtop/present/cells.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/explanation.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { SHORTEST_GROUP_NAME = 4 };

static void add_duration(Buffer *text, double seconds)
{
    uint64_t whole = (uint64_t)seconds;
    if (whole < 3600)
        buffer_printf(text, "%" PRIu64 ":%02" PRIu64, whole / 60, whole % 60);
    else if (whole < 360000)
        buffer_printf(text, "%" PRIu64 ":%02" PRIu64 ":%02" PRIu64, whole / 3600, whole / 60 % 60,
                      whole % 60);
    else
        buffer_printf(text, "%" PRIu64 "d%02" PRIu64 "h", whole / 86400, whole / 3600 % 24);
}

// Runs of three or more whole GPUs read 0-7; a MIG instance reads GPU/instance.
static void add_gpus(Buffer *text, ShareList shares)
{
    for (size_t i = 0; i < shares.count; i++) {
        const GpuShare *share = &shares.items[i];
        size_t run = 0;
        while (i + run + 1 < shares.count && share->instance == NO_ID && share[run + 1].instance == NO_ID &&
               share[run + 1].index - share[run].index == 1)
            run++;
        buffer_printf(text, "%s%d", i ? "," : "", share->index);
        if (share->instance != NO_ID)
            buffer_printf(text, "/%d", share->instance);
        if (run >= 2) {
            buffer_printf(text, "-%d", share[run].index);
            i += run;
        }
    }
}

static void add_known(const Page *page, const Column *column, const Row *row, const Cell *cell, Buffer *text)
{
    switch (column->type) {
    case CELL_ID:
        buffer_printf(text, "%" PRIu64, cell->whole);
        break;
    case CELL_SIZE:
        buffer_add(text, cell->approximate ? "~" : "");
        buffer_add(text, size_text(cell->whole, page->units).text);
        break;
    case CELL_CHANGE:
        buffer_add(text, size_change_text(cell->real, page->units).text);
        break;
    case CELL_RATE:
        buffer_add(text, size_rate_text(cell->real).text);
        break;
    case CELL_PERCENT:
        buffer_printf(text, "%.*f", cell->real < 999 ? 1 : 0, cell->real);
        break;
    case CELL_DURATION:
        add_duration(text, cell->real);
        break;
    case CELL_GPUS:
        add_gpus(text, row->process->gpus);
        break;
    case CELL_PIDS:
        FOR_EACH (pid, row->process->holds_for)
            buffer_printf(text, "%s%d", pid == row->process->holds_for.items ? "" : ",", *pid);
        break;
    case CELL_TEXT:
    case CELL_TREND:
        buffer_add(text, text_or(cell->text, ""));
        break;
    }
}

void cell_text(const Page *page, const Column *column, const Row *row, const Cell *cell, Buffer *text)
{
    if (cell->state == CELL_KNOWN)
        add_known(page, column, row, cell, text);
    else if (cell->state != CELL_BLANK)
        buffer_add(text, cell->state == CELL_NONE ? "-" : "?");
}

static void draw_branches(Page *page, const Row *row)
{
    for (int level = 0; level < row->depth; level++) {
        bool continues = row->branches >> level & 1;
        if (level + 1 < row->depth)
            page_put(page, STYLE_DIM, continues ? page_glyph(page, "│ ", "| ") : "  ");
        else
            page_put(page, STYLE_DIM,
                     continues ? page_glyph(page, "├ ", "|-") : page_glyph(page, "└ ", "`-"));
    }
}

static void add_state_and_peak(const Page *page, const char *state, Figure peak, int room, Buffer *tag)
{
    if (!peak.bytes)
        buffer_printf(tag, "[%s] ", state);
    else if (room >= (int)sizeof "[ended, peak 123.4GiB]")
        buffer_printf(tag, "[%s, peak %s] ", state, page_size(page, peak).text);
    else
        buffer_printf(tag, "[peak %s] ", page_size(page, peak).text);
}

static Style add_tag(const Page *page, const Row *row, int room, Buffer *tag)
{
    const Process *process = row->process;
    const char *state = row->ended ? "ended" : PROCESS_STATES.items[process->state];
    if (row->ended || (process_is_dead(process) && !process_is_listed(process))) {
        add_state_and_peak(page, state, process->gpu_peak, room, tag);
        return STYLE_DIM;
    }
    if (process->state != STATE_ALIVE) {
        buffer_printf(tag, "[%s] ", state);
        return process_is_dead(process) ? STYLE_BAD : STYLE_DIM;
    }
    if (process->kind != KIND_HOLDER)
        return STYLE_PLAIN;
    if (process->holder_certain && process->holds_for.count)
        buffer_printf(tag, "[holds %d] ", process->holds_for.items[0]);
    else
        buffer_add(tag, "[candidate] ");
    return STYLE_WARN;
}

static void draw_group(Page *page, const Group *group, int end)
{
    const char *name = text_or(group->name, "(none)");
    int room = end - page_column(page);
    Buffer detail = {0};
    const Container *container = group->total.container;
    bool tight = container && nears_limit(container->used, container->limit);
    buffer_printf(&detail, " (%zu)", group->pids.count);
    if (container && container->used.known)
        buffer_printf(&detail, " cgroup %s", page_size(page, container->used).text);
    if (container && container->limit.known)
        buffer_printf(&detail, " %s %s", container->used.known ? "of" : "limit",
                      page_size(page, container->limit).text);
    // Use against the limit is what must not be cut off.
    if (container && container->limit.known && text_width(name) + (int)detail.length > room) {
        buffer_truncate(&detail, 0);
        buffer_printf(&detail, " %s/%s", page_size(page, container->used).text,
                      page_size(page, container->limit).text);
        room = MAX(room - (int)detail.length, SHORTEST_GROUP_NAME);
    }
    page_put_within(page, STYLE_BOLD, name, room);
    page_put_within(page, tight ? STYLE_BAD : STYLE_DIM, detail.bytes, end - page_column(page));
    buffer_free(&detail);
}

// In a narrow column, /home/ana/miniconda3/envs/x/bin/python would be all that shows of every job.
static const char *without_folder(const char *command)
{
    const char *slash = *command == '/' ? memrchr(command, '/', strcspn(command, " ")) : NULL;
    return slash ? slash + 1 : command;
}

void cell_draw_command(Page *page, const Row *row, Style style, int width, int skipped)
{
    int end = page_column(page) + width;
    if (row->heads) {
        draw_group(page, row->heads, end);
        return;
    }
    draw_branches(page, row);
    Buffer tag = {0};
    Style tag_style = add_tag(page, row, end - page_column(page), &tag);
    page_put_within(page, tag_style, buffer_text(&tag), end - page_column(page));
    buffer_free(&tag);
    const char *command = text_or(row_command(row), row->process->state == STATE_ALIVE ? "?" : "");
    size_t room = (size_t)MAX(end - page_column(page), 0);
    if (skipped == 0 && strnlen(command, room + 1) > room)
        command = without_folder(command);
    for (int cells = 0; skipped > 0 && *command; skipped--)
        command += text_character(command, &cells);
    page_put_within(page, style, command, end - page_column(page));
}
