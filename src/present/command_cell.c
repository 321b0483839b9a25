// Draws a process's command line with what goes before it, or the name of a group.
#include "gpumemtop/present/cells.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/limit.h"

#include <string.h>
#include <sys/param.h>

enum { SHORTEST_GROUP_NAME = 4 };

static const char *branch_glyph(const Page *page, bool is_own_level, bool has_later_sibling)
{
    if (!is_own_level)
        return has_later_sibling ? page_glyph(page, "│ ", "| ") : "  ";
    return has_later_sibling ? page_glyph(page, "├ ", "|-") : page_glyph(page, "└ ", "`-");
}

static void draw_branches(Page *page, const Row *row)
{
    for (int level = 0; level < row->depth; level++) {
        bool has_later_sibling = (row->branches >> level) & 1;
        page_put(page, STYLE_DIM, branch_glyph(page, level + 1 == row->depth, has_later_sibling));
    }
}

static void add_state_and_peak(const Page *page, const char *state, Figure peak, int room, Buffer *mark)
{
    bool has_room_for_both = room >= (int)strlen("[ended, peak 123.4GiB] ");
    if (peak.bytes == 0)
        buffer_printf(mark, "[%s] ", state);
    else if (has_room_for_both)
        buffer_printf(mark, "[%s, peak %s] ", state, page_size(page, peak).text);
    else
        buffer_printf(mark, "[peak %s] ", page_size(page, peak).text);
}

// Appends a mark such as [gone] or [holds 829], if the process needs one. Returns the mark's style.
static Style add_mark(const Page *page, const Row *row, int room, Buffer *mark)
{
    const Process *process = row->process;
    const char *state = row->ended ? "ended" : PROCESS_STATES.items[process->state];
    bool is_dead = process_is_dead(process);
    bool has_freed_its_memory = row->ended || (is_dead && !process_is_listed(process));
    if (has_freed_its_memory) {
        add_state_and_peak(page, state, process->gpu_peak, room, mark);
        return STYLE_DIM;
    }
    if (process->state != STATE_ALIVE) {
        buffer_printf(mark, "[%s] ", state);
        return is_dead ? STYLE_BAD : STYLE_DIM;
    }
    if (process->kind != KIND_HOLDER)
        return STYLE_PLAIN;
    if (process->holder_certain && process->holds_for.count > 0)
        buffer_printf(mark, "[holds %d] ", process->holds_for.items[0]);
    else
        buffer_add(mark, "[candidate] ");
    return STYLE_WARN;
}

static void draw_mark(Page *page, const Row *row, int room)
{
    Buffer mark = {0};
    Style style = add_mark(page, row, room, &mark);
    page_put_within(page, style, buffer_text(&mark), room);
    buffer_free(&mark);
}

static void draw_group(Page *page, const Group *group, int end_column)
{
    const char *name = text_or(group->name, "(none)");
    const Container *container = group->total.container;
    Figure used = container ? container->used : FIGURE_UNKNOWN;
    Figure limit = container ? container->limit : FIGURE_UNKNOWN;
    Buffer detail = {0};
    buffer_printf(&detail, " (%zu)", group->pids.count);
    if (used.known)
        buffer_printf(&detail, " cgroup %s", page_size(page, used).text);
    if (limit.known)
        buffer_printf(&detail, " %s %s", used.known ? "of" : "limit", page_size(page, limit).text);

    // The use and the limit matter most. If they would be cut off, we shorten them and cut the name instead.
    int name_room = end_column - page_column(page);
    if (limit.known && text_width(name) + (int)detail.length > name_room) {
        buffer_truncate(&detail, 0);
        buffer_printf(&detail, " %s/%s", page_size(page, used).text, page_size(page, limit).text);
        name_room = MAX(name_room - (int)detail.length, SHORTEST_GROUP_NAME);
    }
    page_put_within(page, STYLE_BOLD, name, name_room);
    page_put_within(page, nears_limit(used, limit) ? STYLE_BAD : STYLE_DIM, detail.bytes,
                    end_column - page_column(page));
    buffer_free(&detail);
}

static const char *without_folder(const char *command)
{
    if (*command != '/')
        return command;
    size_t program_length = strcspn(command, " ");
    const char *last_slash = memrchr(command, '/', program_length);
    return last_slash + 1;
}

static const char *skip_characters(const char *text, int count)
{
    int width = 0;
    for (int i = 0; i < count && *text; i++)
        text += text_character(text, &width);
    return text;
}

static void draw_command(Page *page, const Row *row, Style style, int width, int scrolled)
{
    const char *command = text_or(row_command(row), row->process->state == STATE_ALIVE ? "?" : "");
    size_t room = (size_t)MAX(width, 0);
    // With the folder, a narrow column would show nothing but /home/user/miniconda3/envs/... for every job.
    if (scrolled == 0 && strnlen(command, room + 1) > room)
        command = without_folder(command);
    page_put_within(page, style, skip_characters(command, scrolled), width);
}

void cell_draw_command(Page *page, const Row *row, Style style, int width, int scrolled)
{
    int end_column = page_column(page) + width;
    if (row->heads) {
        draw_group(page, row->heads, end_column);
        return;
    }
    draw_branches(page, row);
    draw_mark(page, row, end_column - page_column(page));
    draw_command(page, row, style, end_column - page_column(page), scrolled);
}
