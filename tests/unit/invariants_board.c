// Whatever a board holds, its text is safe to show and its parts add up.
#include "invariants.h"

#include "gpumemtop/log/split_json.h"
#include "gpumemtop/present/live_trace_text.h"

static void check_drawing(const LiveTrace *trace, int width)
{
    Page page = {.width = width};
    live_trace_draw_summary(&page, trace);
    live_trace_draw_splits(&page, trace, 0, false);
    live_trace_draw_advice(&page, trace);
    REQUIRE(page.line_count > 0);
    for (size_t i = 0; i < page.line_count; i++) {
        const Line *line = &page.storage.items[i];
        REQUIRE(line->width <= width && is_safe_text(buffer_text(&line->text), line->text.length));
    }
    page_free(&page);
}

void check_board(const char *bytes, size_t length)
{
    Buffer text = {0};
    buffer_append(&text, bytes, length);
    LiveTrace *trace = board_read(&text, 1);
    FOR_EACH (split, trace->splits) {
        uint64_t owned_bytes = 0;
        FOR_EACH (owner, split->holdings[HOLDINGS_DEVICE].owners)
            owned_bytes += owner->bytes;
        REQUIRE(owned_bytes == split->parts[SPLIT_ALLOCATIONS].bytes);
    }
    check_drawing(trace, 30);
    check_drawing(trace, UNLIMITED_WIDTH);
    json_decref(json_of_splits(trace->splits, false));
    live_trace_free(trace);
    buffer_free(&text);
}
