// The result of `report` as JSON and as CSV. Each table of the CSV is one list of the JSON.
#pragma once

#include "gpumemtop/base/json.h"
#include "gpumemtop/present/report_text.h"

typedef enum { REPORT_USERS, REPORT_GPUS, REPORT_JOBS, REPORT_EVENTS, REPORT_TABLE_COUNT } ReportTable;
extern const char *const REPORT_TABLE_NAMES[REPORT_TABLE_COUNT];

// Appends one line.
void format_report_json(const LogReport *report, Buffer *out);
void format_report_csv_header(ReportTable table, Buffer *out);
void format_report_csv(const LogReport *report, ReportTable table, Buffer *out);

// The list of a table, and an object with the keys of its items.
json_t *report_json_list(const LogReport *report, ReportTable table);
json_t *report_json_blank_item(ReportTable table);
