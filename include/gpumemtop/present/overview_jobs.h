// The jobs that match the filter, under their host's row of the overview.
#pragma once

#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

void overview_jobs_draw(Page *page, const Snapshot *snapshot, const View *view, int indent);
