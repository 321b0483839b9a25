// Figures over time: line plots with axes, and sparklines.
#pragma once

#include "gpumemtop/model/history.h"
#include "gpumemtop/present/page.h"

typedef struct {
    char title[32];
    Figure now, peak; // shown beside the title; the peak only if it is known and fits
    const Series *series;
    Figure ceiling; // if it is known, the axis runs from 0 to this; otherwise the axis fits the values
    Style style;
} Plot;

enum { SMALLEST_PLOT_HEIGHT = 6, SMALLEST_PLOT_WIDTH = 26 };

size_t plots_that_fit(const Page *page, int height);
// Draws as many of the plots as fit, in a grid of at most `height` lines.
void plots_draw(Page *page, const History *history, const Plot *plots, size_t count, int height);
// A small plot on the current line, with one cell for each of the latest samples.
void sparkline_draw(Page *page, Style style, const History *history, const Series *series, int width);
