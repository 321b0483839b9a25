// The screen on which the user chooses the table's columns.
#include "gpumemtop/ui/screen.h"

#include "gpumemtop/ui/session.h"

static bool is_shown(const Session *session, const Column *column)
{
    FOR_EACH (shown, session->table)
        if (shown->column == column)
            return true;
    return false;
}

static void draw(Session *session, size_t height)
{
    Page *page = &session->page;
    page_line(page);
    page_put(page, STYLE_BOLD, "Columns");
    if (session->settings.view.columns.with_defaults)
        page_put(page, STYLE_DIM, "  the default set has more columns on a wider terminal");
    Page content = screen_scratch_page(session);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        const Column *column = &COLUMNS[i];
        Line *line = page_line(&content);
        line->selected = i == session->screen_cursor.position;
        page_printf(&content, STYLE_PLAIN, "[%c] %-11s ", is_shown(session, column) ? 'x' : ' ', column->key);
        page_put(&content, STYLE_DIM, column->help);
    }
    screen_draw_scrolled(session, &content, height);
}

static const Column *column_at_cursor(const Session *session)
{
    return &COLUMNS[session->screen_cursor.position];
}

// The choice becomes the other columns that are on the screen, so it stops following the terminal's width.
static void hide(Session *session, const Column *column)
{
    ColumnChoice *choice = &session->settings.view.columns;
    *choice = (ColumnChoice){0};
    FOR_EACH (shown, session->table)
        if (shown->column != column)
            column_choice_add(choice, shown->column);
    // Otherwise the delta columns could not be hidden. Those that were on the screen are in the choice now.
    session->show_deltas = false;
}

// At least one column always stays.
static void show_or_hide(Session *session, const Column *column)
{
    ColumnChoice *choice = &session->settings.view.columns;
    if (!is_shown(session, column))
        *choice = column_choice_with(choice, column);
    else if (session->table.count > 1)
        hide(session, column);
}

static bool handle(Session *session, Input input)
{
    View *view = &session->settings.view;
    switch (input.key) {
    case INPUT_CLICK:
        if (cursor_move(&session->screen_cursor, input))
            show_or_hide(session, column_at_cursor(session));
        break;
    case ' ':
        show_or_hide(session, column_at_cursor(session));
        break;
    case 'r':
        view->columns = view_default().columns;
        break;
    case 's':
        view->sort = column_at_cursor(session);
        break;
    case INPUT_ENTER:
    case INPUT_ESCAPE:
        screen_close(session);
        return true;
    default:
        return cursor_move(&session->screen_cursor, input);
    }
    session_settings_changed(session);
    return true;
}

static const Hint HINTS[] = {{"Space", "show or hide"}, {"s", "sort by it"},
                             {"r", "default set"},      {"W", "save"},
                             {"Esc", "back"},           {0}};

static const Hint REPLAY_HINTS[] = {
    {"Space", "show or hide"}, {"s", "sort by it"}, {"r", "default set"}, {"Esc", "back"}, {0}};

const Screen COLUMNS_SCREEN = {.draw = draw, .handle = handle, .hints = HINTS, .replay_hints = REPLAY_HINTS};
