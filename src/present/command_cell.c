// Draws a process's command line with what goes before it, or the name of a group.
#include "gpumemtop/present/command_cell.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/command.h"
#include "gpumemtop/model/limit.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { SHORTEST_GROUP_NAME = 4, LEAST_ROOM_FOR_ARGUMENTS = 8 };

// With less than this after a process's title, its launcher's command is shown in place of the title.
enum { LEAST_ROOM_AFTER_TITLE = 24 };
enum { LONGEST_CHARACTER_BYTES = 4 };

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
    buffer_printf(mark, "[%s, peak %s] ", state, page_size(page, peak).text);
    if (peak.bytes > 0 && (int)mark->length <= room)
        return;
    buffer_truncate(mark, 0);
    if (peak.bytes > 0)
        buffer_printf(mark, "[%s %s] ", state, page_size(page, peak).text);
    else
        buffer_printf(mark, "[%s] ", state);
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

// As in " (20) 42.0GiB idle".
static void add_group_details(const Page *page, const Group *group, Buffer *details)
{
    buffer_printf(details, " (%zu)", group->pids.count);
    if (group->idle_bytes > 0)
        buffer_printf(details, " %s idle", page_size(page, figure_of(group->idle_bytes)).text);

    const Container *container = group->total.container;
    if (container && container->used.known)
        buffer_printf(details, " cgroup %s", page_size(page, container->used).text);
    if (container && container->limit.known)
        buffer_printf(details, " %s %s", container->used.known ? "of" : "limit",
                      page_size(page, container->limit).text);
}

static int job_name_width(const Group *group)
{
    return (int)strlen("  ") + text_width(group->name);
}

// Only the arguments tell the runs of a sweep apart. But a scheduler's name for the job is worth more.
static void draw_job_arguments(Page *page, const Group *group, const char *details, int end_column)
{
    int room = end_column - page_column(page) - text_width(details);
    if (group->total.container)
        room -= job_name_width(group);
    if (room >= LEAST_ROOM_FOR_ARGUMENTS)
        page_put_within(page, STYLE_PLAIN, group->arguments, room);
}

static void draw_group(Page *page, const Group *group, const CommandLook *look, int end_column)
{
    if (group->has_ended)
        page_put(page, STYLE_DIM, "[ended] ");
    else if (group->is_dead)
        page_put(page, STYLE_BAD, "[gone] ");
    Buffer name = {0};
    if (group->script && group->total.user && !look->user_is_shown)
        buffer_printf(&name, "%s's ", group->total.user);
    buffer_add(&name, text_or(group->script, text_or(group->name, "(none)")));
    Buffer details = {0};
    add_group_details(page, group, &details);

    // A cgroup's use and limit matter most. If they would be cut off, we shorten them and cut the name
    // instead.
    const Container *container = group->total.container;
    Figure used = container ? container->used : FIGURE_UNKNOWN;
    Figure limit = container ? container->limit : FIGURE_UNKNOWN;
    int name_room = end_column - page_column(page);
    if (limit.known && text_width(buffer_text(&name)) + text_width(details.bytes) > name_room) {
        buffer_truncate(&details, 0);
        buffer_printf(&details, " %s/%s", page_size(page, used).text, page_size(page, limit).text);
        name_room = MAX(name_room - (int)details.length, SHORTEST_GROUP_NAME);
    }
    page_put_within(page, STYLE_BOLD, buffer_text(&name), name_room);
    if (group->script)
        draw_job_arguments(page, group, details.bytes, end_column);
    page_put_within(page, nears_limit(used, limit) ? STYLE_BAD : STYLE_DIM, details.bytes,
                    end_column - page_column(page));
    if (group->script && page_column(page) + job_name_width(group) <= end_column)
        page_printf(page, STYLE_DIM, "  %s", group->name);
    buffer_free(&name);
    buffer_free(&details);
}

static const char *skip_characters(const char *text, int count)
{
    int width = 0;
    for (int i = 0; i < count && *text; i++)
        text += text_character(text, &width);
    return text;
}

static void draw_shortened(Page *page, const CommandLook *look, const char *command, int width)
{
    size_t most_bytes = (size_t)MAX(width, 0) * LONGEST_CHARACTER_BYTES;
    Buffer text = {0};
    command_shorten(command, true, most_bytes, &text);
    if (look->is_cramped && text_width(buffer_text(&text)) > width) {
        buffer_truncate(&text, 0);
        command_shorten(command, false, most_bytes, &text);
    }
    page_put_within(page, look->style, buffer_text(&text), width);
    buffer_free(&text);
}

static void draw_command_line(Page *page, const char *command, const CommandLook *look, int width)
{
    size_t room = (size_t)MAX(width, 0);
    bool fits = strnlen(command, room + 1) <= room;
    if (look->form == COMMANDS_WHOLE || (look->form == COMMANDS_WHOLE_IF_THEY_FIT && fits))
        page_put_within(page, look->style, skip_characters(command, look->scrolled), width);
    else
        draw_shortened(page, look, command, width);
}

// A process's own command line may say nothing of what it runs. Then its launcher's does.
static void draw_with_launcher(Page *page, const Process *process, const CommandLook *look, int end_column)
{
    const char *own = process->command;
    if (command_is_python_child(own) && look->form == COMMANDS_SHORTENED)
        own = "multiprocessing";
    if (page_column(page) + text_width(own) + LEAST_ROOM_AFTER_TITLE <= end_column) {
        page_put(page, look->style, own);
        page_put(page, STYLE_DIM, " of ");
    }
    draw_command_line(page, process->job_command, look, end_column - page_column(page));
}

static void draw_command(Page *page, const Row *row, const CommandLook *look, int end_column)
{
    const Process *process = row->process;
    const char *command = text_or(row_command(row), process->state == STATE_ALIVE ? "?" : "");
    int width = end_column - page_column(page);
    if (row->short_command)
        page_put_within(page, look->style, skip_characters(command, look->scrolled), width);
    else if (look->form != COMMANDS_WHOLE && process_is_known_by_launcher(process))
        draw_with_launcher(page, process, look, end_column);
    else
        draw_command_line(page, command, look, width);
}

// As in " +4 workers".
static ShortText folded_text(const Row *row, const CommandLook *look)
{
    ShortText result = {""};
    if (row->folded_count == 0)
        return result;
    const char *what = "";
    if (!look->is_cramped && row->folded_workers == row->folded_count)
        what = row->folded_count == 1 ? " worker" : " workers";
    snprintf(result.text, sizeof result.text, " +%zu%s", row->folded_count, what);
    return result;
}

void command_cell_draw(Page *page, const Row *row, const CommandLook *look, int width)
{
    int end_column = page_column(page) + width;
    if (row->heads) {
        draw_group(page, row->heads, look, end_column);
        return;
    }
    draw_branches(page, row);
    draw_mark(page, row, end_column - page_column(page));
    ShortText folded = folded_text(row, look);
    draw_command(page, row, look, end_column - (int)strlen(folded.text));
    page_put(page, STYLE_ACCENT, folded.text);
}
