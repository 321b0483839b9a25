// Adds up a split's sites by owner, and its parts to the driver's figure.
#include "gpumemtop/model/gpu_split.h"

#include "gpumemtop/base/text.h"

#include <string.h>

static const char *const MOMENT_NAMES[] = {"now", "peak", "exit"};
const NameList MOMENTS = {MOMENT_NAMES, COUNT_OF(MOMENT_NAMES)};

static const char *const PART_NAMES[SPLIT_PART_COUNT] = {"allocations", "padding", "pool_idle",
                                                         "thread_stacks", "context"};
const NameList SPLIT_PARTS = {PART_NAMES, SPLIT_PART_COUNT};

static const char *const OUTCOME_NAMES[] = {"none", "went_on", "recovered"};
const NameList FAILURE_OUTCOMES = {OUTCOME_NAMES, COUNT_OF(OUTCOME_NAMES)};

void holdings_add(Arena *arena, Holdings *holdings, SiteShare share)
{
    SPAN_APPEND(arena, holdings->sites, share);
    holdings->bytes += share.bytes;
    holdings->blocks += share.blocks;
}

static int largest_site_first(const void *a, const void *b)
{
    const SiteShare *first = a;
    const SiteShare *second = b;
    if (first->bytes != second->bytes)
        return COMPARE(second->bytes, first->bytes);
    return COMPARE(first->site.python.line, second->site.python.line);
}

static int largest_owner_first(const void *a, const void *b)
{
    const OwnerShare *first = a;
    const OwnerShare *second = b;
    if (first->bytes != second->bytes)
        return COMPARE(second->bytes, first->bytes);
    return strcmp(first->name, second->name);
}

// An owner with several files, such as cuDNN, gets that of its largest site.
static OwnerShare *owner_share(Arena *arena, Holdings *holdings, const CallSite *site)
{
    FOR_EACH (owner, holdings->owners)
        if (text_equal(owner->name, site->owner))
            return owner;
    OwnerShare *added = SPAN_PUSH(arena, holdings->owners);
    *added = (OwnerShare){.name = site->owner, .library = site->library};
    return added;
}

void holdings_finish(Arena *arena, Holdings *holdings)
{
    ARRAY_SORT(holdings->sites, largest_site_first);
    FOR_EACH (share, holdings->sites) {
        OwnerShare *owner = owner_share(arena, holdings, &share->site);
        owner->bytes += share->bytes;
        owner->blocks += share->blocks;
    }
    ARRAY_SORT(holdings->owners, largest_owner_first);
}

uint64_t split_known_bytes(const GpuSplit *split)
{
    uint64_t bytes = 0;
    for (size_t part = 0; part < SPLIT_PART_COUNT; part++)
        bytes += split->parts[part].bytes;
    return bytes;
}

Figure split_total(const GpuSplit *split)
{
    return split->parts[SPLIT_CONTEXT].known ? figure_of(split_known_bytes(split)) : FIGURE_UNKNOWN;
}

uint64_t split_unfreed_bytes(const GpuSplit *split)
{
    uint64_t bytes = split->holdings[HOLDINGS_DEVICE].bytes + split->holdings[HOLDINGS_MANAGED].bytes;
    // The driver keeps that for the next graph, whatever the program frees.
    FOR_EACH (owner, split->holdings[HOLDINGS_DEVICE].owners)
        if (text_equal(owner->name, SITE_OWNER_GRAPHS))
            bytes -= owner->bytes;
    return bytes;
}

const Failure *split_last_failure(const GpuSplit *split, TraceOutcome outcome)
{
    const Failure *last = NULL;
    FOR_EACH (failure, split->failures)
        if (failure->outcome == outcome)
            last = failure;
    return last;
}

bool split_ran_out_of_memory(const GpuSplit *split)
{
    return split_last_failure(split, OUTCOME_NONE) || split_last_failure(split, OUTCOME_WENT_ON);
}

uint64_t split_own_bytes(const GpuSplit *split)
{
    uint64_t bytes = 0;
    for (HoldingsKind kind = HOLDINGS_DEVICE; kind <= HOLDINGS_MANAGED; kind++)
        FOR_EACH (share, split->holdings[kind].sites)
            if (call_site_is_users_own(&share->site))
                bytes += share->bytes;
    return bytes;
}

const SiteShare *split_fastest_site(const GpuSplit *split, HoldingsKind *kind)
{
    const SiteShare *fastest = NULL;
    for (HoldingsKind each = 0; each < HOLDINGS_COUNT; each++) {
        FOR_EACH (share, split->holdings[each].sites) {
            if (share->growth <= (fastest ? fastest->growth : 0))
                continue;
            fastest = share;
            *kind = each;
        }
    }
    return fastest;
}
