// The screens that are only text to scroll through: help and notes.
#include "gpumemtop/ui/screens.h"

#include "gpumemtop/present/bar.h"
#include "gpumemtop/present/note_text.h"
#include "gpumemtop/ui/keys.h"

static void draw_legend(Page *page)
{
    static const char *const PARTS_OF_BAR[BAR_PART_COUNT] = {"selected", "processes", "unattributed",
                                                             "driver-reserved", "free"};
    static const char *const SIGNS[] = {
        "- none   ? unknown   ~ perhaps too high   dimmed: stale   an arrow: growing",
        "RSS is RAM in use. VIRT is address space, not memory; UVA is the part of it that CUDA reserves, "
        "and it uses no RAM. See man gpumemtop."};
    page_line(page);
    for (size_t part = 0; part < BAR_PART_COUNT; part++) {
        bar_draw_glyph(page, &(Bar){.fill = STYLE_GOOD}, (BarPart)part);
        page_printf(page, STYLE_PLAIN, " %s   ", PARTS_OF_BAR[part]);
    }
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        page_line(page);
        page_wrap(page, STYLE_PLAIN, 0, SIGNS[i]);
    }
    page_line(page);
}

static void draw_help(Session *session, size_t height)
{
    Page content = chrome_scratch_page(session);
    page_line(&content);
    page_put(&content, STYLE_BOLD, "gpumemtop " GPUMEMTOP_VERSION " help");
    draw_legend(&content);
    keys_draw_help(&content, session_is_replay(session));
    chrome_draw_window(session, &content, height);
}

static void draw_notes(Session *session, size_t height)
{
    Page content = chrome_scratch_page(session);
    chrome_draw_title(session);
    if (session->snapshot)
        notes_draw(&content, session->snapshot, &session->settings.view.filter);
    if (content.line_count == 0) {
        page_line(&content);
        page_put(&content, STYLE_DIM, "Nothing to note.");
    }
    chrome_draw_window(session, &content, height);
}

static bool handle(Session *session, Input input)
{
    return cursor_scroll(&session->detail, input) || chrome_handle_back(session, input);
}

const Screen HELP_SCREEN = {draw_help, handle, "Up Down:scroll|Esc:back|q:quit", NULL};
const Screen NOTES_SCREEN = {draw_notes, handle, "Up Down:scroll|Esc:back|q:quit", NULL};
