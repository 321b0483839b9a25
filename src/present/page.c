#include "gpumemtop/present/page.h"

#include "gpumemtop/base/text.h"

#include <string.h>
#include <sys/param.h>

bool line_equal(const Line *a, const Line *b)
{
    return a->selected == b->selected && strcmp(buffer_text(&a->text), buffer_text(&b->text)) == 0 &&
           memcmp(buffer_text(&a->styles), buffer_text(&b->styles), a->styles.length) == 0;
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
    if (page->line_count++ == page->storage.count)
        ARRAY_PUSH(page->storage);
    Line *line = last_line(page);
    buffer_truncate(&line->text, 0);
    buffer_truncate(&line->styles, 0);
    line->width = 0;
    line->selected = false;
    return line;
}

int page_column(const Page *page)
{
    return last_line(page)->width;
}

// The bytes of the longest start of `text` that fits `room` cells, and its width.
static size_t fitting_prefix(const Page *page, const char *text, int room, int *width)
{
    size_t length = 0;
    for (*width = 0; text[length];) {
        int cells = 1;
        size_t used = (unsigned char)text[length] < 0x80 ? 1 : text_character(text + length, &cells);
        cells = page->ascii ? 1 : cells;
        if (*width + cells > room)
            break;
        *width += cells;
        length += used;
    }
    return length;
}

static void append_as_ascii(Line *line, const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        int unused = 0;
        size_t plain = 0;
        while (at + plain < length && (unsigned char)text[at + plain] < 0x80)
            plain++;
        buffer_append(&line->text, text + at, plain);
        at += plain;
        if (at < length) {
            buffer_add(&line->text, "?");
            at += text_character(text + at, &unused);
        }
    }
}

// Terminals disagree on the width of joined emoji; without the joiner they agree.
static void append_unjoined(Line *line, const char *text, size_t length)
{
    static const char JOINER[] = "\u200D";
    for (const char *joiner = NULL; (joiner = memmem(text, length, JOINER, strlen(JOINER)));) {
        buffer_append(&line->text, text, (size_t)(joiner - text));
        length -= (size_t)(joiner - text) + strlen(JOINER);
        text = joiner + strlen(JOINER);
    }
    buffer_append(&line->text, text, length);
}

static size_t put_fitting(Page *page, Style style, const char *text, int room)
{
    Line *line = last_line(page);
    int width = 0;
    size_t length = fitting_prefix(page, text, MIN(room, page->width - line->width), &width);
    if (page->ascii)
        append_as_ascii(line, text, length);
    else if ((size_t)width != length)
        append_unjoined(line, text, length);
    else
        buffer_append(&line->text, text, length);
    buffer_repeat(&line->styles, (char)style, line->text.length - line->styles.length);
    line->width += width;
    return length;
}

void page_put(Page *page, Style style, const char *text)
{
    put_fitting(page, style, text, UNLIMITED_WIDTH);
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
    for (int end = MIN(line->width + count, page->width); line->width < end; line->width++)
        buffer_add(&line->text, glyph);
    buffer_repeat(&line->styles, (char)style, line->text.length - line->styles.length);
}

void page_pad_to(Page *page, Style style, int column)
{
    Line *line = last_line(page);
    int count = MAX(MIN(column, page->width) - line->width, 0);
    buffer_repeat(&line->text, ' ', (size_t)count);
    buffer_repeat(&line->styles, (char)style, (size_t)count);
    line->width += count;
}

void page_put_within(Page *page, Style style, const char *text, int width)
{
    int fitted = 0;
    width = MIN(width, page->width - page_column(page));
    bool cut = text[fitting_prefix(page, text, width, &fitted)] != '\0';
    put_fitting(page, style, text, cut ? width - 1 : width);
    if (cut && width > 0)
        page_put(page, style, page_glyph(page, "…", "+"));
}

void page_put_right(Page *page, Style style, const char *text, int width)
{
    int needed = text_width(text);
    page_pad_to(page, style, page_column(page) + width - needed);
    // The start of a figure would read as another figure.
    if (page_column(page) + needed <= page->width)
        page_put(page, style, text);
    else
        page_pad_to(page, style, page->width);
}

void page_wrap(Page *page, Style style, int indent, const char *text)
{
    indent = MIN(indent, page->width / 2);
    while (*text) {
        int width = 0;
        size_t length = fitting_prefix(page, text, page->width - page_column(page), &width);
        const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;
        if (space)
            length = (size_t)(space - text);
        else if (length == 0 && page_column(page) <= indent)
            return;
        char *piece = alloc_checked(strndup(text, length));
        page_put(page, style, piece);
        free(piece);
        text += length + strspn(text + length, " ");
        if (*text) {
            page_line(page);
            page_pad_to(page, STYLE_PLAIN, indent);
        }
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
