// Builds a page's lines, and keeps count of how many terminal cells each of them takes.
#include "gpumemtop/present/page.h"

#include "gpumemtop/base/text.h"

#include <string.h>
#include <sys/param.h>

bool line_equal(const Line *a, const Line *b)
{
    if (a->selected != b->selected || strcmp(buffer_text(&a->text), buffer_text(&b->text)) != 0)
        return false;
    return memcmp(buffer_text(&a->styles), buffer_text(&b->styles), a->styles.length) == 0;
}

void page_clear(Page *page)
{
    page->line_count = 0;
}

void page_free(Page *page)
{
    FOR_EACH (line, page->storage) {
        buffer_free(&line->text);
        buffer_free(&line->styles);
    }
    ARRAY_FREE(page->storage);
    page->line_count = 0;
}

static Line *last_line(const Page *page)
{
    return &page->storage.items[page->line_count - 1];
}

Line *page_line(Page *page)
{
    if (page->line_count == page->storage.count)
        ARRAY_PUSH(page->storage);
    page->line_count++;
    Line *line = last_line(page);
    buffer_truncate(&line->text, 0);
    buffer_truncate(&line->styles, 0);
    line->width = 0;
    line->selected = false;
    return line;
}

void page_set_line_count(Page *page, size_t count)
{
    while (page->line_count < count)
        page_line(page);
    page->line_count = count;
}

int page_column(const Page *page)
{
    return last_line(page)->width;
}

static bool is_ascii(char byte)
{
    return (unsigned char)byte < 0x80;
}

static bool bytes_match(const Line *a, size_t in_a, const Line *b, size_t in_b)
{
    return a->text.bytes[in_a] == b->text.bytes[in_b] && a->styles.bytes[in_a] == b->styles.bytes[in_b];
}

LinePart line_changed_part(const Line *line, const Line *old)
{
    size_t length = line->text.length;
    LinePart part = {.end = length};
    if (line->selected != old->selected)
        return part;
    size_t shorter = MIN(length, old->text.length);
    size_t same_at_start = 0;
    while (same_at_start < shorter && bytes_match(line, same_at_start, old, same_at_start))
        same_at_start++;
    size_t same_at_end = 0;
    while (line->width == old->width && same_at_start + same_at_end < shorter &&
           bytes_match(line, length - 1 - same_at_end, old, old->text.length - 1 - same_at_end))
        same_at_end++;

    // A character without width is drawn together with the one before it.
    int column = 0;
    for (size_t at = 0; at < length;) {
        const char *character = line->text.bytes + at;
        int width = 1;
        size_t bytes = is_ascii(*character) ? 1 : text_character(character, &width);
        if (width > 0 && at < same_at_start)
            part = (LinePart){.start = at, .end = length, .column = column};
        if (width > 0 && at >= length - same_at_end)
            return (LinePart){.start = part.start, .end = at, .column = part.column};
        column += width;
        at += bytes;
    }
    return part;
}

// The start of a text.
typedef struct {
    size_t length; // in bytes
    int width;     // in cells
} Prefix;

// The longest start of `text` that fits in `room` cells.
static Prefix fitting_prefix(const Page *page, const char *text, int room)
{
    Prefix prefix = {0};
    while (text[prefix.length]) {
        const char *character = text + prefix.length;
        int width = 1;
        size_t length = is_ascii(*character) ? 1 : text_character(character, &width);
        // On an ASCII page, any other character becomes one question mark.
        if (page->ascii)
            width = 1;
        if (prefix.width + width > room)
            break;
        prefix.width += width;
        prefix.length += length;
    }
    return prefix;
}

static void append_as_ascii(Line *line, const char *text, size_t length)
{
    const char *end = text + length;
    while (text < end) {
        const char *ascii_start = text;
        while (text < end && is_ascii(*text))
            text++;
        buffer_append(&line->text, ascii_start, (size_t)(text - ascii_start));
        if (text < end) {
            int width = 0;
            buffer_add(&line->text, "?");
            text += text_character(text, &width);
        }
    }
}

// Terminals disagree on the width of emoji that are joined into one. Without the joiners, they agree.
static void append_without_joiners(Line *line, const char *text, size_t length)
{
    static const char JOINER[] = "\u200D";
    const char *end = text + length;
    for (;;) {
        const char *joiner = memmem(text, (size_t)(end - text), JOINER, strlen(JOINER));
        if (!joiner)
            break;
        buffer_append(&line->text, text, (size_t)(joiner - text));
        text = joiner + strlen(JOINER);
    }
    buffer_append(&line->text, text, (size_t)(end - text));
}

// Gives the style to the bytes that have just been appended.
static void style_new_text(Line *line, Style style)
{
    buffer_repeat(&line->styles, (char)style, line->text.length - line->styles.length);
}

static int room_left(const Page *page)
{
    return page->width - page_column(page);
}

// `prefix` is from fitting_prefix.
static void put_prefix(Page *page, Style style, const char *text, Prefix prefix)
{
    Line *line = last_line(page);
    bool is_all_ascii = (size_t)prefix.width == prefix.length;
    if (page->ascii)
        append_as_ascii(line, text, prefix.length);
    else if (is_all_ascii)
        buffer_append(&line->text, text, prefix.length);
    else
        append_without_joiners(line, text, prefix.length);
    style_new_text(line, style);
    line->width += prefix.width;
}

void page_put(Page *page, Style style, const char *text)
{
    put_prefix(page, style, text, fitting_prefix(page, text, room_left(page)));
}

void page_printf(Page *page, Style style, const char *format, ...)
{
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    page_put(page, style, buffer_text(&text));
    buffer_free(&text);
}

void page_repeat(Page *page, Style style, const char *glyph, int count)
{
    Line *line = last_line(page);
    int end_column = MIN(line->width + count, page->width);
    for (; line->width < end_column; line->width++)
        buffer_add(&line->text, glyph);
    style_new_text(line, style);
}

void page_pad_to(Page *page, Style style, int column)
{
    Line *line = last_line(page);
    int count = MAX(MIN(column, page->width) - line->width, 0);
    buffer_repeat(&line->text, ' ', (size_t)count);
    style_new_text(line, style);
    line->width += count;
}

void page_put_within(Page *page, Style style, const char *text, int width)
{
    width = MIN(width, room_left(page));
    Prefix prefix = fitting_prefix(page, text, width);
    bool all_fits = text[prefix.length] == '\0';
    if (all_fits) {
        put_prefix(page, style, text, prefix);
    } else if (width > 0) {
        put_prefix(page, style, text, fitting_prefix(page, text, width - 1));
        page_put(page, style, page_glyph(page, "…", "+"));
    }
}

void page_put_name(Page *page, Style style, const char *name, int width)
{
    width = MIN(width, room_left(page));
    if (text_width(name) <= width) {
        page_put(page, style, name);
        return;
    }
    int end_width = width / 2;
    page_put_within(page, style, name, width - end_width);
    page_put(page, style, text_end_within(name, end_width));
}

void page_put_right(Page *page, Style style, const char *text, int width)
{
    int needed = text_width(text);
    page_pad_to(page, style, page_column(page) + width - needed);
    // The first digits of a figure would look like a smaller figure, so it is shown whole or not at all.
    if (needed <= room_left(page))
        page_put(page, style, text);
    else
        page_pad_to(page, style, page->width);
}

void page_wrap(Page *page, Style style, int indent, const char *text)
{
    indent = MIN(indent, page->width / 2);
    while (*text) {
        size_t length = fitting_prefix(page, text, room_left(page)).length;
        bool all_fits = text[length] == '\0';
        const char *last_space = all_fits ? NULL : memrchr(text, ' ', length + 1);
        bool is_empty_line = page_column(page) <= indent;
        if (last_space)
            length = (size_t)(last_space - text);
        else if (length == 0 && is_empty_line)
            return; // not even one character will ever fit
        char *piece = alloc_checked(strndup(text, length));
        page_put(page, style, piece);
        free(piece);
        text += length;
        text += strspn(text, " ");
        if (*text) {
            page_line(page);
            page_pad_to(page, STYLE_PLAIN, indent);
        }
    }
}

void page_paragraph(Page *page, Style style, int indent, Buffer *text)
{
    page_line(page);
    page_wrap(page, style, indent, buffer_text(text));
    buffer_free(text);
}

void page_dim(Page *page, size_t first_line)
{
    for (size_t i = first_line; i < page->line_count; i++) {
        Buffer *styles = &page->storage.items[i].styles;
        for (size_t at = 0; at < styles->length; at++)
            styles->bytes[at] = STYLE_DIM;
    }
}

void page_copy_lines(Page *page, const Page *from, size_t first, size_t count)
{
    for (size_t i = first; i < from->line_count && i - first < count; i++) {
        const Line *source = &from->storage.items[i];
        Line *line = page_line(page);
        buffer_append(&line->text, source->text.bytes, source->text.length);
        buffer_append(&line->styles, source->styles.bytes, source->styles.length);
        line->width = source->width;
        line->selected = source->selected;
    }
}

ShortText page_size(const Page *page, Figure figure)
{
    return figure_text(figure, page->units);
}

int page_size_width(const Page *page)
{
    static const int WIDTHS[UNITS_COUNT] = {
        [UNITS_AUTO] = 8, [UNITS_B] = 14, [UNITS_KIB] = 13, [UNITS_MIB] = 10, [UNITS_GIB] = 9};
    return WIDTHS[page->units];
}

Style style_of_fill(uint64_t free_bytes, uint64_t total_bytes)
{
    if (free_bytes <= total_bytes / 10)
        return STYLE_BAD;
    return free_bytes <= total_bytes / 4 ? STYLE_WARN : STYLE_GOOD;
}

void page_to_text(const Page *page, Buffer *text)
{
    for (size_t i = 0; i < page->line_count; i++) {
        const Buffer *line = &page->storage.items[i].text;
        size_t length = line->length;
        while (length && line->bytes[length - 1] == ' ')
            length--;
        buffer_append(text, line->bytes, length);
        buffer_add(text, "\n");
    }
}
