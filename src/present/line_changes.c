#include "gpumemtop/present/line_changes.h"

#include "gpumemtop/base/text.h"

#include <string.h>
#include <sys/param.h>

bool line_equal(const Line *a, const Line *b)
{
    return a->selected == b->selected && a->text.length == b->text.length &&
           memcmp(buffer_text(&a->text), buffer_text(&b->text), a->text.length) == 0 &&
           memcmp(buffer_text(&a->styles), buffer_text(&b->styles), a->styles.length) == 0;
}

static Glyph next_glyph(const Line *line, Glyph previous)
{
    Glyph glyph = {previous.start + previous.length, 0, previous.column + previous.width, 0};
    const char *text = buffer_text(&line->text) + glyph.start;
    while (text[glyph.length]) {
        int width = 1;
        size_t length =
            (unsigned char)text[glyph.length] < 0x80 ? 1 : text_character(text + glyph.length, &width);
        if (glyph.width && width)
            break;
        glyph.length += length;
        glyph.width += width;
    }
    return glyph;
}

static bool same_glyph(const Line *a, Glyph in_a, const Line *b, Glyph in_b)
{
    return in_a.column == in_b.column && in_a.length == in_b.length &&
           a->styles.bytes[in_a.start] == b->styles.bytes[in_b.start] &&
           memcmp(a->text.bytes + in_a.start, b->text.bytes + in_b.start, in_a.length) == 0;
}

// The glyphs that both lines start with, as one. The last is left out: marks that differ may follow it.
static Glyph common_start(const Line *a, const Line *b)
{
    size_t same = 0;
    size_t shorter = MIN(a->text.length, b->text.length);
    while (same < shorter && a->text.bytes[same] == b->text.bytes[same] &&
           a->styles.bytes[same] == b->styles.bytes[same])
        same++;
    while (same && (unsigned char)a->text.bytes[--same] >= 0x80)
        ;
    Glyph start = {.length = same};
    for (size_t at = 0; at < same;) {
        int width = 1;
        at += (unsigned char)a->text.bytes[at] < 0x80 ? 1 : text_character(a->text.bytes + at, &width);
        start.width += width;
    }
    return start;
}

void line_changes(const Line *line, const Line *before, void (*draw)(const Line *line, Glyph run, int y),
                  int y)
{
    Glyph common = common_start(line, before);
    Glyph old = next_glyph(before, common);
    Glyph run = {0};
    for (Glyph glyph = next_glyph(line, common); glyph.length; glyph = next_glyph(line, glyph)) {
        while (old.length && old.column < glyph.column)
            old = next_glyph(before, old);
        if (same_glyph(line, glyph, before, old))
            continue;
        if (run.length && run.start + run.length == glyph.start &&
            line->styles.bytes[run.start] == line->styles.bytes[glyph.start]) {
            run.length += glyph.length;
            continue;
        }
        if (run.length)
            draw(line, run, y);
        run = glyph;
    }
    if (run.length)
        draw(line, run, y);
}
