#include "gpumemtop/ui/ui.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/ui/keys.h"
#include "gpumemtop/ui/prompt.h"
#include "gpumemtop/ui/screens.h"

#include <math.h>

enum { LAST_LINE_FROM_HEIGHT = 3 };
static const double PROGRESS_SECONDS = 0.1;

const char *ui_open(const Settings *settings)
{
    return terminal_open(!settings->no_color, !settings->no_mouse);
}

void ui_close(void)
{
    terminal_close();
}

// Lays the screen out, which the handling of the next key relies on.
static void compose(Session *session)
{
    Page *page = &session->page;
    session->rows_outdated |= page->width != terminal_width();
    page->width = terminal_width();
    page->units = session->settings.view.units;
    page_clear(page);
    session_update_rows(session);
    size_t height = (size_t)terminal_height();
    bool with_last_line = height >= LAST_LINE_FROM_HEIGHT || session->prompt;
    height -= with_last_line;
    session->screen->draw(session, height);
    while (page->line_count < height)
        page_line(page);
    page->line_count = height;
    if (with_last_line)
        chrome_draw_last_line(session);
}

static void handle_keys(Session *session)
{
    Input input;
    for (bool first = true; !session->quit && terminal_read(&input); first = false) {
        if (input.key == INPUT_OTHER)
            continue;
        // A paste into a prompt is taken whole before the rows are made again.
        if (!first && !(session->prompt && input.key < INPUT_FIRST_SPECIAL))
            compose(session);
        session->message_until = 0;
        if (session->prompt)
            prompt_handle(session, input);
        else if (!session->screen->handle(session, input))
            keys_handle(session, input);
    }
}

// Between samples the screen sleeps, unless something on it is due to change.
static double seconds_until_redraw(const Session *session)
{
    double now = clock_now();
    double seconds = fmax(session->received_at + chrome_overdue_seconds(session) - now, 1);
    if (session->message_until > now)
        seconds = fmin(seconds, session->message_until - now);
    return explain_screen_is_reading(session) ? PROGRESS_SECONDS : seconds;
}

int ui_run(Source *source, const Settings *settings, SaveSettings save, void *save_context)
{
    Session session = {.source = source,
                       .settings = *settings,
                       .save = save,
                       .save_context = save_context,
                       .history = history_new(true),
                       .screen = &MAIN_SCREEN,
                       .page.ascii = settings->ascii};
    TerminalEvents events = {0};
    while (!session.quit) {
        compose(&session);
        terminal_paint(&session.page);
        events = terminal_wait(source->mailbox.wakeup, seconds_until_redraw(&session));
        if (events.gone || events.end_signal)
            break;
        // Keys first: they mean the rows that are on the screen.
        if (events.keys_waiting)
            handle_keys(&session);
        session_receive(&session);
    }
    terminal_close();
    session_free(&session);
    return events.end_signal;
}
