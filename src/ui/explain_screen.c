#include "gpumemtop/ui/screens.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/present/bar.h"
#include "gpumemtop/present/explain.h"
#include "gpumemtop/present/plot.h"

#include <sys/param.h>

enum { MOST_ITEMS = 500, SPACER_FROM_HEIGHT = 20, ROOMY_HEIGHT = 30, PROGRESS_WIDTH = 30 };

static struct {
    const Snapshot *seen_in; // the last snapshot that had the process
    const Process *process;
    bool ended;
    ExplainStatus status;
    Explanation *explanation;
    bool open[PART_COUNT];
    size_t first_line[PART_COUNT]; // of each part in the list, as last drawn; SIZE_MAX if it has none
} subject;

static const Screen EXPLAIN_SCREEN;

static void hold(const Snapshot *snapshot, const Process *process)
{
    snapshot_hold(&subject.seen_in, snapshot);
    subject.process = process;
}

static void start_reading(Session *session)
{
    subject.status = (ExplainStatus){.reading = !session_is_replay(session)};
    if (subject.status.reading)
        session->source->ops->explain_start(session->source, subject.process);
}

void explain_screen_open(Session *session)
{
    const Row *row = session_selected_row(session);
    if (!row || row->heads)
        return;

    explanation_free(subject.explanation);
    subject.explanation = NULL;
    for (size_t part = 0; part < PART_COUNT; part++)
        subject.open[part] = false;
    hold(history_keep(session->history, row->process), row->process);
    session_select_at_cursor(session);
    session_open(session, &EXPLAIN_SCREEN);
    start_reading(session);
}

bool explain_screen_is_reading(const Session *session)
{
    return session->screen == &EXPLAIN_SCREEN && subject.status.reading;
}

// Its row as an ended process has the peak that came after its last sample.
static void hold_ended_row(History *history)
{
    for (size_t i = 0; i < history_ended_count(history); i++) {
        const Process *ended = history_ended(history, i);
        if (process_key_compare(process_key(ended), process_key(subject.process)) == 0)
            hold(history_keep(history, ended), ended);
    }
}

static void catch_up(Session *session)
{
    const Process *now = snapshot_same_process(session->snapshot, subject.process);
    subject.ended = !now;
    if (now)
        hold(session->snapshot, now);
    else
        hold_ended_row(session->history);
    if (!subject.status.reading)
        return;
    subject.status = session->source->ops->explain_status(session->source);
    if (subject.status.explanation) {
        explanation_free(subject.explanation);
        subject.explanation = subject.status.explanation;
    }
}

static void draw_progress(Page *page)
{
    uint64_t virt = subject.process->virt.bytes;
    uint64_t covered = MIN(subject.status.bytes_covered, virt);
    page_line(page);
    page_put(page, STYLE_PLAIN, "Reading its memory map ");
    bar_draw(page, &(Bar){.bytes = {[BAR_USED] = covered, [BAR_FREE] = virt - covered}, .fill = STYLE_ACCENT},
             PROGRESS_WIDTH);
    page_printf(page, STYLE_DIM, " %.0f%%", virt ? 100.0 * (double)covered / (double)virt : 0.0);
}

static void draw_summary(Page *page)
{
    const Process *process = subject.process;
    page_line(page);
    page_printf(page, STYLE_PLAIN, "RSS %s  VIRT %s  UVA %s  pinned %s", page_size(page, process->rss).text,
                page_size(page, process->virt).text, page_size(page, process->uva).text,
                page_size(page, process->pinned).text);
}

static void draw_head(Session *session, size_t height)
{
    Page *page = &session->page;
    if (height >= ROOMY_HEIGHT || !subject.explanation)
        chrome_draw_title(session);
    explain_draw_identity(page, subject.process, session->settings.view.short_command);
    if (subject.ended || subject.process->gpu.stale) {
        page_line(page);
        page_put(page, STYLE_WARN,
                 subject.ended ? "It is not in this sample; these are its last figures."
                               : "The driver is not answering; its GPU figures are old.");
    }
    if (subject.status.reading)
        draw_progress(page);
    if (*subject.status.error) {
        page_line(page);
        page_wrap(page, STYLE_WARN, 0, subject.status.error);
    }
    if (!subject.explanation) {
        draw_summary(page);
    } else if (subject.ended || process_is_dead(subject.process)) {
        page_line(page);
        page_printf(page, STYLE_WARN, "This is how its memory was at %s.",
                    clock_local_text(subject.explanation->time_ms, false).text);
    } else {
        explain_draw_summary(page, subject.explanation);
    }
}

static void draw_parts(const Session *session, Page *list, bool with_empty)
{
    for (size_t kind = 0; kind < PART_COUNT; kind++) {
        const Part *part = &subject.explanation->parts[kind];
        subject.first_line[kind] = part->items.count || with_empty ? list->line_count : SIZE_MAX;
        if (subject.first_line[kind] == SIZE_MAX)
            continue;
        const char *marker = subject.open[kind] ? page_glyph(list, "▾ ", "v ") : page_glyph(list, "▸ ", "> ");
        explain_draw_part(list, subject.explanation, (PartKind)kind, part->items.count ? marker : "  ");
        if (subject.open[kind])
            explain_draw_items(list, part, MOST_ITEMS);
    }
    explain_draw_total(list, subject.explanation);
    page_printf(list, STYLE_DIM, "as read at %s", clock_local_text(subject.explanation->time_ms, false).text);
    list->storage.items[MIN(session->detail.position, list->line_count - 1)].selected = true;
}

static void draw_plots(const Session *session, Page *list, size_t lines)
{
    const Process *process = subject.process;
    Plot plots[SERIES_COUNT] = {
        {.title = "GPU memory", .now = process->gpu, .peak = process->gpu_peak, .style = STYLE_GOOD},
        {.title = "RSS", .now = process->rss, .peak = process->rss_peak, .style = STYLE_WARN},
        {.title = "UVA", .now = process->uva, .style = STYLE_ACCENT}};
    for (size_t kind = 0; kind < SERIES_COUNT; kind++)
        plots[kind].series = history_of_process(session->history, process, (SeriesKind)kind);
    if (lines > SMALLEST_PLOT_HEIGHT) {
        page_line(list);
        lines--;
    }
    plots_draw(list, session->history, plots, SERIES_COUNT, (int)MAX(lines, SMALLEST_PLOT_HEIGHT));
}

static void draw(Session *session, size_t height)
{
    Page *page = &session->page;
    catch_up(session);
    draw_head(session, height);
    Page list = chrome_scratch_page(session);
    if (subject.explanation) {
        if (height >= SPACER_FROM_HEIGHT)
            page_line(page);
        explain_draw_headings(page);
        draw_parts(session, &list, height >= ROOMY_HEIGHT);
    }
    if (!session->settings.no_plots)
        draw_plots(session, &list, size_minus(height, page->line_count + list.line_count));
    chrome_draw_window(session, &list, height);
}

static void open_part_at_cursor(Session *session, int key)
{
    size_t kind = PART_COUNT;
    for (size_t i = 0; subject.explanation && i < PART_COUNT; i++)
        kind = subject.first_line[i] <= session->detail.position ? i : kind;
    if (kind == PART_COUNT)
        return;
    subject.open[kind] = key == INPUT_RIGHT || (key != INPUT_LEFT && !subject.open[kind]);
    session->detail.position = subject.first_line[kind];
}

static bool handle(Session *session, Input input)
{
    if (cursor_move(&session->detail, input))
        return true;
    if (input.key == INPUT_ENTER || input.key == ' ' || input.key == INPUT_LEFT || input.key == INPUT_RIGHT) {
        open_part_at_cursor(session, input.key);
    } else if (input.key == 'r') {
        if (!subject.status.reading)
            start_reading(session);
    } else if (chrome_handle_back(session, input)) {
        if (subject.status.reading)
            session->source->ops->explain_cancel(session->source);
    } else {
        return false;
    }
    return true;
}

static const Screen EXPLAIN_SCREEN = {draw, handle,
                                      "Enter:open a part|r:read again|p:plots|e:units|Esc:back|q:quit",
                                      "Z:play/pause|, .:step|[ ]:jump|P:peak|Esc:back|q:quit"};
