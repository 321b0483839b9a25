#include "unit.h"

#include "seeded.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/present/line_changes.h"

#include <string.h>

enum { WIDTH = 12 };

// A terminal's line. The second cell of a wide character holds its style and no text.
typedef struct {
    char text[WIDTH + 1][64];
    char style[WIDTH + 1];
} Cells;

static Cells cells;
static size_t drawn_bytes;

static void draw(const Line *line, Glyph run, int y)
{
    (void)y;
    drawn_bytes += run.length;
    for (size_t at = run.start, column = (size_t)run.column, base = 0; at < run.start + run.length;) {
        int width = 0;
        size_t length = text_character(line->text.bytes + at, &width);
        base = width ? column : base;
        for (; width > 0; width--, column++) {
            memset(cells.text[column], 0, sizeof cells.text[column]);
            cells.style[column] = line->styles.bytes[run.start];
        }
        strncat(cells.text[base], line->text.bytes + at, length);
        at += length;
    }
}

static void add_random_line(Page *page, Random *random)
{
    static const char *const TEXTS[] = {"a", "a", "a", " ", "■", "·", "中", "e", "e\u0301"};
    page_line(page);
    for (int i = 0; i < WIDTH; i++)
        page_put(page, random_below(random, 8) ? STYLE_PLAIN : STYLE_BOLD,
                 page_column(page) < WIDTH ? RANDOM_ITEM(random, TEXTS) : "");
    page_pad_to(page, STYLE_PLAIN, WIDTH);
}

static void the_changes_turn_one_line_into_the_other(void **state)
{
    (void)state;
    Random random = {1};
    Page page = {.width = WIDTH};
    for (int round = 0; round < 20000; round++) {
        page_clear(&page);
        add_random_line(&page, &random);
        add_random_line(&page, &random);
        const Line *before = &page.storage.items[0];
        const Line *after = &page.storage.items[1];
        line_changes(after, &(Line){0}, draw, 0);
        Cells whole = cells;
        line_changes(before, &(Line){0}, draw, 0);
        line_changes(after, before, draw, 0);
        assert_memory_equal(&whole, &cells, sizeof cells);
    }
    page_free(&page);
}

static void only_what_changed_is_drawn(void **state)
{
    (void)state;
    Page page = {.width = WIDTH};
    page_line(&page);
    page_put(&page, STYLE_PLAIN, "■· 12:00:01");
    page_line(&page);
    page_put(&page, STYLE_PLAIN, "■· 12:01:00");
    drawn_bytes = 0;
    line_changes(&page.storage.items[1], &page.storage.items[0], draw, 0);
    assert_int_equal(drawn_bytes, 2);
    page_free(&page);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_changes_turn_one_line_into_the_other),
        cmocka_unit_test(only_what_changed_is_drawn),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
