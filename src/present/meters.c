// Chooses the fullest form of the meters that fits.
#include "gpumemtop/present/meters.h"

#include "gpumemtop/present/meter_grid.h"
#include "gpumemtop/present/meter_table.h"

#include <sys/param.h>

enum { FEWEST_LINES_FOR_LEGEND = 7 };

void meters_draw(Page *page, const Snapshot *snapshot, const MeterOptions *options)
{
    if (options->usual_lines == 0)
        return;
    MeterList list = meter_list_of(snapshot, options->filter, options->selected);
    // The headings and the legend take a line each.
    bool with_legend = options->usual_lines >= MAX(list.meters.count + 2, FEWEST_LINES_FOR_LEGEND);
    if (meter_table_fits(page, &list, options->max_lines))
        meter_table_draw(page, &list, with_legend);
    else
        meter_grid_draw(page, &list, options->usual_lines, options->screenful);
    arena_free(&list.arena);
}
