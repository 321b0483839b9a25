// The first lines of `explain`, and of its screen.
#include "gpumemtop/present/identity.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/model/command.h"

#include <math.h>

enum { LABEL_WIDTH = 9, SHORTENED_ANCESTOR_BYTES = 24 };

static void add_holder_role(const Process *holder, Buffer *text)
{
    buffer_printf(text, "It %s the GPU memory of a dead process",
                  holder->holder_certain ? "holds" : "may hold");
    for (size_t i = 0; i < holder->holds_for.count; i++)
        buffer_printf(text, "%s %d", i > 0 ? " or" : ", PID", holder->holds_for.items[i]);
}

static void add_gpu_shares(const Page *page, ShareList shares, Buffer *text)
{
    buffer_add(text, "GPU memory:");
    FOR_EACH (share, shares)
        buffer_printf(text, "%s %s on GPU %d", share == shares.items ? "" : ",",
                      page_size(page, share->bytes).text, share->index);
}

static void add_gpu_use(const Page *page, const Process *process, Buffer *text)
{
    if (process->kind == KIND_HOLDER)
        add_holder_role(process, text);
    else if (process_is_listed(process))
        add_gpu_shares(page, process->gpus, text);
    else
        buffer_printf(text, "GPU memory: %s", process->gpu.known ? "none of its own" : "unknown");
    if (process->gpu_peak.bytes > process->gpu.bytes)
        buffer_printf(text, "; peak %s", page_size(page, process->gpu_peak).text);
    if (process_is_listed(process) && !isnan(process->gpu_growth.bytes_per_second))
        buffer_printf(text, "; growing, %s", size_rate_text(process->gpu_growth.bytes_per_second).text);
    buffer_add(text, ".");
}

static void add_activity(const Snapshot *snapshot, const Process *process, Buffer *text)
{
    if (process_is_idle(process))
        buffer_printf(text, " Idle for at least %s.", clock_rough_duration_text(process->idle_seconds).text);
    else if (process_is_listed(process) && !isnan(process->gpu_percent))
        buffer_printf(text, " Uses %.0f%% of the GPU's time.", process->gpu_percent);
    double elapsed = snapshot_elapsed_seconds(snapshot, process);
    if (!isnan(elapsed))
        buffer_printf(text, " Started %s ago.", clock_duration_text(floor(elapsed)).text);
}

static void draw_gpu_use(Page *page, const Identity *identity)
{
    const Process *process = identity->process;
    Buffer text = {0};
    add_gpu_use(page, process, &text);
    add_activity(identity->snapshot, process, &text);
    const Container *container = process->container;
    if (container)
        buffer_printf(&text, " In %s %s.", text_or(container->kind, "container"),
                      text_or(container_label(container), "?"));
    page_paragraph(page, STYLE_PLAIN, 0, &text);
}

static void draw_command(Page *page, const Identity *identity)
{
    const Process *process = identity->process;
    size_t first_line = page->line_count;
    page_line(page);
    page_printf(page, STYLE_BOLD, "PID %d", process->pid);
    page_printf(page, STYLE_DIM, "  %s  ", text_or(process->user, "?"));
    if (process->kind != KIND_NONE)
        page_printf(page, STYLE_DIM, "%s  ", PROCESS_KINDS.items[process->kind]);
    if (process->state != STATE_ALIVE)
        page_printf(page, STYLE_WARN, "[%s] ", PROCESS_STATES.items[process->state]);
    page_wrap(page, STYLE_PLAIN, LABEL_WIDTH,
              text_or(process_command(process, identity->short_command), "?"));

    if (identity->command_lines > 0 && page->line_count > first_line + identity->command_lines) {
        page->line_count = first_line + identity->command_lines - 1;
        page_line(page);
        page_pad_to(page, STYLE_PLAIN, LABEL_WIDTH);
        page_put(page, STYLE_ACCENT, "Press w for the rest of the command.");
    }
}

static void start_item(Page *page, const char *label)
{
    page_line(page);
    page_put(page, STYLE_DIM, label);
    page_pad_to(page, STYLE_DIM, LABEL_WIDTH);
}

static const char *command_of(const Ancestor *ancestor, bool short_command)
{
    const char *name = text_or(ancestor->name, "?");
    return short_command ? name : text_or(ancestor->command, name);
}

static void draw_ancestors_in_full(Page *page, const Identity *identity)
{
    Ancestors ancestors = identity->origin->ancestors;
    FOR_EACH (ancestor, ancestors) {
        start_item(page, ancestor == ancestors.items ? "Parents" : "");
        page_printf(page, STYLE_DIM, "%d ", ancestor->pid);
        page_wrap(page, STYLE_PLAIN, LABEL_WIDTH + 2, command_of(ancestor, identity->short_command));
    }
}

static void draw_ancestors_on_one_line(Page *page, const Identity *identity)
{
    Buffer text = {0};
    FOR_EACH (ancestor, identity->origin->ancestors) {
        buffer_printf(&text, "%s%d ", text.length > 0 ? page_glyph(page, " ← ", " <- ") : "", ancestor->pid);
        command_shorten(command_of(ancestor, identity->short_command), false, SHORTENED_ANCESTOR_BYTES,
                        &text);
    }
    if (text.length > 0) {
        start_item(page, "Parents");
        page_put_within(page, STYLE_PLAIN, text.bytes, page->width);
    }
    buffer_free(&text);
}

static void draw_origin(Page *page, const Identity *identity)
{
    if (!identity->short_command) {
        start_item(page, "Folder");
        page_wrap(page, STYLE_PLAIN, LABEL_WIDTH, text_or(identity->origin->folder, "?"));
    }
    if (identity->command_lines == 0)
        draw_ancestors_in_full(page, identity);
    else
        draw_ancestors_on_one_line(page, identity);
}

// This much is known even of a process in a log.
static void draw_launcher(Page *page, const Identity *identity)
{
    const Process *process = identity->process;
    if (!process->job_command || text_equal(process->job_command, process->command))
        return;
    start_item(page, "Job");
    const char *command = identity->short_command ? process->job_name : process->job_command;
    page_put_within(page, STYLE_PLAIN, text_or(command, "?"), page->width);
}

void identity_draw(Page *page, const Identity *identity)
{
    draw_command(page, identity);
    if (identity->origin)
        draw_origin(page, identity);
    else
        draw_launcher(page, identity);
    draw_gpu_use(page, identity);
}
