// The help screen: what the bars and the marks mean, and the keys.
#include "gpumemtop/ui/screen.h"

#include "gpumemtop/present/bar.h"
#include "gpumemtop/ui/keys.h"

enum { LABEL_INDENT = 2, HELP_COLUMN = 14 };

static const struct {
    const Glyph *glyph;
    const char *meaning;
} BAR_PARTS[] = {{&GLYPH_USED, "a user's"},
                 {&GLYPH_IDLE, "idle"},
                 {&GLYPH_SELECTED, "selected"},
                 {&GLYPH_UNATTRIBUTED, "unattributed"},
                 {&GLYPH_RESERVED, "driver-reserved"},
                 {&GLYPH_FREE, "free"}};
static const char MARKS[] = "- none   ? unknown   ~ perhaps too high   dimmed: stale   an arrow: growing";
static const char TERMS[] = "RSS is RAM in use. VIRT is address space, not memory. UVA is the part of VIRT "
                            "that CUDA reserves; it uses no RAM. IDLE is how long a process has held GPU "
                            "memory with no sign of work. For more, see man gpumemtop.";

static const char OVERVIEW_TERMS[] =
    "Each host has a small bar for each GPU: solid where memory is in use, hollow or z where that is "
    "idle, x if the GPU takes no job, and ? if it can't be read. FREE is the free memory of the usable "
    "GPUs together, and BEST-GPU the most on any one. IDLE is held with no sign of work; it is ? until we "
    "can tell. A dimmed row is stale, and says how old it is. For more, see man gpumemtop.";

static void draw_overview_legend(Page *page)
{
    page_line(page);
    page_wrap(page, STYLE_PLAIN, 0, OVERVIEW_TERMS);
    page_line(page);
}

static void draw_legend(Page *page)
{
    page_line(page);
    for (size_t i = 0; i < COUNT_OF(BAR_PARTS); i++) {
        glyph_draw(page, STYLE_ACCENT, *BAR_PARTS[i].glyph);
        page_printf(page, STYLE_PLAIN, " %s  ", BAR_PARTS[i].meaning);
    }
    page_line(page);
    page_wrap(page, STYLE_PLAIN, 0, MARKS);
    page_line(page);
    page_wrap(page, STYLE_PLAIN, 0, TERMS);
    page_line(page);
}

static void draw_keys(Page *page, const Session *session)
{
    const Screen *screen = session_has_open_host(session) ? &MAIN_SCREEN : &OVERVIEW_SCREEN;
    FOR_EACH (group, KEY_TABLE) {
        if (!group->label || !key_group_works_on(group, session, screen))
            continue;
        page_line(page);
        page_pad_to(page, STYLE_ACCENT, LABEL_INDENT);
        page_put(page, STYLE_ACCENT, group->label);
        page_pad_to(page, STYLE_ACCENT, HELP_COLUMN);
        page_wrap(page, STYLE_PLAIN, HELP_COLUMN, group->help);
    }
}

static void draw(Session *session, size_t height)
{
    Page content = screen_scratch_page(session);
    page_line(&content);
    page_put(&content, STYLE_BOLD, "gpumemtop " GPUMEMTOP_VERSION " help");
    if (session_has_open_host(session))
        draw_legend(&content);
    else
        draw_overview_legend(&content);
    draw_keys(&content, session);
    screen_draw_scrolled(session, &content, height);
}

const Screen HELP_SCREEN = {.draw = draw, .handle = screen_handle_scrolling, .hints = SCROLLING_HINTS};
