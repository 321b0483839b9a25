#include "gpumemtop/ui/screens.h"

#include <string.h>

static bool is_shown(const Session *session, const Column *column)
{
    FOR_EACH (place, session->table)
        if (place->column == column)
            return true;
    return false;
}

static void draw(Session *session, size_t height)
{
    page_line(&session->page);
    page_put(&session->page, STYLE_BOLD, "Columns");
    if (session->settings.view.columns.with_defaults)
        page_put(&session->page, STYLE_DIM, "  the default set follows the width of the terminal");
    Page content = chrome_scratch_page(session);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        page_line(&content)->selected = i == session->detail.position;
        page_printf(&content, STYLE_PLAIN, "[%c] %-11s ", is_shown(session, &COLUMNS[i]) ? 'x' : ' ',
                    COLUMNS[i].key);
        page_put(&content, STYLE_DIM, COLUMNS[i].help);
    }
    chrome_draw_window(session, &content, height);
}

// Taking one away fixes the set as it stands on the screen.
static void toggle(Session *session, const Column *column)
{
    ColumnChoice *choice = &session->settings.view.columns;
    if (!is_shown(session, column)) {
        *choice = column_choice_with(choice, column);
    } else if (session->table.count > 1) {
        *choice = (ColumnChoice){0};
        FOR_EACH (place, session->table)
            if (place->column != column)
                column_choice_add(choice, place->column);
        session->show_deltas = false;
    }
}

static bool handle(Session *session, Input input)
{
    bool moved = cursor_move(&session->detail, input);
    if (input.key == ' ' || (moved && input.key == INPUT_CLICK))
        toggle(session, &COLUMNS[session->detail.position]);
    else if (input.key == 'r')
        session->settings.view.columns = view_default().columns;
    else if (input.key == 's')
        session->settings.view.sort = &COLUMNS[session->detail.position];
    else if (input.key == INPUT_ENTER)
        session_open(session, &MAIN_SCREEN);
    else
        return moved || chrome_handle_back(session, input);
    session_view_changed(session);
    return true;
}

const Screen COLUMNS_SCREEN = {draw, handle, "Space:show or hide|s:sort by it|r:default set|W:save|Esc:back",
                               NULL};
