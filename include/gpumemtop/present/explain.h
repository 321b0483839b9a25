// The text of `explain`, for the command and for the live view's screen.
#pragma once

#include "gpumemtop/model/explanation.h"
#include "gpumemtop/model/live_trace.h"
#include "gpumemtop/model/process.h"
#include "gpumemtop/present/identity.h"
#include "gpumemtop/present/page.h"

typedef struct {
    const Explanation *explanation;
    Identity identity;
    const LiveTrace *trace; // NULL if it does not run under --trace
    bool all_mappings;      // and all sites; otherwise, only the largest are listed
} ExplainReport;

// The whole output of the command. The screen is put together from the pieces below.
void explain_draw_report(Page *page, const ExplainReport *report);

// How much of VIRT is only reserved, and how near the process is to its limits.
void explain_draw_summary(Page *page, const Explanation *explanation);
void explain_draw_headings(Page *page);
// `marker` goes before the part's title, and is two cells wide.
Line *explain_draw_part(Page *page, const Explanation *explanation, PartKind kind, const char *marker);
// The `most` largest mappings of a part, and a line with the total of the others.
void explain_draw_items(Page *page, const Part *part, size_t most);
void explain_draw_total(Page *page, const Explanation *explanation);
