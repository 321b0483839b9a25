#include "gpumemtop/ui/session.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <stdio.h>
#include <string.h>

static const double MESSAGE_SECONDS = 5;

static void show(Session *session, const Snapshot *snapshot)
{
    history_add(session->history, snapshot);
    snapshot_release(session->snapshot);
    session->snapshot = snapshot;
    session->rows_outdated = true;
}

void session_receive(Session *session)
{
    DeliveryList deliveries = mailbox_take(&session->source->mailbox);
    FOR_EACH (delivery, deliveries) {
        session->received_at = clock_now();
        tags_update(&session->tags, delivery->snapshot, &session->settings.view.filter);
        if (delivery->after_gap)
            history_restart(session->history);
        if (session->paused && session->snapshot) {
            snapshot_release(session->withheld);
            session->withheld = delivery->snapshot;
        } else {
            show(session, delivery->snapshot);
        }
    }
    ARRAY_FREE(deliveries);
    if (!session_is_replay(session))
        return;
    ReplayStatus status = session->source->ops->replay_status(session->source);
    if (status.problem.count != session->replay.problem.count)
        session_say(session, STYLE_WARN, "%s", status.problem.text);
    session->replay = status;
    session->quit |= status.problem.is_fatal;
}

void session_set_paused(Session *session, bool paused)
{
    session->paused = paused;
    if (!paused && session->withheld) {
        show(session, session->withheld);
        session->withheld = NULL;
    }
}

void session_view_changed(Session *session)
{
    session->rows_outdated = true;
    session->source->ops->configure(session->source, &session->settings.view,
                                    session->settings.delay_seconds);
}

static void name_group(const Row *row, char name[MAX_FILTER_BYTES])
{
    snprintf(name, MAX_FILTER_BYTES, "%s%s", row->heads ? "+" : "",
             row->heads ? text_or(row->heads->name, "") : "");
}

static bool is_selected(const Session *session, const Row *row)
{
    if (!row->heads)
        return !*session->selected_group &&
               process_key_compare(process_key(row->process), session->selected) == 0;
    char name[MAX_FILTER_BYTES];
    name_group(row, name);
    return strcmp(name, session->selected_group) == 0;
}

static void remember_selection(Session *session)
{
    const Row *row = session_selected_row(session);
    // The rows of a first sample without the driver's list are not the ones to settle on.
    if (!row || (!session->selection_made && session->snapshot->driver.state == DRIVER_STARTING))
        return;
    session->selected = process_key(row->process);
    name_group(row, session->selected_group);
}

static void find_selection(Session *session)
{
    Cursor *list = &session->list;
    FOR_EACH (row, session->rows.rows)
        if (is_selected(session, row))
            list->position = (size_t)(row - session->rows.rows.items);
    if (!session->selection_made && list->position >= list->window)
        list->position = 0;
    cursor_fit(list, session->rows.rows.count, list->window, list->first_y);
    remember_selection(session);
}

void session_update_rows(Session *session)
{
    if (!session->rows_outdated || !session->snapshot)
        return;
    View view = session->settings.view;
    if (session->show_deltas) {
        view.columns = column_choice_with(&view.columns, column_named("gpu_delta"));
        view.columns = column_choice_with(&view.columns, column_named("rss_delta"));
    }
    row_list_free(&session->rows);
    session->rows = view_rows(&view, session->snapshot, session->history, ENDED_ALL);
    session->table = table_lay_out(&session->page, &view, &session->rows);
    session->table.with_arrows = true;
    session->rows_outdated = false;
    find_selection(session);
}

void session_select_at_cursor(Session *session)
{
    session->selection_made = true;
    remember_selection(session);
}

const Row *session_selected_row(const Session *session)
{
    return session->list.position < session->rows.rows.count
               ? &session->rows.rows.items[session->list.position]
               : NULL;
}

void session_open(Session *session, const Screen *screen)
{
    session->screen = screen;
    session->detail = (Cursor){0};
}

void session_say(Session *session, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *clean = text_cleaned_vprintf(format, arguments);
    va_end(arguments);
    buffer_truncate(&session->message, 0);
    buffer_add(&session->message, clean);
    session->message_style = style;
    session->message_until = clock_now() + MESSAGE_SECONDS;
    free(clean);
}

void session_free(Session *session)
{
    row_list_free(&session->rows);
    history_free(session->history);
    snapshot_release(session->snapshot);
    snapshot_release(session->withheld);
    page_free(&session->page);
    ARRAY_FREE(session->tags);
    buffer_free(&session->message);
}
