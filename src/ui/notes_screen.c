// The screen of all the notes, for when they do not fit under the bars.
#include "gpumemtop/ui/screen.h"

#include "gpumemtop/present/note_text.h"
#include "gpumemtop/ui/title_line.h"

static void draw_notes_of_all_hosts(Page *content, const Session *session)
{
    FOR_EACH (host, session->hosts.list) {
        if (host_trouble_draw(content, session, host))
            continue;
        const View *view = &session->settings.view;
        NoteList list = notes_find_without_bars(host->snapshot, &view->filter);
        FOR_EACH (note, list.notes) {
            if (note_is_hint_about_root(note))
                continue;
            if (note == list.notes.items) {
                page_line(content);
                page_put(content, STYLE_BOLD, host->name);
            }
            note_draw(content, host->snapshot, note, view);
        }
        note_list_free(&list);
    }
}

static void draw(Session *session, size_t height)
{
    title_line_draw(session);
    Page content = screen_scratch_page(session);
    if (!session_has_open_host(session))
        draw_notes_of_all_hosts(&content, session);
    else if (session->snapshot)
        notes_draw(&content, session->snapshot, &session->settings.view, true);
    if (content.line_count == 0) {
        page_line(&content);
        page_put(&content, STYLE_DIM, "There are no notes.");
    }
    screen_draw_scrolled(session, &content, height);
}

const Screen NOTES_SCREEN = {.draw = draw, .handle = screen_handle_scrolling, .hints = SCROLLING_HINTS};
