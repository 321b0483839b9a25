// Figures over time: line plots with axes, and sparklines.
#pragma once

#include "gpumemtop/model/history.h"
#include "gpumemtop/present/page.h"

typedef struct {
    char title[32];
    Figure now, peak; // beside the title; the peak only if it is known and fits
    const Series *series;
    Figure ceiling; // if known, the axis runs from 0 to this; else it fits the values
    Style style;
} Plot;

enum { SMALLEST_PLOT_HEIGHT = 6, SMALLEST_PLOT_WIDTH = 26 };

size_t plots_that_fit(const Page *page, int height);
// A grid of as many of the plots as fit `height` lines, which it may not fill.
void plots_draw(Page *page, const History *history, const Plot *plots, size_t count, int height);
void sparkline_draw(Page *page, Style style, const History *history, const Series *series, int width);
