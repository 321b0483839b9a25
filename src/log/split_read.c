// Reads one process's splits from a board. The board's owner may be another user, and its writer another
// release: every value is bounded and cleaned, and what is missing or wrong is unknown.
#include "gpumemtop/log/split_json.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/log/log_decode.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_TEXT_BYTES = 1024, MOST_NEIGHBORS_READ = 16 };

static const char *text_at(Arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && strlen(text) <= LONGEST_TEXT_BYTES ? arena_cleaned(arena, text) : NULL;
}

static Figure figure_at(const json_t *object, const char *key)
{
    int64_t number = 0;
    bool is_valid = log_decode_whole(json_object_get(object, key), TRACE_LARGEST_AMOUNT, &number);
    return is_valid ? figure_of((uint64_t)number) : FIGURE_UNKNOWN;
}

static int32_t id_at(const json_t *object, const char *key)
{
    int64_t number = 0;
    return log_decode_whole(json_object_get(object, key), INT32_MAX, &number) ? (int32_t)number : NO_ID;
}

static int64_t time_at(const json_t *object)
{
    int64_t time_ms = 0;
    bool is_valid =
        clock_iso_parse(text_or(json_string_value(json_object_get(object, "time")), ""), &time_ms);
    return is_valid ? time_ms : 0;
}

// Loops over at most `most` items of the array under `key`.
#define FOR_EACH_AT(item, object, key, most)                                                                 \
    for (size_t item##_index = 0;                                                                            \
         item##_index < (most) && ((item) = json_array_get(json_object_get(object, key), item##_index));     \
         item##_index++)

static CodePlace read_place(Arena *arena, const json_t *object)
{
    return (CodePlace){.function = text_at(arena, object, "function"),
                       .path = text_or(text_at(arena, object, "path"), text_at(arena, object, "file")),
                       .line = (uint32_t)MAX(id_at(object, "line"), 0)};
}

static CallSite read_site(Arena *arena, const json_t *object)
{
    CallSite site = {.owner = text_or(text_at(arena, object, "owner"), SITE_OWNER_UNKNOWN),
                     .library = text_at(arena, object, "library"),
                     .python = read_place(arena, json_object_get(object, "python"))};
    CodePlace place = read_place(arena, object);
    if (!place.function && !place.path)
        return site;
    SPAN_APPEND(arena, site.code, place);
    const json_t *caller = NULL;
    FOR_EACH_AT (caller, object, "callers", MOST_SITE_PLACES - 1) {
        place = read_place(arena, caller);
        SPAN_APPEND(arena, site.code, place);
    }
    return site;
}

// The owners are added up anew from the sites.
static void read_holdings(Arena *arena, const json_t *object, Holdings *holdings)
{
    const json_t *site = NULL;
    FOR_EACH_AT (site, object, "sites", TRACE_MOST_SITES) {
        double growth = json_number_value(json_object_get(site, "growth_bytes_per_second"));
        holdings_add(arena, holdings,
                     (SiteShare){.site = read_site(arena, site),
                                 .bytes = figure_at(site, "bytes").bytes,
                                 .blocks = figure_at(site, "blocks").bytes,
                                 .growth = fmin(fmax(growth, 0), (double)TRACE_LARGEST_AMOUNT)});
    }
    holdings_finish(arena, holdings);
}

static Failure read_failure(Arena *arena, const json_t *object)
{
    Failure failure = {.time_ms = time_at(object),
                       .call = text_at(arena, object, "call"),
                       .is_of_host = json_is_true(json_object_get(object, "pinned")),
                       .requested = figure_at(object, "requested_bytes"),
                       .free = figure_at(object, "free_bytes"),
                       .held = figure_at(object, "gpu_bytes"),
                       .attempts = figure_at(object, "attempts").bytes,
                       .gpu_total = figure_at(object, "total_bytes"),
                       .site = read_site(arena, json_object_get(object, "site")),
                       .neighbors_known = json_is_array(json_object_get(object, "others"))};
    log_decode_name(&FAILURE_OUTCOMES, json_object_get(object, "outcome"), &failure.outcome);
    const json_t *other = NULL;
    FOR_EACH_AT (other, object, "others", MOST_NEIGHBORS_READ)
        *SPAN_PUSH(arena, failure.neighbors) =
            (Neighbor){.pid = id_at(other, "pid"),
                       .user = text_at(arena, other, "user"),
                       .name = text_at(arena, other, "name"),
                       .bytes = figure_at(other, "gpu_bytes"),
                       .is_of_command = json_is_true(json_object_get(other, "same_command"))};
    return failure;
}

// Returns false unless the parts add up.
static bool read_split(Arena *arena, const json_t *object, GpuSplit *split)
{
    const json_t *not_counted = json_object_get(object, "not_counted");
    *split = (GpuSplit){.pid = id_at(object, "pid"),
                        .name = text_at(arena, object, "name"),
                        .command = text_at(arena, object, "command"),
                        .rank = text_at(arena, object, "rank"),
                        .gpu_index = id_at(object, "gpu"),
                        .moment = MOMENT_NOW,
                        .is_estimate = json_is_true(json_object_get(object, "estimated")),
                        .array_count = figure_at(not_counted, "arrays").bytes,
                        .import_count = figure_at(not_counted, "imports").bytes,
                        .failure_count = figure_at(object, "failure_count").bytes};
    for (size_t part = 0; part < SPLIT_PART_COUNT; part++) {
        split->parts[part] = figure_at(json_array_get(json_object_get(object, "parts"), part), "bytes");
        if (!split->parts[part].known && part != SPLIT_CONTEXT)
            return false;
    }
    read_holdings(arena, object, &split->holdings[HOLDINGS_DEVICE]);
    read_holdings(arena, json_object_get(object, "managed"), &split->holdings[HOLDINGS_MANAGED]);
    read_holdings(arena, json_object_get(object, "pinned"), &split->holdings[HOLDINGS_PINNED]);
    const json_t *item = NULL;
    FOR_EACH_AT (item, object, "failures", TRACE_MOST_FAILURES) {
        Failure failure = read_failure(arena, item);
        SPAN_APPEND(arena, split->failures, failure);
    }
    return split->holdings[HOLDINGS_DEVICE].bytes == split->parts[SPLIT_ALLOCATIONS].bytes &&
           split_total(split).bytes == figure_at(object, "gpu_bytes").bytes;
}

static bool read_board(const json_t *board, int32_t pid, LiveTrace *trace)
{
    trace->time_ms = time_at(board);
    const json_t *item = NULL;
    FOR_EACH_AT (item, board, "problems", SIZE_MAX)
        if (!trace->problem && (id_at(item, "pid") == pid || json_is_null(json_object_get(item, "pid"))))
            trace->problem = text_at(&trace->arena, item, "text");
    FOR_EACH_AT (item, board, "trace", SIZE_MAX) {
        if (id_at(item, "pid") != pid)
            continue;
        if (trace->splits.count == TRACE_MOST_GPUS)
            return false;
        GpuSplit split;
        if (!read_split(&trace->arena, item, &split))
            return false;
        SPAN_APPEND(&trace->arena, trace->splits, split);
    }
    return trace->time_ms != 0 && json_is_array(json_object_get(board, "trace"));
}

LiveTrace *board_read(const Buffer *text, int32_t pid)
{
    LiveTrace *trace = alloc_zeroed(1, sizeof *trace);
    json_t *board = json_loadb(buffer_text(text), text->length, 0, NULL);
    if (!read_board(board, pid, trace)) {
        trace->splits = (GpuSplits){0};
        trace->time_ms = 0;
        trace->problem = "its trace is damaged or too large, so it is not shown";
    }
    json_decref(board);
    return trace;
}
