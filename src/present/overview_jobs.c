// Draws the headings that the process table would have if it were grouped by job.
#include "gpumemtop/present/overview_jobs.h"

#include "gpumemtop/present/cells.h"
#include "gpumemtop/present/command_cell.h"

enum { MOST_JOBS_OF_HOST = 8, GPUS_WIDTH = 8 };

static void draw_job(Page *page, const Row *heading)
{
    const Column *gpus = column_named("gpu");
    const Cell cell = column_cell(gpus, heading);
    Buffer text = {0};
    cell_text(page, gpus, heading, &cell, &text);
    page_put(page, STYLE_DIM, "GPU ");
    int end = page_column(page) + GPUS_WIDTH;
    page_put_within(page, STYLE_PLAIN, buffer_text(&text), GPUS_WIDTH);
    buffer_free(&text);
    page_pad_to(page, STYLE_PLAIN, end);
    page_put_right(page, STYLE_PLAIN, page_size(page, heading->gpu_share).text, page_size_width(page));
    page_put(page, STYLE_PLAIN, "  ");
    command_cell_draw(page, heading, &(CommandLook){.form = COMMANDS_SHORTENED},
                      page->width - page_column(page));
}

static bool holds_gpu_memory(const Row *heading)
{
    FOR_EACH (pid, heading->heads->pids) {
        const Process *process = snapshot_gpu_process(heading->snapshot, *pid);
        if (process && process_is_listed(process))
            return true;
    }
    return false;
}

void overview_jobs_draw(Page *page, const Snapshot *snapshot, const View *view, int indent)
{
    View by_job = view_default();
    by_job.filter = view->filter;
    by_job.short_command = view->short_command;
    by_job.group_by = GROUP_JOB;
    RowList list = view_rows(&by_job, snapshot, NULL, ENDED_NONE, NULL);
    size_t count = 0;
    FOR_EACH (row, list.rows) {
        if (!row->heads || !holds_gpu_memory(row) || ++count > MOST_JOBS_OF_HOST)
            continue;
        page_line(page);
        page_pad_to(page, STYLE_PLAIN, indent);
        draw_job(page, row);
    }
    if (count > MOST_JOBS_OF_HOST) {
        page_line(page);
        page_printf(page, STYLE_DIM, "%*sand %zu more", indent, "", count - MOST_JOBS_OF_HOST);
    }
    row_list_free(&list);
}
