// Draws the lines of a page that have changed, in the colours that the terminal has.
#include "gpumemtop/ui/terminal_paint.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>

#include <sys/param.h>
#include <wchar.h>

enum { NO_COLOR = -1 };

typedef struct {
    short color_of_256, color_of_8;
    attr_t always;
    attr_t instead_of_color; // where the style gets no colour
} Look;

// The colours of the 256 are mid-tones, which can be read on both light and dark backgrounds.
static const Look LOOKS[STYLE_COUNT] = {
    [STYLE_PLAIN] = {NO_COLOR, NO_COLOR, A_NORMAL, A_NORMAL},
    [STYLE_DIM] = {244, NO_COLOR, A_NORMAL, A_DIM},
    [STYLE_BOLD] = {NO_COLOR, NO_COLOR, A_BOLD, A_NORMAL},
    [STYLE_ACCENT] = {32, COLOR_CYAN, A_NORMAL, A_NORMAL},
    [STYLE_GOOD] = {35, COLOR_GREEN, A_NORMAL, A_NORMAL},
    [STYLE_WARN] = {172, COLOR_YELLOW, A_NORMAL, A_BOLD},
    [STYLE_BAD] = {167, COLOR_RED, A_BOLD, A_NORMAL},

    [STYLE_HEADING] = {NO_COLOR, NO_COLOR, A_UNDERLINE, A_NORMAL},
    [STYLE_SORTED_HEADING] = {32, COLOR_CYAN, A_UNDERLINE | A_BOLD, A_NORMAL},
    // Neighbours differ the most, because the users of a machine tend to have consecutive uids.
    [STYLE_FIRST_USER] = {32, COLOR_BLUE, A_NORMAL, A_NORMAL},
    {35, COLOR_GREEN, A_NORMAL, A_NORMAL},
    {169, COLOR_MAGENTA, A_NORMAL, A_NORMAL},
    {136, COLOR_YELLOW, A_NORMAL, A_NORMAL},
    {99, COLOR_CYAN, A_NORMAL, A_NORMAL},
    {37, COLOR_BLUE, A_NORMAL, A_NORMAL},
    {166, COLOR_GREEN, A_NORMAL, A_NORMAL},
    {64, COLOR_MAGENTA, A_NORMAL, A_NORMAL},
};

static attr_t attributes[STYLE_COUNT];
static Page on_screen;

static bool start_colors(void)
{
    return has_colors() && start_color() == OK && use_default_colors() == OK;
}

// A style's colour pair has the number of the style. Returns false if the style gets no colour.
static bool make_color_pair(short style)
{
    short color = (short)(COLORS == 256 ? LOOKS[style].color_of_256 : LOOKS[style].color_of_8);
    return color != NO_COLOR && init_pair(style, color, NO_COLOR) == OK;
}

void terminal_paint_init(bool with_color)
{
    bool has_color = with_color && start_colors();
    for (int style = 0; style < STYLE_COUNT; style++) {
        attributes[style] = LOOKS[style].always;
        if (has_color && make_color_pair((short)style))
            attributes[style] |= (attr_t)COLOR_PAIR(style);
        else
            attributes[style] |= LOOKS[style].instead_of_color;
    }
}

// Where the run of bytes that have the same style as the one at `start` ends.
static size_t end_of_run(const Line *line, size_t start)
{
    const char *styles = line->styles.bytes;
    size_t end = start + 1;
    while (end < line->text.length && styles[end] == styles[start])
        end++;
    return end;
}

// ncurses would decode the UTF-8 a byte at a time, which nearly doubles the cost of adding text.
static void add_text(const char *text, size_t length)
{
    wchar_t *wide = alloc_zeroed(length + 1, sizeof *wide);
    mbsnrtowcs(wide, &text, length, length, &(mbstate_t){0});
    addwstr(wide);
    free(wide);
}

static void paint_line(int y, const Line *line, LinePart part)
{
    move(y, part.column);
    size_t start = part.start;
    while (start < part.end) {
        size_t end = MIN(end_of_run(line, start), part.end);
        size_t style = (size_t)line->styles.bytes[start];
        attrset((int)(line->selected ? A_REVERSE : attributes[style]));
        add_text(line->text.bytes + start, end - start);
        start = end;
    }
    attrset(A_NORMAL);
    // After the last column the cursor has moved to the next line, which must not be cleared.
    if (line->width >= COLS || part.end < line->text.length)
        return;
    move(y, line->width);
    clrtoeol();
    if (line->selected)
        chgat(-1, A_REVERSE, 0, NULL);
}

// ncurses would not send what is unchanged either, but drawing it into ncurses is the larger part of the
// cost.
static void update_line(size_t y, const Line *line)
{
    const Line *old = y < on_screen.line_count ? &on_screen.storage.items[y] : NULL;
    if (!old)
        paint_line((int)y, line, (LinePart){.end = line->text.length});
    else if (!line_equal(line, old))
        paint_line((int)y, line, line_changed_part(line, old));
}

void terminal_paint(Page *page)
{
    size_t count = MIN(page->line_count, (size_t)LINES);
    for (size_t y = 0; y < count; y++)
        update_line(y, &page->storage.items[y]);
    if (count < (size_t)LINES) {
        move((int)count, 0);
        clrtobot();
    }
    refresh();

    // The two pages swap their storage, so that no line is copied.
    Page previous = on_screen;
    on_screen = *page;
    on_screen.line_count = count;
    page->storage = previous.storage;
    page_clear(page);
}

void terminal_paint_from_scratch(void)
{
    page_clear(&on_screen);
    clear();
}
