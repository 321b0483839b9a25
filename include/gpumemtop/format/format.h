// The formats of batch mode. Each function appends one sample to a buffer.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/view.h"

typedef enum { TABLE_PROCESSES, TABLE_GPUS, TABLE_GROUPS, TABLE_HOST, TABLE_KIND_COUNT } CsvTable;

// A sample to print.
typedef struct {
    const Snapshot *snapshot;
    const RowList *rows; // what the view makes of the snapshot
    const View *view;
    const Snapshot *previous; // for filtering the processes that have ended since; may be NULL
} Report;

// `width` may be UNLIMITED_WIDTH.
void format_text(const Report *report, int width, bool ascii, Buffer *out);
void format_csv_header(const View *view, CsvTable table, Buffer *out);
void format_csv(const Report *report, CsvTable table, Buffer *out);
// One field, quoted if it must be, and never a formula.
void format_csv_text(const char *text, Buffer *out);
void format_json(const Report *report, Buffer *out);
void format_prometheus(const Report *report, Buffer *out);
