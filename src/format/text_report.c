// A sample as text for people: a title, the meters, the notes and the process table.
#include "gpumemtop/format/format.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/present/meters.h"
#include "gpumemtop/present/note_text.h"
#include "gpumemtop/present/table.h"

static void flush(Page *page, Buffer *out)
{
    page_to_text(page, out);
    page_clear(page);
}

void format_text(const Report *report, int width, bool ascii, Buffer *out)
{
    const Snapshot *snapshot = report->snapshot;
    Page page = {.width = width, .ascii = ascii, .units = report->view->units};
    page_line(&page);
    page_printf(&page, STYLE_PLAIN, "gpumemtop  %s  %s", clock_iso_text(snapshot->time_ms).text,
                text_or(snapshot->hostname, "?"));
    if (snapshot->driver.version)
        page_printf(&page, STYLE_PLAIN, "  driver %s", snapshot->driver.version);
    meters_draw(
        &page, snapshot,
        &(MeterOptions){.filter = &report->view->filter, .usual_lines = UINT16_MAX, .max_lines = UINT16_MAX});
    notes_draw(&page, snapshot, report->view, !report->previous);
    page_line(&page);
    Table table = table_lay_out(&page, report->view, report->rows);
    table_draw_headings(&page, &table, report->view);
    // The page is emptied for each row, so that it does not grow with the number of processes.
    FOR_EACH (row, report->rows->rows) {
        flush(&page, out);
        table_draw_row(&page, &table, row, false);
    }
    page_line(&page);
    flush(&page, out);
    page_free(&page);
}
