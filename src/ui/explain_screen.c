// Follows one process from sample to sample, and draws the parts of its memory as a list that opens.
#include "gpumemtop/ui/explain_screen.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/present/bar.h"
#include "gpumemtop/present/explain.h"
#include "gpumemtop/present/live_trace_text.h"
#include "gpumemtop/present/plot.h"
#include "gpumemtop/ui/rows.h"
#include "gpumemtop/ui/title_line.h"

#include <sys/param.h>

enum {
    MOST_ITEMS_OF_PART = 500,
    MIN_HEIGHT_FOR_BLANK_LINE = 26,
    // From this height on, the title line stays beside an explanation, and empty parts are listed too.
    MIN_HEIGHT_FOR_EVERYTHING = 30,
    LINES_PER_LINE_OF_COMMAND = 7,
    PROGRESS_BAR_WIDTH = 30,
};

static const Screen EXPLAIN_SCREEN;

void explain_state_free(ExplainState *state)
{
    snapshot_release(state->snapshot);
    explanation_free(state->explanation);
    origin_free(state->origin);
    live_trace_free(state->trace);
    *state = (ExplainState){0};
}

static void set_process(ExplainState *state, const Snapshot *snapshot, const Process *process)
{
    snapshot_hold(&state->snapshot, snapshot);
    state->process = process;
}

// Does nothing if a read is under way, or if the source has no memory maps, as a log has none.
static void start_reading(Session *session)
{
    ExplainState *state = &session->explain;
    Source *source = session->source;
    if (state->status.reading || !source->ops->explain_start)
        return;
    state->status = (ExplainStatus){.reading = true};
    source->ops->explain_start(source, state->process);
}

void explain_screen_open(Session *session)
{
    const Row *row = rows_selected(session);
    if (!row || row->heads)
        return;
    explain_state_free(&session->explain);
    const Snapshot *of_ended = history_keep(session->history, row->process);
    set_process(&session->explain, of_ended ? of_ended : session->snapshot, row->process);
    rows_select_at_cursor(session);
    screen_open(session, &EXPLAIN_SCREEN);
    start_reading(session);
}

bool explain_screen_is_reading(const Session *session)
{
    return session->screen == &EXPLAIN_SCREEN && session->explain.status.reading;
}

// Takes the process's newest figures.
static void follow_process(Session *session)
{
    ExplainState *state = &session->explain;
    const Process *current = snapshot_same_process(session->snapshot, state->process);
    state->is_missing = !current;
    if (current) {
        set_process(state, session->snapshot, current);
        return;
    }
    if (!session->snapshot)
        return;
    // If it has ended, the history has a row for it. That row includes any peak after its last sample.
    History *history = session->history;
    for (size_t i = 0; i < history_ended_count(history); i++) {
        const Process *ended = history_ended(history, i);
        if (process_is_same(ended, state->process))
            set_process(state, history_keep(history, ended), ended);
    }
}

// A process that has ended keeps its last split.
static void take_trace(ExplainState *state, LiveTrace *trace)
{
    if (!trace)
        return;
    bool would_lose_split = live_trace_has_splits(state->trace) && !live_trace_has_splits(trace);
    bool is_older = state->trace && trace->time_ms != 0 && trace->time_ms < state->trace->time_ms;
    if (would_lose_split || is_older) {
        live_trace_free(trace);
        return;
    }
    live_trace_free(state->trace);
    state->trace = trace;
}

// Unlike the memory map, the trace can be read without stalling the process, so it is kept up to date.
static void follow_trace(Session *session)
{
    ExplainState *state = &session->explain;
    if (state->trace && !state->is_missing)
        take_trace(state, session->source->ops->trace_next(session->source, state->process));
}

// Takes the progress or the result of the read that is under way.
static void follow_read(Session *session)
{
    ExplainState *state = &session->explain;
    if (!state->status.reading)
        return;
    state->status = session->source->ops->explain_status(session->source);
    if (state->status.explanation) {
        explanation_free(state->explanation);
        state->explanation = state->status.explanation;
        state->status.explanation = NULL;
    }
    if (state->status.origin) {
        origin_free(state->origin);
        state->origin = state->status.origin;
        state->status.origin = NULL;
    }
    take_trace(state, state->status.trace);
    state->status.trace = NULL;
}

static void draw_progress(Page *page, const ExplainState *state)
{
    uint64_t virt = state->process->virt.bytes;
    uint64_t covered = MIN(state->status.bytes_covered, virt);
    double percent = virt > 0 ? 100.0 * (double)covered / (double)virt : 0;
    const Bar bar = bar_of_share(covered, virt, STYLE_ACCENT);
    page_line(page);
    page_put(page, STYLE_PLAIN, "Reading its memory map ");
    bar_draw(page, &bar, PROGRESS_BAR_WIDTH);
    page_printf(page, STYLE_DIM, " %.0f%%", percent);
}

static void draw_warning_if_old(Page *page, const ExplainState *state)
{
    if (state->is_missing) {
        page_line(page);
        page_put(page, STYLE_WARN,
                 "The process has ended or is no longer watched; these are its last figures.");
    } else if (state->process->gpu.stale) {
        page_line(page);
        page_put(page, STYLE_WARN, "The driver is not answering, so the GPU figures are old.");
    }
}

// What the sample says, for when there is no explanation.
static void draw_sampled_figures(Page *page, const Process *process)
{
    page_line(page);
    page_printf(page, STYLE_PLAIN, "RSS %s  VIRT %s  UVA %s  pinned %s", page_size(page, process->rss).text,
                page_size(page, process->virt).text, page_size(page, process->uva).text,
                page_size(page, process->pinned).text);
}

static void draw_summary(Page *page, const ExplainState *state)
{
    if (!state->explanation) {
        draw_sampled_figures(page, state->process);
    } else if (state->is_missing || process_is_dead(state->process)) {
        page_line(page);
        page_printf(page, STYLE_WARN, "This is how its memory was at %s.",
                    clock_local_text(state->explanation->time_ms, false).text);
    } else {
        explain_draw_summary(page, state->explanation);
    }
}

// The lines that do not scroll.
static void draw_header(Session *session, size_t height)
{
    Page *page = &session->page;
    const ExplainState *state = &session->explain;
    if (height >= MIN_HEIGHT_FOR_EVERYTHING || !state->explanation)
        title_line_draw(session);
    const Identity identity = {.snapshot = state->snapshot,
                               .process = state->process,
                               .origin = state->origin,
                               .short_command = session->settings.view.short_command,
                               .command_lines =
                                   session->whole_commands ? 0 : MAX(height / LINES_PER_LINE_OF_COMMAND, 2)};
    identity_draw(page, &identity);
    draw_warning_if_old(page, state);
    const HostState *host = hosts_opened(session);
    if (host && !host_trouble_draw(page, session, host) && session_is_remote(session)) {
        page_line(page);
        page_printf(page, STYLE_DIM, "For its memory map, run 'gpumemtop explain %d' on %s.",
                    state->process->pid, host->name);
    }
    if (state->status.reading)
        draw_progress(page, state);
    if (*state->status.error) {
        page_line(page);
        page_wrap(page, STYLE_WARN, 0, state->status.error);
    }
    // The split then comes first, and all that follows it scrolls.
    if (live_trace_has_splits(state->trace))
        return;
    draw_summary(page, state);
    if (!state->explanation)
        return;
    if (height >= MIN_HEIGHT_FOR_BLANK_LINE)
        page_line(page);
    explain_draw_headings(page);
}

static void draw_split(const ExplainState *state, Page *list)
{
    live_trace_draw_summary(list, state->trace);
    live_trace_draw_splits(list, state->trace, clock_calendar_ms(), false);
    draw_summary(list, state);
    if (state->explanation)
        explain_draw_headings(list);
}

static const char *marker_of_part(const Page *page, const Part *part, bool is_open)
{
    if (part->items.count == 0)
        return "  ";
    return is_open ? page_glyph(page, "▾ ", "v ") : page_glyph(page, "▸ ", "> ");
}

static void draw_parts(Session *session, Page *list, bool with_empty_parts)
{
    ExplainState *state = &session->explain;
    const Explanation *explanation = state->explanation;
    for (size_t kind = 0; kind < PART_COUNT; kind++) {
        const Part *part = &explanation->parts[kind];
        if (part->items.count == 0 && !with_empty_parts) {
            state->part_line[kind] = SIZE_MAX;
            continue;
        }
        state->part_line[kind] = list->line_count;
        bool is_open = state->part_is_open[kind];
        explain_draw_part(list, explanation, (PartKind)kind, marker_of_part(list, part, is_open));
        if (is_open)
            explain_draw_items(list, part, MOST_ITEMS_OF_PART);
    }
    explain_draw_total(list, explanation);
    page_printf(list, STYLE_DIM, "as read at %s", clock_local_text(explanation->time_ms, false).text);
    // The cursor goes on into the plots, to scroll to them, but the highlight stops at the total.
    size_t highlighted = MIN(session->screen_cursor.position, list->line_count - 1);
    list->storage.items[highlighted].selected = true;
    if (process_is_listed(state->process))
        live_trace_draw_advice(list, state->trace);
}

// If `lines_left` is too few for the plots, they are drawn anyway, and the user scrolls to them.
static void draw_plots(const Session *session, Page *list, size_t lines_left)
{
    const Process *process = session->explain.process;
    Plot plots[SERIES_COUNT] = {
        [SERIES_GPU] = {.title = "GPU memory",
                        .now = process->gpu,
                        .peak = process->gpu_peak,
                        .style = STYLE_GOOD},
        [SERIES_RSS] = {.title = "RSS", .now = process->rss, .peak = process->rss_peak, .style = STYLE_WARN},
        [SERIES_UVA] = {.title = "UVA", .now = process->uva, .style = STYLE_ACCENT},
    };
    for (size_t kind = 0; kind < SERIES_COUNT; kind++)
        plots[kind].series = history_of_process(session->history, process, (SeriesKind)kind);
    if (lines_left > SMALLEST_PLOT_HEIGHT) {
        page_line(list);
        lines_left--;
    }
    plots_draw(list, session->history, plots, SERIES_COUNT, (int)MAX(lines_left, SMALLEST_PLOT_HEIGHT));
}

static void draw(Session *session, size_t height)
{
    follow_process(session);
    follow_read(session);
    follow_trace(session);
    draw_header(session, height);
    Page list = screen_scratch_page(session);
    if (live_trace_has_splits(session->explain.trace))
        draw_split(&session->explain, &list);
    if (session->explain.explanation)
        draw_parts(session, &list, height >= MIN_HEIGHT_FOR_EVERYTHING);
    if (!session->settings.no_plots && session->snapshot)
        draw_plots(session, &list, size_minus(height, session->page.line_count + list.line_count));
    screen_draw_scrolled(session, &list, height);
}

// The part that the cursor is on or within; PART_COUNT if there is none.
static size_t part_at_cursor(const Session *session)
{
    const ExplainState *state = &session->explain;
    size_t found = PART_COUNT;
    if (!state->explanation)
        return found;
    for (size_t kind = 0; kind < PART_COUNT; kind++)
        if (state->part_line[kind] <= session->screen_cursor.position)
            found = kind;
    return found;
}

static bool part_at_cursor_is_open(const Session *session)
{
    size_t kind = part_at_cursor(session);
    return kind < PART_COUNT && session->explain.part_is_open[kind];
}

// Also moves the cursor to the part's own line.
static void set_part_at_cursor_open(Session *session, bool open)
{
    size_t kind = part_at_cursor(session);
    if (kind == PART_COUNT)
        return;
    session->explain.part_is_open[kind] = open;
    session->screen_cursor.position = session->explain.part_line[kind];
}

static void close_screen(Session *session)
{
    if (session->explain.status.reading)
        session->source->ops->explain_cancel(session->source);
    explain_state_free(&session->explain);
    screen_close(session);
}

static bool handle(Session *session, Input input)
{
    switch (input.key) {
    case INPUT_ENTER:
    case ' ':
        set_part_at_cursor_open(session, !part_at_cursor_is_open(session));
        return true;
    case INPUT_RIGHT:
        set_part_at_cursor_open(session, true);
        return true;
    case INPUT_LEFT:
        set_part_at_cursor_open(session, false);
        return true;
    case 'r':
        start_reading(session);
        return true;
    case INPUT_ESCAPE:
        close_screen(session);
        return true;
    default:
        return cursor_move(&session->screen_cursor, input);
    }
}

static const Hint HINTS[] = {
    {"Enter", "open a part"}, {"w", "whole commands"}, {"r", "read again"}, {"p", "plots"},
    {"e", "units"},           {"Esc", "back"},         {"q", "quit"},       {0}};
static const Hint REPLAY_HINTS[] = {{"Z", "play/pause"},
                                    {", .", "step"},
                                    {"[ ]", "jump"},
                                    {"P", "peak"},
                                    {"Esc", "back"},
                                    {"q", "quit"},
                                    {0}};
static const Hint REMOTE_HINTS[] = {
    {"w", "whole commands"}, {"e", "units"}, {"Esc", "back"}, {"q", "quit"}, {0}};

static const Screen EXPLAIN_SCREEN = {.draw = draw,
                                      .handle = handle,
                                      .hints = HINTS,
                                      .replay_hints = REPLAY_HINTS,
                                      .remote_hints = REMOTE_HINTS};
