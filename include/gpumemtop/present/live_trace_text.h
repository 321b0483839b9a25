// What `explain` and the live view show of a traced process.
#pragma once

#include "gpumemtop/model/live_trace.h"
#include "gpumemtop/present/page.h"

// One sentence, if the trace has a split. `trace` may be NULL.
void live_trace_draw_summary(Page *page, const LiveTrace *trace);
// For each GPU: the table, the growing sites, the failures and a blank line. `trace` may be NULL.
void live_trace_draw_splits(Page *page, const LiveTrace *trace, int64_t now_ms, bool all_sites);
// For a process that holds GPU memory: how to trace it, or why that failed. Nothing if it is fully traced.
void live_trace_draw_advice(Page *page, const LiveTrace *trace);
