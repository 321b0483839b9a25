// Puts sites, splits and failures into words.
#include "gpumemtop/present/split_words.h"

#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

// A sentence names the largest few of the things that take at least a twentieth.
enum { MOST_THINGS_NAMED = 4, SMALLEST_SHARE_NAMED = 20 };

// A file of a Python package keeps its folders within the package, so that it does not pass for the user's.
static const char *short_path(const char *path)
{
    static const char PACKAGES[] = "-packages/";
    const char *packages = strstr(path, PACKAGES);
    return packages ? packages + strlen(PACKAGES) : text_base_name(path);
}

static void add_place(const CodePlace *place, bool with_function, Buffer *out)
{
    if (!place->path && place->line == 0) {
        buffer_printf(out, "%s()", text_or(place->function, "?"));
        return;
    }
    if (place->path)
        buffer_printf(out, "%s:%" PRIu32, short_path(place->path), place->line);
    else
        buffer_printf(out, "line %" PRIu32, place->line);
    if ((with_function || !place->path) && place->function && !text_equal(place->function, "<module>"))
        buffer_printf(out, " in %s", place->function);
}

void split_words_site(const CallSite *site, bool with_callers, Buffer *out)
{
    size_t places = with_callers ? site->code.count : MIN(site->code.count, 1);
    for (size_t i = 0; i < places; i++) {
        buffer_add(out, i > 0 ? ", from " : "");
        add_place(&site->code.items[i], i == 0, out);
    }
    if (site->python.path) {
        buffer_add(out, places > 0 ? ", near " : "near ");
        add_place(&site->python, true, out);
    }
}

void split_words_where(const CallSite *site, Buffer *out)
{
    if (site->code.count > 0)
        buffer_add(out, site->code.items[0].line > 0 ? " at " : " in ");
    else if (site->python.path)
        buffer_add(out, " ");
    split_words_site(site, false, out);
}

void split_words_process(const GpuSplit *split, Buffer *out)
{
    buffer_printf(out, "PID %d", split->pid);
    if (split->name && split->rank)
        buffer_printf(out, " (%s, rank %s)", split->name, split->rank);
    else if (split->name)
        buffer_printf(out, " (%s)", split->name);
}

void split_words_owner_and_site(const SiteShare *share, HoldingsKind kind, Buffer *out)
{
    static const char *const KINDS[HOLDINGS_COUNT] = {"", "managed memory of ", "pinned memory of ", ""};
    buffer_printf(out, "%s%s", KINDS[kind], share->site.owner);
    split_words_where(&share->site, out);
}

bool split_words_growth(const GpuSplit *split, Buffer *out)
{
    HoldingsKind kind = HOLDINGS_DEVICE;
    const SiteShare *fastest = split_fastest_site(split, &kind);
    if (!fastest)
        return false;
    buffer_add(out, "; ");
    split_words_owner_and_site(fastest, kind, out);
    // The rate comes with a plus sign.
    buffer_printf(out, " %s growing by %s", split->moment == MOMENT_NOW ? "is" : "was still",
                  size_rate_text(fastest->growth).text + 1);
    return true;
}

ShortText split_words_gpu(const GpuSplit *split)
{
    ShortText words = {"a GPU"};
    if (split->gpu_index != NO_ID)
        snprintf(words.text, sizeof words.text, "GPU %d", split->gpu_index);
    return words;
}

typedef struct {
    const char *name;
    uint64_t bytes;
} Thing;

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const Thing *)b)->bytes, ((const Thing *)a)->bytes);
}

void split_words_makeup(const GpuSplit *split, Units units, Buffer *out)
{
    static const char *const PART_NAMES[SPLIT_PART_COUNT] = {[SPLIT_PADDING] = "padding",
                                                             [SPLIT_POOL_IDLE] = "idle memory in pools",
                                                             [SPLIT_STACKS] = "thread stacks",
                                                             [SPLIT_CONTEXT] = "CUDA's context and kernels"};
    uint64_t total = split_known_bytes(split);
    ARRAY(Thing) things = {0};
    FOR_EACH (owner, split->holdings[HOLDINGS_DEVICE].owners)
        *ARRAY_PUSH(things) = (Thing){owner->name, owner->bytes};
    for (size_t part = SPLIT_PADDING; part < SPLIT_PART_COUNT; part++)
        *ARRAY_PUSH(things) = (Thing){PART_NAMES[part], split->parts[part].bytes};
    ARRAY_SORT(things, largest_first);

    // People want to compare the whole with what they asked for, so the largest owner is always named.
    const Holdings *device = &split->holdings[HOLDINGS_DEVICE];
    const char *largest_owner = device->owners.count > 0 ? device->owners.items[0].name : NULL;
    size_t count = 0;
    uint64_t named_bytes = 0;
    FOR_EACH (thing, things) {
        bool is_large = count < MOST_THINGS_NAMED && thing->bytes > total / SMALLEST_SHARE_NAMED;
        if (!is_large && thing->name != largest_owner)
            continue;
        named_bytes += thing->bytes;
        things.items[count++] = *thing;
    }

    const char *bound = split->is_estimate ? "about " : "";
    if (!split->parts[SPLIT_CONTEXT].known)
        bound = "at least ";
    buffer_printf(out, "%s%s of %s", bound, size_text(total, units).text, split_words_gpu(split).text);
    for (size_t i = 0; i < count; i++) {
        const char *before = i + 1 < count ? ", " : " and ";
        if (i == 0)
            before = named_bytes == total ? ": " : ", including ";
        buffer_printf(out, "%s%s for %s", before, size_text(things.items[i].bytes, units).text,
                      things.items[i].name);
    }
    ARRAY_FREE(things);
}

static bool exceeds_gpu(const Failure *failure)
{
    return !failure->is_of_host && failure->gpu_total.known &&
           failure->requested.bytes > failure->gpu_total.bytes;
}

static void add_request(const GpuSplit *split, const Failure *failure, Units units, Buffer *out)
{
    const char *asker = failure->site.owner;
    if (text_equal(asker, SITE_OWNER_PROGRAM) || text_equal(asker, SITE_OWNER_UNKNOWN))
        asker = "it";
    ShortText size = figure_text(failure->requested, units);
    if (failure->is_of_host)
        buffer_printf(out, "%s asked for %s of pinned host memory", asker, size.text);
    else if (failure->requested.known)
        buffer_printf(out, "%s asked %s for %s", asker, split_words_gpu(split).text, size.text);
    else if (text_starts_with(text_or(failure->call, ""), "cuMemAlloc"))
        buffer_printf(out, "%s asked %s for an impossible size, perhaps a negative one,", asker,
                      split_words_gpu(split).text);
    else
        buffer_printf(out, "%s called %s on %s", asker, text_or(failure->call, "the driver"),
                      split_words_gpu(split).text);
    split_words_where(&failure->site, out);
    if (exceeds_gpu(failure))
        buffer_printf(out, ", which is more than the GPU's %s",
                      size_text(failure->gpu_total.bytes, units).text);
    else if (failure->free.known)
        buffer_printf(out, " when %s was free", size_text(failure->free.bytes, units).text);
}

static void add_neighbors(const Failure *failure, size_t most, Units units, Buffer *out)
{
    if (!failure->neighbors_known)
        buffer_add(out, ", and who else was on the GPU is unknown");
    else if (failure->neighbors.count == 0)
        buffer_add(out, ", and the driver listed no other process");
    size_t count = MIN(failure->neighbors.count, most);
    for (size_t i = 0; i < count; i++) {
        const Neighbor *neighbor = &failure->neighbors.items[i];
        buffer_printf(out, "%sPID %d", i + 1 < count ? ", " : ", and ", neighbor->pid);
        if (neighbor->is_of_command)
            buffer_add(out, " of the same command");
        else if (neighbor->name)
            buffer_printf(out, " (%s, of %s)", neighbor->name, text_or(neighbor->user, "?"));
        buffer_printf(out, " held %s", figure_text(neighbor->bytes, units).text);
    }
}

void split_words_failure(const GpuSplit *split, const Failure *failure, size_t most_neighbors, Units units,
                         Buffer *out)
{
    add_request(split, failure, units, out);
    if (failure->is_of_host || exceeds_gpu(failure))
        return;
    buffer_printf(out, "; the process held %s", figure_text(failure->held, units).text);
    add_neighbors(failure, most_neighbors, units, out);
}
