// A page is lines of styled text, cut to a width. The live view paints it, and the commands print it.
#pragma once

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/buffer.h"
#include "gpumemtop/base/figure.h"
#include "gpumemtop/base/size.h"

enum { USER_STYLE_COUNT = 8 };

typedef enum {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_BOLD,
    STYLE_ACCENT,
    STYLE_GOOD,
    STYLE_WARN,
    STYLE_BAD,

    STYLE_HEADING,
    STYLE_SORTED_HEADING,
    STYLE_FIRST_USER,
    STYLE_COUNT = STYLE_FIRST_USER + USER_STYLE_COUNT
} Style;

typedef struct {
    Buffer text;
    Buffer styles; // one for each byte of the text
    int width;     // in terminal cells
    bool selected;
} Line;

bool line_equal(const Line *a, const Line *b);

// The bytes of a line from `start` up to `end`.
typedef struct {
    size_t start, end;
    int column; // of the first of them
} LinePart;

// What has to be drawn of `line` over `old`, in whole characters. If their widths differ, it runs to the end.
LinePart line_changed_part(const Line *line, const Line *old);

enum { UNLIMITED_WIDTH = 1 << 24 };

typedef struct {
    ARRAY(Line) storage; // only the first `line_count` are in use; the others are kept for reuse
    size_t line_count;
    int width;
    bool ascii; // only ASCII characters may be used
    Units units;
} Page;

// Removes the lines, but keeps their memory for the next ones.
void page_clear(Page *page);
void page_free(Page *page);

// Starts a new line. The functions below add to the last line.
Line *page_line(Page *page);
// Adds blank lines, or removes the last ones.
void page_set_line_count(Page *page, size_t count);
// Where the next text will start.
int page_column(const Page *page);
void page_put(Page *page, Style style, const char *text);
void page_printf(Page *page, Style style, const char *format, ...) __attribute__((format(printf, 3, 4)));
// The glyph must be one cell wide.
void page_repeat(Page *page, Style style, const char *glyph, int count);
void page_pad_to(Page *page, Style style, int column);
// If the text is wider than `width`, it is cut, and ends with a mark that says so.
void page_put_within(Page *page, Style style, const char *text, int width);
// The same, but it is cut in the middle, because names such as student01 often differ only at the end.
void page_put_name(Page *page, Style style, const char *name, int width);
// Aligns a figure to the right of `width` cells. If it is wider, it overflows them; it is never cut.
void page_put_right(Page *page, Style style, const char *text, int width);
// Breaks the text at spaces. Each new line starts with `indent` spaces.
void page_wrap(Page *page, Style style, int indent, const char *text);
// Starts a line, wraps the text from there, and frees it.
void page_paragraph(Page *page, Style style, int indent, Buffer *text);
// Dims all text from this line on, as for figures that are stale.
void page_dim(Page *page, size_t first_line);
// Appends lines of another page of the same width.
void page_copy_lines(Page *page, const Page *from, size_t first, size_t count);

static inline const char *page_glyph(const Page *page, const char *unicode, const char *ascii)
{
    return page->ascii ? ascii : unicode;
}

static inline const char *page_sort_arrow(const Page *page, bool descends)
{
    return descends ? page_glyph(page, "▼", "v") : page_glyph(page, "▲", "^");
}

// In the page's units, or `?` if the figure is unknown.
ShortText page_size(const Page *page, Figure figure);
// The width of the widest size in the page's units.
int page_size_width(const Page *page);
// The style for memory that is this full: good, a warning from 75% on, and bad from 90% on.
Style style_of_fill(uint64_t free_bytes, uint64_t total_bytes);

// Appends the lines, without their styles or trailing spaces.
void page_to_text(const Page *page, Buffer *text);
