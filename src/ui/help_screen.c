// The help screen: what the bars and the marks mean, and the keys.
#include "gpumemtop/ui/screen.h"

#include "gpumemtop/present/bar.h"
#include "gpumemtop/ui/keys.h"

enum { LABEL_INDENT = 2, HELP_COLUMN = 14 };

static const char *const BAR_PART_NAMES[BAR_PART_COUNT] = {"selected", "processes", "unattributed",
                                                           "driver-reserved", "free"};
static const char MARKS[] = "- none   ? unknown   ~ perhaps too high   dimmed: stale   an arrow: growing";
static const char TERMS[] = "RSS is RAM in use. VIRT is address space, not memory. UVA is the part of VIRT "
                            "that CUDA reserves; it uses no RAM. For more, see man gpumemtop.";

static void draw_legend(Page *page)
{
    page_line(page);
    for (size_t part = 0; part < BAR_PART_COUNT; part++) {
        bar_draw_glyph(page, &(Bar){.fill = STYLE_GOOD}, (BarPart)part);
        page_printf(page, STYLE_PLAIN, " %s   ", BAR_PART_NAMES[part]);
    }
    page_line(page);
    page_wrap(page, STYLE_PLAIN, 0, MARKS);
    page_line(page);
    page_wrap(page, STYLE_PLAIN, 0, TERMS);
    page_line(page);
}

static void draw_keys(Page *page, bool is_replay)
{
    FOR_EACH (group, KEY_TABLE) {
        if (!group->label || !key_group_fits_mode(group, is_replay))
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
    draw_legend(&content);
    draw_keys(&content, session_is_replay(session));
    screen_draw_scrolled(session, &content, height);
}

const Screen HELP_SCREEN = {.draw = draw, .handle = screen_handle_scrolling, .hints = SCROLLING_HINTS};
