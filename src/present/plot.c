// Draws line plots with Braille characters, each of which is a grid of dots, and sparklines with blocks.
#include "gpumemtop/present/plot.h"

#include "gpumemtop/base/clock.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { DOTS_ACROSS = 2, DOTS_DOWN = 4 };
// The bits of a Braille character's dots, row by row.
enum { TOP_DOTS = 0x09, UPPER_MIDDLE_DOTS = 0x12, LOWER_MIDDLE_DOTS = 0x24, BOTTOM_DOTS = 0xc0 };
enum {
    LABEL_WIDTH = 8,
    MARGIN = LABEL_WIDTH + 1, // the labels and the vertical axis
    GAP = 2,                  // between plots that are side by side
    FRAME_LINES = 3,          // the title, the horizontal axis and the times
    FEWEST_ROWS_FOR_MIDDLE_LABEL = 5,
    COMFORTABLE_WIDTH = 40,
    COMFORTABLE_HEIGHT = 8,
    TALLEST_PLOT = 24,
    LONGEST_SPARKLINE = 32,
};
// A level is a height in dots, counted from the bottom.
enum { NO_LEVEL = -1 };

typedef struct {
    uint64_t low, high;
} Range;

// The area of a plot inside its axes. Each sample has one column of dots.
typedef struct {
    const Plot *plot;
    int columns, rows;
    uint8_t *cells; // Braille bits, top row first
    Range range;
    bool has_scale; // false if there is neither a value nor a ceiling to label the axis with
} Canvas;

// Returns false, with a range of 0, if no value is known.
static bool find_range(const Figure *values, size_t count, Range *range)
{
    Range found = {UINT64_MAX, 0};
    for (size_t i = 0; i < count; i++)
        if (values[i].known)
            found = (Range){MIN(found.low, values[i].bytes), MAX(found.high, values[i].bytes)};
    bool any_is_known = found.low <= found.high;
    *range = any_is_known ? found : (Range){0, 0};
    return any_is_known;
}

static int level_of(uint64_t value, Range range, int levels)
{
    if (range.high <= range.low)
        return 0;
    double share = (double)size_minus(value, range.low) / (double)(range.high - range.low);
    return (int)lround(fmin(share, 1) * (levels - 1));
}

// Widens a narrow range, so that its labels differ and a small jitter does not fill the plot.
static Range widened(Range range)
{
    uint64_t own_span = range.high - range.low;
    uint64_t least_span = MAX(range.high / 4, 4 * MIB);
    uint64_t span = MAX(own_span, least_span);
    uint64_t low = size_minus(range.low, (span - own_span) / 2);
    bool starts_near_zero = low < span / 4;
    if (starts_near_zero)
        return (Range){0, MAX(range.high, span)};
    return (Range){low, low + span};
}

static void set_dot(Canvas *canvas, int x, int level)
{
    static const uint8_t BITS[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    int y = canvas->rows * DOTS_DOWN - 1 - level;
    canvas->cells[y / DOTS_DOWN * canvas->columns + x / DOTS_ACROSS] |= BITS[y % DOTS_DOWN][x % DOTS_ACROSS];
}

// Sets a sample's dot, and the dots that join it to the previous sample.
static void join_dots(Canvas *canvas, int x, int previous_level, int level)
{
    set_dot(canvas, x, level);
    if (previous_level == NO_LEVEL)
        return;
    for (int between = MIN(previous_level, level) + 1; between < MAX(previous_level, level); between++)
        set_dot(canvas, x, between);
}

// The caller frees the cells.
static Canvas canvas_of(const History *history, const Plot *plot, int width, int height)
{
    Canvas canvas = {.plot = plot,
                     .columns = MIN(width - MARGIN, HISTORY_SAMPLES / DOTS_ACROSS),
                     .rows = height - FRAME_LINES};
    canvas.cells = alloc_zeroed((size_t)canvas.columns, (size_t)canvas.rows);
    int count = canvas.columns * DOTS_ACROSS;
    Figure values[HISTORY_SAMPLES];
    series_read(history, plot->series, values, (size_t)count);
    if (plot->ceiling.known) {
        canvas.has_scale = true;
        canvas.range = (Range){0, plot->ceiling.bytes};
    } else {
        canvas.has_scale = find_range(values, (size_t)count, &canvas.range);
        canvas.range = widened(canvas.range);
    }
    int previous_level = NO_LEVEL;
    for (int x = 0; x < count; x++) {
        int level = NO_LEVEL;
        if (values[x].known) {
            level = level_of(values[x].bytes, canvas.range, canvas.rows * DOTS_DOWN);
            join_dots(&canvas, x, previous_level, level);
        }
        previous_level = level;
    }
    return canvas;
}

// The ASCII character that looks most like these dots.
static const char *ascii_cell(uint8_t dots)
{
    bool at_top = dots & TOP_DOTS;
    bool at_bottom = dots & BOTTOM_DOTS;
    bool in_upper_half = dots & (TOP_DOTS | UPPER_MIDDLE_DOTS);
    bool in_lower_half = dots & (LOWER_MIDDLE_DOTS | BOTTOM_DOTS);
    if (in_upper_half && in_lower_half)
        return at_top && at_bottom ? "|" : "-";
    if (in_upper_half)
        return at_top ? "'" : "-";
    return at_bottom ? "_" : ".";
}

static void draw_cells(Page *page, Style style, uint8_t dots, int count)
{
    // U+2800 plus the dots, in UTF-8.
    const char braille[] = {(char)0xe2, (char)(0xa0 | dots >> 6), (char)(0x80 | (dots & 0x3f)), '\0'};
    page_repeat(page, style, page_glyph(page, braille, ascii_cell(dots)), count);
}

// Equal cells are drawn together, because most of a plot is flat or empty.
static void draw_dots(Page *page, const Canvas *canvas, int row)
{
    int left = page_column(page);
    const uint8_t *cells = &canvas->cells[(size_t)row * (size_t)canvas->columns];
    for (int start = 0, end = 0; start < canvas->columns; start = end) {
        uint8_t dots = cells[start];
        while (end < canvas->columns && cells[end] == dots)
            end++;
        if (dots == 0)
            continue;
        page_pad_to(page, STYLE_PLAIN, left + start);
        draw_cells(page, canvas->plot->style, dots, end - start);
    }
}

static bool row_has_label(const Canvas *canvas, int row)
{
    if (!canvas->has_scale)
        return false;
    int last = canvas->rows - 1;
    if (row == 0 || row == last)
        return true;
    return canvas->rows >= FEWEST_ROWS_FOR_MIDDLE_LABEL && row == last / 2;
}

static uint64_t value_of_row(const Canvas *canvas, int row)
{
    int last = canvas->rows - 1;
    Range range = canvas->range;
    return range.low + (uint64_t)((double)(range.high - range.low) * (last - row) / last);
}

static void draw_canvas_row(Page *page, const Canvas *canvas, int row)
{
    if (row_has_label(canvas, row)) {
        page_put_right(page, STYLE_DIM, size_text(value_of_row(canvas, row), UNITS_AUTO).text, LABEL_WIDTH);
        page_repeat(page, STYLE_DIM, page_glyph(page, "┤", "+"), 1);
    } else {
        page_pad_to(page, STYLE_DIM, page_column(page) + LABEL_WIDTH);
        page_repeat(page, STYLE_DIM, page_glyph(page, "│", "|"), 1);
    }
    draw_dots(page, canvas, row);
}

// Each time ends under the sample that it belongs to, and the last one ends under the newest sample.
static void draw_times(Page *page, const History *history, const Canvas *canvas)
{
    enum { TIME_WIDTH = 8, SPACING = 20 };
    int left = page_column(page) + MARGIN;
    int first_end = (canvas->columns - TIME_WIDTH) % SPACING + TIME_WIDTH;
    for (int end = first_end; end <= canvas->columns; end += SPACING) {
        size_t samples_back = (size_t)(canvas->columns - end) * DOTS_ACROSS;
        page_pad_to(page, STYLE_PLAIN, left + end - TIME_WIDTH);
        if (samples_back < history_length(history))
            page_put(page, STYLE_DIM, clock_local_text(history_time_ms(history, samples_back), false).text);
    }
}

// The title starts above the vertical axis, or further left if it needs the room.
static void draw_title(Page *page, const Canvas *canvas)
{
    const Plot *plot = canvas->plot;
    ShortText now = page_size(page, plot->now);
    ShortText peak = page_size(page, plot->peak);
    int room = MARGIN + canvas->columns;
    int now_width = 1 + (int)strlen(now.text);
    int width = (int)strlen(plot->title) + now_width;
    int peak_width = (int)(strlen("  peak ") + strlen(peak.text));
    bool with_peak = plot->peak.known && width + peak_width <= room;
    if (with_peak)
        width += peak_width;
    page_pad_to(page, STYLE_PLAIN, page_column(page) + MIN(LABEL_WIDTH, room - width));
    page_put(page, STYLE_BOLD, plot->title);
    page_put_right(page, STYLE_PLAIN, now.text, now_width);
    if (with_peak)
        page_printf(page, STYLE_DIM, "  peak %s", peak.text);
}

static void draw_line(Page *page, const History *history, const Canvas *canvas, int line)
{
    if (line == 0) {
        draw_title(page, canvas);
    } else if (line <= canvas->rows) {
        draw_canvas_row(page, canvas, line - 1);
    } else if (line == canvas->rows + 1) {
        page_put_right(page, STYLE_DIM, page_glyph(page, "└", "+"), MARGIN);
        page_repeat(page, STYLE_DIM, page_glyph(page, "─", "-"), canvas->columns);
    } else {
        draw_times(page, history, canvas);
    }
}

static void draw_side_by_side(Page *page, const History *history, const Plot *plots, size_t count, int width,
                              int height)
{
    Canvas *canvases = alloc_zeroed(count, sizeof *canvases);
    for (size_t i = 0; i < count; i++)
        canvases[i] = canvas_of(history, &plots[i], width - GAP, height);
    for (int line = 0; line < height; line++) {
        page_line(page);
        for (size_t i = 0; i < count; i++) {
            page_pad_to(page, STYLE_PLAIN, (int)i * width);
            draw_line(page, history, &canvases[i], line);
        }
    }
    for (size_t i = 0; i < count; i++)
        free(canvases[i].cells);
    free(canvases);
}

size_t plots_that_fit(const Page *page, int height)
{
    return (size_t)(height / SMALLEST_PLOT_HEIGHT) * (size_t)(page->width / SMALLEST_PLOT_WIDTH);
}

// As many rows as give the plots a comfortable size, or more if that is the only way to show them all.
static size_t count_grid_rows(const Page *page, size_t plot_count, int height)
{
    size_t for_comfortable_width = howmany(plot_count, (size_t)MAX(page->width / COMFORTABLE_WIDTH, 1));
    size_t for_comfortable_height = (size_t)MAX(height / COMFORTABLE_HEIGHT, 1);
    size_t comfortable = MIN(for_comfortable_width, for_comfortable_height);
    size_t needed = howmany(plot_count, (size_t)(page->width / SMALLEST_PLOT_WIDTH));
    size_t most = (size_t)(height / SMALLEST_PLOT_HEIGHT);
    return MIN(MAX(comfortable, needed), most);
}

static int plot_height_within(int room)
{
    int height = MIN(room, TALLEST_PLOT);
    // A tall plot gives up a line to get a row exactly in the middle, for the middle label.
    bool has_middle_row = (height - FRAME_LINES) % 2 == 1;
    return height > COMFORTABLE_HEIGHT && !has_middle_row ? height - 1 : height;
}

void plots_draw(Page *page, const History *history, const Plot *plots, size_t count, int height)
{
    if (count == 0 || height < SMALLEST_PLOT_HEIGHT || page->width < SMALLEST_PLOT_WIDTH)
        return;
    size_t most_rows = count_grid_rows(page, count, height);
    size_t columns = MIN(howmany(count, most_rows), (size_t)(page->width / SMALLEST_PLOT_WIDTH));
    size_t rows = MIN(howmany(count, columns), most_rows);
    size_t shown = MIN(count, columns * rows);
    int plot_width = page->width / (int)columns;
    int plot_height = plot_height_within(height / (int)rows);
    for (size_t first = 0; first < shown; first += columns)
        draw_side_by_side(page, history, plots + first, MIN(columns, shown - first), plot_width, plot_height);
}

void sparkline_draw(Page *page, Style style, const History *history, const Series *series, int width)
{
    static const char *const BLOCKS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    static const char *const ASCII[COUNT_OF(BLOCKS)] = {"_", ".", ",", "-", "=", "*", "#"};
    Figure values[LONGEST_SPARKLINE];
    size_t count = (size_t)MIN(width, LONGEST_SPARKLINE);
    series_read(history, series, values, count);
    Range range;
    find_range(values, count, &range);
    // A change that is smaller than this does not get the full height.
    range.high = MAX(range.high, range.low + 2 * MIB);
    for (size_t i = 0; i < count; i++) {
        int level = level_of(values[i].bytes, range, (int)COUNT_OF(BLOCKS));
        const char *glyph = values[i].known ? page_glyph(page, BLOCKS[level], ASCII[level]) : " ";
        page_repeat(page, style, glyph, 1);
    }
}
