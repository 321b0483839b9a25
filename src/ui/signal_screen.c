// Lists the processes that a signal would go to, lets the user choose the signal, and sends it on `y`.
#include "gpumemtop/ui/signal_screen.h"

#include "gpumemtop/base/text.h"

#include "gpumemtop/present/command_cell.h"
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
enum { SIGNAL_COUNT = COUNT_OF(SIGNALS), USER_WIDTH = 12 };

static const Screen SIGNAL_SCREEN;

void signal_question_free(SignalQuestion *question)
{
    snapshot_release(question->snapshot);
    ARRAY_FREE(question->chosen);
    ARRAY_FREE(question->whole_jobs);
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

static const Targets *targets_of(const SignalQuestion *question)
{
    return question->to_whole_jobs ? &question->whole_jobs : &question->chosen;
}

static size_t count_launchers(const Targets *targets)
{
    size_t count = 0;
    FOR_EACH (target, *targets)
        if (target->is_launcher)
            count++;
    return count;
}

static SignalQuestion question_about(const Session *session, TargetList chosen)
{
    SignalQuestion question = {.snapshot = snapshot_retain(session->snapshot),
                               .chosen = targets_of_processes(chosen),
                               .whole_jobs = targets_of_jobs(session->snapshot, chosen),
                               .choice = CHOICE_SIGTERM};
    // A group stands for whole jobs, and so do tags on every process of a job.
    bool is_group = session->tags.count == 0 && rows_selected(session)->heads;
    bool lacks_only_launchers =
        question.whole_jobs.count <= chosen.count + count_launchers(&question.whole_jobs);
    question.to_whole_jobs = is_group || (chosen.count > 1 && lacks_only_launchers);
    return question;
}

void signal_screen_open(Session *session)
{
    if (!session->source->ops->signal) {
        session_say(session, STYLE_WARN,
                    session_is_remote(session) ? "Remote hosts are read-only"
                                               : "Signals are off in a recording");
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
        session->signal_question = question_about(session, targets);
        ARRAY_FREE(targets);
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
    screen_close(session);
}

static void draw_question(Page *page, const SignalQuestion *question)
{
    const OfferedSignal *chosen = &SIGNALS[question->choice];
    page_line(page);
    page_printf(page, STYLE_BAD, "Send %s (%s) to ", chosen->name, chosen->meaning);
    const Targets *targets = targets_of(question);
    if (targets->count == 1)
        page_printf(page, STYLE_BAD, "process %d?", targets->items[0].process.pid);
    else
        page_printf(page, STYLE_BAD, "these %zu processes?", targets->count);
}

// Draws an empty line if the chosen processes are all that there is of their jobs.
static void draw_other_choice(Page *page, const SignalQuestion *question)
{
    page_line(page);
    if (question->whole_jobs.count == question->chosen.count)
        return;
    if (question->to_whole_jobs) {
        size_t added = question->whole_jobs.count - question->chosen.count;
        if (added == count_launchers(&question->whole_jobs))
            page_printf(page, STYLE_DIM, "Press j to leave out the launcher%s.", added == 1 ? "" : "s");
        else
            page_printf(page, STYLE_DIM, "Press j to leave out the %zu that you did not choose.", added);
        return;
    }
    if (count_launchers(&question->whole_jobs) > 0)
        page_put(page, STYLE_WARN, "A launcher may start it again. ");
    page_printf(page, STYLE_WARN, "Press j for the whole job (%zu processes).", question->whole_jobs.count);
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

static void draw_target(Page *page, const Target *target, const Session *session)
{
    const Process *process = &target->process;
    page_line(page);
    page_printf(page, STYLE_PLAIN, "%8d ", process->pid);
    int end_of_user = page_column(page) + USER_WIDTH;
    page_put_name(page, STYLE_PLAIN, text_or(process->user, "?"), USER_WIDTH);
    page_pad_to(page, STYLE_PLAIN, end_of_user + 1);
    bool has_no_gpu_memory = process->gpu.known && process->gpu.bytes == 0;
    ShortText gpu_memory = has_no_gpu_memory ? (ShortText){"-"} : page_size(page, process->gpu);
    page_put_right(page, STYLE_PLAIN, gpu_memory.text, page_size_width(page));
    page_put(page, STYLE_PLAIN, " ");
    if (target->is_launcher)
        page_put(page, STYLE_WARN, "[launcher] ");
    else if (process->kind == KIND_WORKER)
        page_put(page, STYLE_DIM, "[worker] ");
    const Row row = {.process = process, .short_command = session->settings.view.short_command};
    command_cell_draw(page, &row, &(CommandLook){.form = COMMANDS_SHORTENED},
                      page->width - page_column(page));
}

static void draw(Session *session, size_t height)
{
    const SignalQuestion *question = &session->signal_question;
    draw_question(&session->page, question);
    draw_choices(&session->page, question->choice);
    draw_other_choice(&session->page, question);
    Page list = screen_scratch_page(session);
    FOR_EACH (target, *targets_of(question))
        draw_target(&list, target, session);
    screen_draw_scrolled(session, &list, height);
}

typedef struct {
    size_t count;
    int32_t last_pid;
    const char *last_cause;
} Failures;

static void say_outcome(Session *session, const Failures *failures)
{
    const Targets *targets = targets_of(&session->signal_question);
    const char *name = SIGNALS[session->signal_question.choice].name;
    bool is_single = targets->count == 1;
    if (failures->count == 0 && is_single)
        session_say(session, STYLE_PLAIN, "Sent %s to %d", name, targets->items[0].process.pid);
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
    FOR_EACH (target, *targets_of(question)) {
        const Process *process = &target->process;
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
    case 'j':
        question->to_whole_jobs = !question->to_whole_jobs;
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
