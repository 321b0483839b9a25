// The screen with a row for each of several hosts.
#pragma once

#include "gpumemtop/present/overview_table.h"
#include "gpumemtop/ui/cursor.h"
#include "gpumemtop/ui/screen.h"

typedef struct {
    size_t host;       // its position among the session's hosts
    size_t first_line; // among the lines of all rows
} DrawnHost;

// The screen's part of the session.
typedef struct {
    OverviewTable table;
    ARRAY(DrawnHost) drawn;
    size_t position;   // of the selection, in `drawn`
    bool is_chosen;    // until the user has moved it, the selection stays on the first row
    Cursor lines;      // the window onto the lines of all rows
    size_t page_hosts; // how many hosts start in that window
} OverviewState;

extern const Screen OVERVIEW_SCREEN;

void overview_open_selected(Session *session);
void overview_sort_by_free(Session *session);
void overview_sort_by_best_gpu(Session *session);
void overview_sort_by_idle(Session *session);
void overview_sort_by_name(Session *session);
void overview_reverse_order(Session *session);

// For a host that is not current, draws why and what to do about it. Returns whether it has drawn anything.
bool host_trouble_draw(Page *page, const Session *session, const HostState *host);
