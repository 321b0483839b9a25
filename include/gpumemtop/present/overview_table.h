// The overview of several hosts as a table: a line for each, and under it what else there is to say.
#pragma once

#include "gpumemtop/model/overview.h"
#include "gpumemtop/model/view.h"
#include "gpumemtop/present/link_text.h"
#include "gpumemtop/present/page.h"

typedef enum {
    OVERVIEW_HOST,
    OVERVIEW_MODEL,
    OVERVIEW_BARS,
    OVERVIEW_FREE,
    OVERVIEW_BEST_GPU,
    OVERVIEW_OWNERS,
    OVERVIEW_IDLE,
    OVERVIEW_NOTE,
    OVERVIEW_COLUMN_COUNT
} OverviewColumn;

typedef struct {
    const View *view;
    HostMoment now;
    HostOrder order;
    // overview_lay_out sets the rest. A column that is left out has no width.
    int left[OVERVIEW_COLUMN_COUNT], width[OVERVIEW_COLUMN_COUNT];
    int bar_width; // of one GPU
    bool has_short_names;
} OverviewTable;

void overview_lay_out(OverviewTable *table, const Page *page, const Overview *overview);

typedef struct {
    char text[HOSTNAME_BYTES];
} ShownName;

// Where some names are long, all lose their user and their domain, if that still tells them apart.
ShownName overview_host_name(const OverviewTable *table, const HostState *host);
// Returns false unless the hosts can be sorted by the column at `x`.
bool overview_sort_at(const OverviewTable *table, int x, HostSort *sort);

void overview_draw_totals(Page *page, const OverviewTable *table, const Overview *overview);
void overview_draw_headings(Page *page, const OverviewTable *table);
// Draws one or more lines.
void overview_draw_row(Page *page, const OverviewTable *table, const OverviewRow *row);
// Lays it out and draws all of it, for a page that does not scroll.
void overview_draw_whole(Page *page, OverviewTable *table, const Overview *overview);
