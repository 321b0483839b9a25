// The page of `report`.
#pragma once

#include "gpumemtop/model/timeline.h"
#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

typedef struct {
    const Summary *summary; // it has been finished
    const Timeline *timeline;
    const View *view; // with `filter.all`, the text has every job and event
} LogReport;

void report_draw(Page *page, const LogReport *report);
// Draws the users and the jobs; a part of report_draw.
void report_draw_usage(Page *page, const LogReport *report);

// What a job is shown to run; NULL if that is unknown.
static inline const char *job_use_command(const JobUse *job, const View *view)
{
    return view->short_command ? job->name : job->command;
}
