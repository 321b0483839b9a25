// The live view's main loop: draw, wait, handle the keys, take the new snapshots.
#include "gpumemtop/ui/ui.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/ui/footer.h"
#include "gpumemtop/ui/keys.h"
#include "gpumemtop/ui/rows.h"
#include "gpumemtop/ui/terminal.h"
#include "gpumemtop/ui/terminal_paint.h"
#include "gpumemtop/ui/title_line.h"

#include <math.h>

enum { MIN_HEIGHT_FOR_FOOTER = 3 };
static const double PROGRESS_REDRAW_SECONDS = 0.1;
// The warning "no new sample for ..." counts in seconds.
static const double OVERDUE_REDRAW_SECONDS = 1;
// A redraw for each sample of each host would cost the square of their number.
static const double GATHERING_SECONDS = 0.5;

const char *ui_open(const Settings *settings)
{
    return terminal_open(!settings->no_color, !settings->no_mouse);
}

void ui_close(void)
{
    terminal_close();
}

// Draws the open screen into the session's page. This also updates the rows and the cursors.
static void draw_page(Session *session)
{
    Page *page = &session->page;
    if (page->width != terminal_width())
        session->rows_outdated = true;
    page->width = terminal_width();
    page->units = session->settings.view.units;
    page_clear(page);
    rows_update(session);

    size_t height = (size_t)terminal_height();
    bool with_footer = height >= MIN_HEIGHT_FOR_FOOTER || session->prompt;
    if (with_footer)
        height--;
    session->screen->draw(session, height);
    // Pad or cut what the screen drew, so that the footer is on the last line.
    page_set_line_count(page, height);
    if (with_footer)
        footer_draw(session);
}

static void handle_input(Session *session, Input input)
{
    session->message_until = 0;
    if (session->prompt)
        prompt_handle(session, input);
    else if (!session->screen->handle(session, input))
        keys_handle(session, input);
}

static void handle_waiting_keys(Session *session)
{
    bool page_is_current = true;
    Input input;
    while (!session->quit && terminal_read(&input)) {
        if (input.key == INPUT_OTHER)
            continue;
        // A key acts on the rows as the previous key left them. Typing into a prompt does not need the rows,
        // and making them again for each character would slow down a paste.
        bool is_typing = session->prompt && input.key < INPUT_FIRST_SPECIAL;
        if (!page_is_current && !is_typing)
            draw_page(session);
        handle_input(session, input);
        page_is_current = false;
    }
}

// Between samples the screen sleeps, unless something on it is due to change.
static double seconds_until_redraw(const Session *session)
{
    if (explain_screen_is_reading(session))
        return PROGRESS_REDRAW_SECONDS;
    double now = clock_now();
    double overdue_at = session->received_at + title_line_overdue_seconds(session);
    double seconds = fmax(overdue_at - now, OVERDUE_REDRAW_SECONDS);
    if (session_is_remote(session))
        seconds = OVERDUE_REDRAW_SECONDS;
    if (session->message_until > now)
        seconds = fmin(seconds, session->message_until - now);
    return seconds;
}

// With several hosts, samples gather for a moment after others have come. Keys never wait for that.
static TerminalEvents wait_for_news(const Session *session, bool may_gather)
{
    if (may_gather && session->hosts.has_overview) {
        double delay_seconds = session->settings.delay_seconds;
        double gathering_seconds =
            delay_seconds > 0 ? fmin(delay_seconds, GATHERING_SECONDS) : GATHERING_SECONDS;
        double seconds_left = session->received_at + gathering_seconds - clock_now();
        if (seconds_left > 0)
            return terminal_wait(-1, seconds_left);
    }
    return terminal_wait(session->source->mailbox.wakeup, seconds_until_redraw(session));
}

int ui_run(Source *source, const Settings *settings, SaveSettings save, void *save_context)
{
    Session session = {.source = source,
                       .settings = *settings,
                       .save = save,
                       .save_context = save_context,
                       .history = history_new(true),
                       .screen = &MAIN_SCREEN,
                       .timeline_y = NO_ID,
                       .page.ascii = settings->ascii};
    // Someone who names processes by their PIDs wants to see each of them.
    session.folds.all_open = settings->view.filter.pids.count > 0;
    if (session_is_replay(&session))
        session_settings_changed(&session);
    hosts_init(&session);
    TerminalEvents events = {0};
    while (!session.quit) {
        draw_page(&session);
        terminal_paint(&session.page);
        bool awaits_answer = events.keys_waiting || session.replay.seeking;
        events = wait_for_news(&session, !awaits_answer);
        if (events.hung_up || events.end_signal)
            break;
        // Keys come before new snapshots, because the user pressed them while looking at the old rows.
        if (events.keys_waiting)
            handle_waiting_keys(&session);
        session_receive(&session);
    }
    terminal_close();
    session_free(&session);
    return events.end_signal;
}
