// Switches between screens, and scrolls those that are longer than the terminal.
#include "gpumemtop/ui/screen.h"

#include "gpumemtop/ui/session.h"

const Hint SCROLLING_HINTS[] = {{"Up Down", "scroll"}, {"Esc", "back"}, {"q", "quit"}, {0}};

void screen_open(Session *session, const Screen *screen)
{
    session->screen = screen;
    session->screen_cursor = (Cursor){0};
}

void screen_close(Session *session)
{
    screen_open(session, session_has_open_host(session) ? &MAIN_SCREEN : &OVERVIEW_SCREEN);
}

Page screen_scratch_page(const Session *session)
{
    const Page *page = &session->page;
    return (Page){.width = page->width, .ascii = page->ascii, .units = page->units};
}

void screen_draw_scrolled(Session *session, Page *content, size_t height)
{
    Page *page = &session->page;
    size_t window = size_minus(height, page->line_count);
    cursor_fit(&session->screen_cursor, content->line_count, window, (int)page->line_count);
    page_copy_lines(page, content, session->screen_cursor.top, window);
    page_free(content);
}

bool screen_handle_scrolling(Session *session, Input input)
{
    if (input.key == INPUT_ESCAPE) {
        screen_close(session);
        return true;
    }
    return cursor_scroll(&session->screen_cursor, input);
}
