// Chooses which notes the main screen has room for. The notes screen has them all.
#include "gpumemtop/ui/main_notes.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/present/note_text.h"

static const double HINT_SECONDS = 10;

// The hint about root is shown for a few seconds, the first time that it applies.
static bool is_wanted(Session *session, const Note *note)
{
    if (!note_is_hint_about_root(note))
        return true;
    if (session->root_hint_until == 0)
        session->root_hint_until = clock_now() + HINT_SECONDS;
    return clock_now() < session->root_hint_until;
}

void main_notes_draw(Session *session, size_t max_lines)
{
    const View *view = &session->settings.view;
    NoteList list = notes_find(session->snapshot, &view->filter);
    Page notes = screen_scratch_page(session);
    // The notes that leave a line to say that there are more.
    size_t fitting_lines = 0;
    size_t left_out_count = 0;
    FOR_EACH (note, list.notes) {
        if (!is_wanted(session, note))
            continue;
        if (notes.line_count <= max_lines)
            note_draw(&notes, session->snapshot, note, view);
        if (notes.line_count < max_lines)
            fitting_lines = notes.line_count;
        else
            left_out_count++;
    }

    Page *page = &session->page;
    if (notes.line_count <= max_lines || max_lines <= 1) {
        page_copy_lines(page, &notes, 0, max_lines);
    } else {
        // Only a first note is ever cut in the middle.
        page_copy_lines(page, &notes, 0, fitting_lines > 0 ? fitting_lines : max_lines - 1);
        page_line(page);
        if (fitting_lines == 0)
            page_put(page, STYLE_ACCENT, "  Press n for the rest.");
        else
            page_printf(page, STYLE_ACCENT, "  Press n for %zu more note%s.", left_out_count,
                        left_out_count == 1 ? "" : "s");
    }
    page_free(&notes);
    note_list_free(&list);
}
