// Lists the processes that a signal would go to, lets the user choose the signal, and sends it on `y`.
#include "gpumemtop/ui/signal_screen.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/present/cells.h"
#include "gpumemtop/ui/rows.h"

#include <signal.h>

typedef struct {
    int number;
    const char *name, *meaning;
} OfferedSignal;

enum { CHOICE_SIGTERM, CHOICE_SIGKILL };

static const OfferedSignal SIGNALS[] = {
    [CHOICE_SIGTERM] = {SIGTERM, "SIGTERM", "ask it to end"},
    [CHOICE_SIGKILL] = {SIGKILL, "SIGKILL", "end it at once"},
    {SIGINT, "SIGINT", "as Ctrl-C does"},
    {SIGHUP, "SIGHUP", "hang up"},
    {SIGSTOP, "SIGSTOP", "suspend it"},
    {SIGCONT, "SIGCONT", "resume it"},
    {SIGUSR1, "SIGUSR1", "defined by the program"},
    {SIGUSR2, "SIGUSR2", "defined by the program"},
};
enum { SIGNAL_COUNT = COUNT_OF(SIGNALS) };

static const Screen SIGNAL_SCREEN;

void signal_question_free(SignalQuestion *question)
{
    snapshot_release(question->snapshot);
    ARRAY_FREE(question->targets);
    *question = (SignalQuestion){0};
}

static void refuse_tags(Session *session)
{
    bool all_ended = tags_count_in_state(&session->tags, TAG_ENDED) == session->tags.count;
    session_say(session, STYLE_WARN, "%s. Nothing was sent; the tags are cleared.",
                all_ended ? "Every tagged process has ended" : "No tagged process can be signalled");
    tags_clear(&session->tags);
}

static void refuse_row(Session *session, const Row *row)
{
    const Process *process = row->process;
    if (row->heads)
        session_say(session, STYLE_WARN, "No process of this group can be signalled");
    else if (process->state == STATE_FOREIGN)
        session_say(session, STYLE_WARN,
                    "PID %d belongs to another PID namespace, and cannot be signalled from here",
                    process->pid);
    else if (process->state == STATE_HIDDEN)
        session_say(session, STYLE_WARN, "/proc hides process %d, so it cannot be signalled safely",
                    process->pid);
    else if (row->ended)
        session_say(session, STYLE_WARN, "Process %d has ended", process->pid);
    else
        session_say(session, STYLE_WARN, "Process %d has ended; Space tags its holders, if it has any",
                    process->pid);
}

void signal_screen_open(Session *session)
{
    if (!session->source->ops->signal) {
        session_say(session, STYLE_WARN, "Signals are off in a recording");
        return;
    }
    if (session->settings.readonly) {
        session_say(session, STYLE_WARN, "Signals are off with --readonly");
        return;
    }
    if (!session->snapshot)
        return;
    const Row *selected = rows_selected(session);
    TargetList targets = tags_signal_targets(&session->tags, session->snapshot, selected);
    if (targets.count > 0) {
        session->signal_question = (SignalQuestion){
            .snapshot = snapshot_retain(session->snapshot), .targets = targets, .choice = CHOICE_SIGTERM};
        screen_open(session, &SIGNAL_SCREEN);
    } else if (session->tags.count > 0) {
        refuse_tags(session);
    } else if (selected) {
        refuse_row(session, selected);
    }
}

static void close_screen(Session *session)
{
    signal_question_free(&session->signal_question);
    screen_open(session, &MAIN_SCREEN);
}

static void draw_question(Page *page, const SignalQuestion *question)
{
    const OfferedSignal *chosen = &SIGNALS[question->choice];
    page_line(page);
    page_printf(page, STYLE_BAD, "Send %s (%s) to ", chosen->name, chosen->meaning);
    if (question->targets.count == 1)
        page_printf(page, STYLE_BAD, "process %d?", question->targets.items[0]->pid);
    else
        page_printf(page, STYLE_BAD, "these %zu processes?", question->targets.count);
}

static void draw_choices(Page *page, size_t choice)
{
    page_line(page);
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        if (i == choice)
            page_printf(page, STYLE_BOLD, "[%s]", SIGNALS[i].name);
        else
            page_printf(page, STYLE_DIM, " %s ", SIGNALS[i].name);
    }
}

static void draw_target(Page *page, const Process *process, bool short_command)
{
    page_line(page);
    page_printf(page, STYLE_PLAIN, "%8d %-8s ", process->pid, text_or(process->user, "?"));
    bool has_no_gpu_memory = process->gpu.known && process->gpu.bytes == 0;
    ShortText gpu_memory = has_no_gpu_memory ? (ShortText){"-"} : page_size(page, process->gpu);
    page_put_right(page, STYLE_PLAIN, gpu_memory.text, page_size_width(page));
    page_put(page, STYLE_PLAIN, " ");
    const Row row = {.process = process, .short_command = short_command};
    cell_draw_command(page, &row, STYLE_PLAIN, page->width, 0);
}

static void draw(Session *session, size_t height)
{
    const SignalQuestion *question = &session->signal_question;
    draw_question(&session->page, question);
    draw_choices(&session->page, question->choice);
    page_line(&session->page);
    Page list = screen_scratch_page(session);
    FOR_EACH (target, question->targets)
        draw_target(&list, *target, session->settings.view.short_command);
    screen_draw_scrolled(session, &list, height);
}

typedef struct {
    size_t count;
    int32_t last_pid;
    const char *last_cause;
} Failures;

static void say_outcome(Session *session, const Failures *failures)
{
    const TargetList *targets = &session->signal_question.targets;
    const char *name = SIGNALS[session->signal_question.choice].name;
    bool is_single = targets->count == 1;
    if (failures->count == 0 && is_single)
        session_say(session, STYLE_PLAIN, "Sent %s to %d", name, targets->items[0]->pid);
    else if (failures->count == 0)
        session_say(session, STYLE_PLAIN, "Sent %s to %zu processes", name, targets->count);
    else if (is_single)
        session_say(session, STYLE_BAD, "%s not sent to %d: %s", name, failures->last_pid,
                    failures->last_cause);
    else
        session_say(session, STYLE_BAD, "%s not sent to %zu of %zu processes (PID %d: %s)", name,
                    failures->count, targets->count, failures->last_pid, failures->last_cause);
}

static void send_signal(Session *session)
{
    const SignalQuestion *question = &session->signal_question;
    int number = SIGNALS[question->choice].number;
    Failures failures = {0};
    FOR_EACH (target, question->targets) {
        const Process *process = *target;
        const char *cause = session->source->ops->signal(process->pid, process->start_ms, number);
        if (!cause)
            continue;
        failures.count++;
        failures.last_pid = process->pid;
        failures.last_cause = cause;
    }
    say_outcome(session, &failures);
    tags_clear(&session->tags);
}

static bool handle(Session *session, Input input)
{
    SignalQuestion *question = &session->signal_question;
    switch (input.key) {
    case INPUT_LEFT:
        question->choice = (question->choice + SIGNAL_COUNT - 1) % SIGNAL_COUNT;
        return true;
    case INPUT_RIGHT:
    case INPUT_TAB:
        question->choice = (question->choice + 1) % SIGNAL_COUNT;
        return true;
    case '9': // as in kill -9
        question->choice = CHOICE_SIGKILL;
        return true;
    case 'y':
    case 'Y':
        send_signal(session);
        close_screen(session);
        return true;
    case 'n':
    case 'N':
    case INPUT_ESCAPE:
        close_screen(session);
        return true;
    // Of the usual keys, only those that quit or redraw work while the question is open.
    case 'q':
    case INPUT_F(10):
    case INPUT_CTRL_L:
        return false;
    default:
        cursor_scroll(&session->screen_cursor, input);
        return true;
    }
}

static const Hint HINTS[] = {{"y", "send"}, {"Left Right", "another signal"}, {"n", "cancel"}, {0}};

static const Screen SIGNAL_SCREEN = {.draw = draw, .handle = handle, .hints = HINTS};
