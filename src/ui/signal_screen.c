#include "gpumemtop/ui/screens.h"

#include "gpumemtop/base/text.h"

#include "gpumemtop/present/cells.h"

#include <signal.h>

static const struct {
    int number;
    const char *name, *meaning;
} SIGNALS[] = {
    {SIGTERM, "SIGTERM", "ask it to end"},   {SIGKILL, "SIGKILL", "end it at once"},
    {SIGINT, "SIGINT", "as Ctrl-C does"},    {SIGHUP, "SIGHUP", "hang up"},
    {SIGSTOP, "SIGSTOP", "suspend it"},      {SIGCONT, "SIGCONT", "let it go on"},
    {SIGUSR1, "SIGUSR1", "its own meaning"}, {SIGUSR2, "SIGUSR2", "its own meaning"},
};

// Fixed when the question is asked, whatever the table does meanwhile.
static struct {
    const Snapshot *snapshot;
    TargetList targets;
    size_t choice;
} request;

static const Screen SIGNAL_SCREEN;

static void refuse_tags(Session *session)
{
    bool all_ended = tags_count_in_state(&session->tags, TAG_ENDED) == session->tags.count;
    session_say(session, STYLE_WARN, "%s. Nothing was sent; the tags are cleared.",
                all_ended ? "Every tagged process has ended" : "No tagged process can be signalled");
    tags_clear(&session->tags);
}

static void refuse(Session *session, const Row *row)
{
    const Process *process = row->process;
    if (row->heads)
        session_say(session, STYLE_WARN, "No process of this group can be signalled");
    else if (process->state == STATE_FOREIGN)
        session_say(session, STYLE_WARN, "PID %d is another namespace's, and cannot be signalled from here",
                    process->pid);
    else if (process->state == STATE_HIDDEN)
        session_say(session, STYLE_WARN, "/proc hides process %d, so it cannot be signalled safely",
                    process->pid);
    else
        session_say(session, STYLE_WARN, "Process %d has ended%s", process->pid,
                    row->ended ? "" : "; Space tags its holders, if it has any");
}

void signal_screen_open(Session *session)
{
    const Row *row = session_selected_row(session);
    if (!session->source->ops->signal || session->settings.readonly) {
        session_say(session, STYLE_WARN, "Signals are off %s",
                    session->source->ops->signal ? "with --readonly" : "in a recording");
        return;
    }
    if (!session->snapshot)
        return;
    ARRAY_FREE(request.targets);
    request.targets = tags_signal_targets(&session->tags, session->snapshot, row);
    if (request.targets.count == 0) {
        if (session->tags.count > 0)
            refuse_tags(session);
        else if (row)
            refuse(session, row);
        return;
    }
    snapshot_hold(&request.snapshot, session->snapshot);
    request.choice = 0;
    session_open(session, &SIGNAL_SCREEN);
}

static void draw_target(Page *page, const Process *process, bool short_command)
{
    page_line(page);
    page_printf(page, STYLE_PLAIN, "%8d %-8s ", process->pid, text_or(process->user, "?"));
    page_put_right(page, STYLE_PLAIN,
                   process->gpu.known && !process->gpu.bytes ? "-" : page_size(page, process->gpu).text,
                   page_size_width(page));
    page_put(page, STYLE_PLAIN, " ");
    cell_draw_command(page, &(Row){.process = process, .short_command = short_command}, STYLE_PLAIN,
                      page->width, 0);
}

static void draw(Session *session, size_t height)
{
    Page *page = &session->page;
    page_line(page);
    page_printf(page, STYLE_BAD, "Send %s (%s) to ", SIGNALS[request.choice].name,
                SIGNALS[request.choice].meaning);
    if (request.targets.count == 1)
        page_printf(page, STYLE_BAD, "process %d?", request.targets.items[0]->pid);
    else
        page_printf(page, STYLE_BAD, "these %zu processes?", request.targets.count);
    page_line(page);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        page_printf(page, i == request.choice ? STYLE_BOLD : STYLE_DIM, i == request.choice ? "[%s]" : " %s ",
                    SIGNALS[i].name);
    page_line(page);
    Page list = chrome_scratch_page(session);
    FOR_EACH (target, request.targets)
        draw_target(&list, *target, session->settings.view.short_command);
    chrome_draw_window(session, &list, height);
}

static void send_all(Session *session)
{
    const char *name = SIGNALS[request.choice].name;
    size_t failed = 0;
    FOR_EACH (target, request.targets) {
        const char *cause =
            session->source->ops->signal((*target)->pid, (*target)->start_ms, SIGNALS[request.choice].number);
        if (cause && ++failed == request.targets.count && failed == 1)
            session_say(session, STYLE_BAD, "%s not sent to %d: %s", name, (*target)->pid, cause);
        else if (cause)
            session_say(session, STYLE_BAD, "%s not sent to %zu of %zu; %d: %s", name, failed,
                        request.targets.count, (*target)->pid, cause);
    }
    if (!failed && request.targets.count == 1)
        session_say(session, STYLE_PLAIN, "Sent %s to %d", name, request.targets.items[0]->pid);
    else if (!failed)
        session_say(session, STYLE_PLAIN, "Sent %s to %zu processes", name, request.targets.count);
    tags_clear(&session->tags);
}

static bool handle(Session *session, Input input)
{
    int key = input.key;
    if (key == INPUT_LEFT || key == INPUT_RIGHT || key == INPUT_TAB)
        request.choice =
            (request.choice + (key == INPUT_LEFT ? COUNT_OF(SIGNALS) - 1 : 1)) % COUNT_OF(SIGNALS);
    if (key == '9')
        request.choice = 1;
    if (key == 'y' || key == 'Y')
        send_all(session);
    if (key == 'y' || key == 'Y' || key == 'n' || key == 'N' || key == INPUT_ESCAPE)
        session_open(session, &MAIN_SCREEN);
    cursor_scroll(&session->detail, input);
    return key != 'q' && key != INPUT_F0 + 10 && key != INPUT_REDRAW;
}

static const Screen SIGNAL_SCREEN = {draw, handle, "y:send|Left Right:another signal|n:cancel", NULL};
