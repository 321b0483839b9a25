// Lines of styled text, cut to a width. The screen paints a page, and batch mode prints one.
#pragma once

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/buffer.h"
#include "gpumemtop/base/figure.h"
#include "gpumemtop/base/size.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_BOLD,
    STYLE_ACCENT,
    STYLE_GOOD,
    STYLE_WARN,
    STYLE_BAD,
    STYLE_UNATTRIBUTED,
    STYLE_HEADING,
    STYLE_SORTED_HEADING,
    STYLE_COUNT
} Style;

typedef struct {
    Buffer text;
    Buffer styles; // one for each byte of the text
    int width;     // in cells
    bool selected;
} Line;

bool line_equal(const Line *a, const Line *b);

enum { UNLIMITED_WIDTH = 1 << 24 };

typedef struct {
    ARRAY(Line) storage; // kept from one use to the next
    size_t line_count;
    int width;
    bool ascii;
    Units units;
} Page;

void page_clear(Page *page);
void page_free(Page *page);

// Starts a line; the functions after it add to the last line.
Line *page_line(Page *page);
int page_column(const Page *page);
void page_put(Page *page, Style style, const char *text);
void page_printf(Page *page, Style style, const char *format, ...) __attribute__((format(printf, 3, 4)));
void page_repeat(Page *page, Style style, const char *glyph, int count);
void page_pad_to(Page *page, Style style, int column);
// Text that is too wide is cut, with a mark.
void page_put_within(Page *page, Style style, const char *text, int width);
// A figure that is too wide is never cut.
void page_put_right(Page *page, Style style, const char *text, int width);
// Breaks at spaces onto new lines, which start with `indent` spaces.
void page_wrap(Page *page, Style style, int indent, const char *text);
// Appends lines of another page of the same width.
void page_copy_lines(Page *page, const Page *from, size_t first, size_t count);

static inline const char *page_glyph(const Page *page, const char *unicode, const char *ascii)
{
    return page->ascii ? ascii : unicode;
}

// `?` if unknown.
ShortText page_size(const Page *page, Figure figure);
// The width that any size takes in the page's units.
int page_size_width(const Page *page);
// Calm, then warm, then alarming as memory fills.
Style style_of_fill(uint64_t free_bytes, uint64_t total_bytes);

// Without styles or trailing spaces.
void page_to_text(const Page *page, Buffer *text);
