// Writes a list of a report's JSON as a table, with a column for each key.
#include "gpumemtop/format/report_format.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/format/format.h"

static void add_value(Buffer *out, const json_t *value)
{
    if (json_is_string(value))
        format_csv_text(json_string_value(value), out);
    else if (json_is_integer(value))
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        buffer_printf(out, "%.15g", json_real_value(value));
    for (size_t i = 0; i < json_array_size(value); i++) {
        buffer_add(out, i > 0 ? " " : "");
        add_value(out, json_array_get(value, i));
    }
}

static void add_row(Buffer *out, json_t *item, bool is_header)
{
    const char *separator = "";
    for (void *member = json_object_iter(item); member; member = json_object_iter_next(item, member)) {
        const char *key = json_object_iter_key(member);
        // A field has no room for a table. The event's message names the largest.
        if (text_equal(key, "holders"))
            continue;
        buffer_add(out, separator);
        if (is_header)
            buffer_add(out, key);
        else
            add_value(out, json_object_iter_value(member));
        separator = ",";
    }
    buffer_add(out, "\r\n");
}

void format_report_csv_header(ReportTable table, Buffer *out)
{
    json_t *item = report_json_blank_item(table);
    add_row(out, item, true);
    json_decref(item);
}

void format_report_csv(const LogReport *report, ReportTable table, Buffer *out)
{
    json_t *list = report_json_list(report, table);
    for (size_t i = 0; i < json_array_size(list); i++)
        add_row(out, json_array_get(list, i), false);
    json_decref(list);
}
