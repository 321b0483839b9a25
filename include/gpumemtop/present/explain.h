// The text of `explain`, for the screen and for the command.
#pragma once

#include "gpumemtop/model/explanation.h"
#include "gpumemtop/model/process.h"
#include "gpumemtop/present/page.h"

// Who it is, and what it holds of the GPUs.
void explain_draw_identity(Page *page, const Process *process, bool short_command);
// The verdict, and any warning about limits.
void explain_draw_summary(Page *page, const Explanation *explanation);
void explain_draw_headings(Page *page);
// `marker` is two cells wide.
Line *explain_draw_part(Page *page, const Explanation *explanation, PartKind kind, const char *marker);
// The largest `most` mappings of a part, and a line that sums up the rest.
void explain_draw_items(Page *page, const Part *part, size_t most);
void explain_draw_total(Page *page, const Explanation *explanation);
