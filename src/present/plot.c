#include "gpumemtop/present/plot.h"

#include "gpumemtop/base/clock.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

// A Braille cell is a grid of dots.
enum { DOTS_ACROSS = 2, DOTS_DOWN = 4 };
enum {
    LABEL_WIDTH = 8,
    MARGIN = LABEL_WIDTH + 1,
    GAP = 2,
    FRAME_LINES = 3,
    TALLEST_PLOT = 24,
    LONGEST_SPARKLINE = 32
};

typedef struct {
    uint64_t low, high;
} Range;

typedef struct {
    const Plot *plot;
    int columns, rows;
    uint8_t *cells; // Braille bits, top row first
    Range range;
    bool has_scale;
} Canvas;

static Range range_of(const Figure *values, size_t count)
{
    Range range = {UINT64_MAX, 0};
    for (size_t i = 0; i < count; i++)
        if (values[i].known)
            range = (Range){MIN(range.low, values[i].bytes), MAX(range.high, values[i].bytes)};
    return range.low <= range.high ? range : (Range){0, 0};
}

static int level_of(uint64_t value, Range range, int levels)
{
    double share =
        range.high > range.low ? (double)size_minus(value, range.low) / (double)(range.high - range.low) : 0;
    return (int)lround(fmin(share, 1) * (levels - 1));
}

// Wide enough that its labels differ, and that jitter does not look like a cliff.
static Range padded(Range range)
{
    uint64_t span = MAX(MAX(range.high - range.low, range.high / 4), 4 * MIB);
    uint64_t low = size_minus(range.low, (span - (range.high - range.low)) / 2);
    return low < span / 4 ? (Range){0, MAX(range.high, span)} : (Range){low, low + span};
}

static void set_dot(Canvas *canvas, int x, int level)
{
    static const uint8_t BITS[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    int y = canvas->rows * DOTS_DOWN - 1 - level;
    canvas->cells[y / DOTS_DOWN * canvas->columns + x / DOTS_ACROSS] |= BITS[y % DOTS_DOWN][x % DOTS_ACROSS];
}

static Canvas trace(const History *history, const Plot *plot, int width, int height)
{
    Canvas canvas = {.plot = plot,
                     .columns = MIN(width - MARGIN, HISTORY_SAMPLES / DOTS_ACROSS),
                     .rows = height - FRAME_LINES};
    canvas.cells = alloc_zeroed((size_t)canvas.columns, (size_t)canvas.rows);
    int count = canvas.columns * DOTS_ACROSS;
    Figure values[HISTORY_SAMPLES];
    series_read(history, plot->series, values, (size_t)count);
    for (int x = 0; x < count; x++)
        canvas.has_scale |= plot->ceiling.known || values[x].known;
    canvas.range =
        plot->ceiling.known ? (Range){0, plot->ceiling.bytes} : padded(range_of(values, (size_t)count));
    for (int x = 0, before = -1; x < count; x++) {
        int level = values[x].known ? level_of(values[x].bytes, canvas.range, canvas.rows * DOTS_DOWN) : -1;
        int from = before < 0 || before == level ? level : before + (level > before ? 1 : -1);
        for (int y = MIN(from, level); level >= 0 && y <= MAX(from, level); y++)
            set_dot(&canvas, x, y);
        before = level;
    }
    return canvas;
}

static const char *ascii_cell(uint8_t dots)
{
    bool upper = dots & 0x1b;
    bool lower = dots & 0xe4;
    if (upper && lower)
        return (dots & 0x09) && (dots & 0xc0) ? "|" : "-";
    if (upper)
        return dots & 0x09 ? "'" : "-";
    return dots & 0xc0 ? "_" : ".";
}

static void draw_dots(Page *page, const Canvas *canvas, int row)
{
    int left = page_column(page);
    const uint8_t *cells = &canvas->cells[(size_t)row * (size_t)canvas->columns];
    for (int x = 0, end = 0; x < canvas->columns; x = end) {
        uint8_t dots = cells[x];
        while (end < canvas->columns && cells[end] == dots)
            end++;
        if (!dots)
            continue;
        // U+2800 plus the dots, in UTF-8.
        const char braille[] = {(char)0xe2, (char)(0xa0 | dots >> 6), (char)(0x80 | (dots & 0x3f)), '\0'};
        page_pad_to(page, STYLE_PLAIN, left + x);
        page_repeat(page, canvas->plot->style, page_glyph(page, braille, ascii_cell(dots)), end - x);
    }
}

static void draw_value_row(Page *page, const Canvas *canvas, int row)
{
    int last = canvas->rows - 1;
    bool labelled = canvas->has_scale && (row == 0 || row == last || (last >= 4 && row == last / 2));
    Range range = canvas->range;
    uint64_t value = range.low + (uint64_t)((double)(range.high - range.low) * (last - row) / last);
    page_put_right(page, STYLE_DIM, labelled ? size_text(value, UNITS_AUTO).text : "", LABEL_WIDTH);
    page_repeat(page, STYLE_DIM, labelled ? page_glyph(page, "┤", "+") : page_glyph(page, "│", "|"), 1);
    draw_dots(page, canvas, row);
}

static void draw_times(Page *page, const History *history, const Canvas *canvas)
{
    enum { TIME_WIDTH = 8, SPACING = 20 };
    int left = page_column(page) + MARGIN;
    // Each time ends under the sample that it belongs to.
    for (int end = (canvas->columns - TIME_WIDTH) % SPACING + TIME_WIDTH; end <= canvas->columns;
         end += SPACING) {
        size_t back = (size_t)(canvas->columns - end) * DOTS_ACROSS;
        page_pad_to(page, STYLE_PLAIN, left + end - TIME_WIDTH);
        if (back < history_length(history))
            page_put(page, STYLE_DIM, clock_local_text(history_time_ms(history, back), false).text);
    }
}

static void draw_title(Page *page, const Canvas *canvas)
{
    const Plot *plot = canvas->plot;
    ShortText now = page_size(page, plot->now);
    ShortText peak = page_size(page, plot->peak);
    int end = page_column(page) + MARGIN + canvas->columns;
    int width = (int)(strlen(plot->title) + 1 + strlen(now.text));
    int peak_width = (int)(strlen("  peak ") + strlen(peak.text));
    bool with_peak = plot->peak.known && page_column(page) + width + peak_width <= end;
    page_pad_to(page, STYLE_PLAIN,
                MIN(page_column(page) + LABEL_WIDTH, end - width - (with_peak ? peak_width : 0)));
    page_put(page, STYLE_BOLD, plot->title);
    page_put_right(page, STYLE_PLAIN, now.text, (int)strlen(now.text) + 1);
    if (with_peak)
        page_printf(page, STYLE_DIM, "  peak %s", peak.text);
}

static void draw_line(Page *page, const History *history, const Canvas *canvas, int line)
{
    if (line == 0) {
        draw_title(page, canvas);
    } else if (line <= canvas->rows) {
        draw_value_row(page, canvas, line - 1);
    } else if (line == canvas->rows + 1) {
        page_put_right(page, STYLE_DIM, page_glyph(page, "└", "+"), MARGIN);
        page_repeat(page, STYLE_DIM, page_glyph(page, "─", "-"), canvas->columns);
    } else {
        draw_times(page, history, canvas);
    }
}

static void draw_band(Page *page, const History *history, const Plot *plots, size_t count, int width,
                      int height)
{
    Canvas *canvases = alloc_zeroed(count, sizeof *canvases);
    for (size_t i = 0; i < count; i++)
        canvases[i] = trace(history, &plots[i], width - GAP, height);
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

void plots_draw(Page *page, const History *history, const Plot *plots, size_t count, int height)
{
    enum { COMFORTABLE_WIDTH = 40, COMFORTABLE_HEIGHT = 8 };
    if (count == 0 || height < SMALLEST_PLOT_HEIGHT || page->width < SMALLEST_PLOT_WIDTH)
        return;
    size_t most_bands = (size_t)(height / SMALLEST_PLOT_HEIGHT);
    size_t most_across = (size_t)(page->width / SMALLEST_PLOT_WIDTH);
    size_t bands = howmany(count, (size_t)MAX(page->width / COMFORTABLE_WIDTH, 1));
    bands = MIN(bands, (size_t)MAX(height / COMFORTABLE_HEIGHT, 1));
    bands = MIN(MAX(bands, howmany(count, most_across)), most_bands);
    size_t across = MIN(howmany(count, bands), most_across);
    count = MIN(count, across * bands);
    bands = howmany(count, across);
    int plot_height = MIN(height / (int)bands, TALLEST_PLOT);
    // An odd number of rows has one in the middle, for the label of the half.
    plot_height -= plot_height > COMFORTABLE_HEIGHT && (plot_height - FRAME_LINES) % 2 == 0;
    for (size_t first = 0; first < count; first += across)
        draw_band(page, history, plots + first, MIN(across, count - first), page->width / (int)across,
                  plot_height);
}

void sparkline_draw(Page *page, Style style, const History *history, const Series *series, int width)
{
    static const char *const BLOCKS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    static const char *const ASCII[COUNT_OF(BLOCKS)] = {"_", ".", ",", "-", "=", "*", "#"};
    Figure values[LONGEST_SPARKLINE];
    size_t count = (size_t)MIN(width, LONGEST_SPARKLINE);
    series_read(history, series, values, count);
    Range range = range_of(values, count);
    range.high = MAX(range.high, range.low + 2 * MIB);
    for (size_t i = 0; i < count; i++) {
        int level = level_of(values[i].bytes, range, (int)COUNT_OF(BLOCKS));
        page_repeat(page, style, values[i].known ? page_glyph(page, BLOCKS[level], ASCII[level]) : " ", 1);
    }
}
