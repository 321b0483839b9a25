#include "gpumemtop/model/footprint.h"

#include "gpumemtop/base/size.h"

#include <string.h>
#include <sys/param.h>

// Unclassed ranges may make up this share of the figure, 0.25%, before smaps is worth its cost.
enum { TOLERATED_PARTS = 400 };

Footprint footprint_of(const MappingList *mappings, bool from_smaps)
{
    AddressSpace space = address_space_classify(mappings, NULL);
    Footprint footprint = {.cuda = space.cuda, .signs = space.signs};
    FOR_EACH (piece, space.pieces) {
        const Mapping *mapping = piece->mapping;
        if (piece->part == PART_PINNED)
            footprint.pinned_bytes += piece->end - piece->start;
        else if (piece->part == PART_UVA)
            *ARRAY_PUSH(footprint.reservations) =
                (Reservation){piece->start, piece->end, from_smaps ? RANGE_CUDA : RANGE_UNCLASSED};
        else if (piece->part == PART_RESERVED && mapping->noreserve && space.cuda == CUDA_PRESENT)
            *ARRAY_PUSH(footprint.reservations) = (Reservation){piece->start, piece->end, RANGE_OTHER};
    }
    address_space_free(&space);
    return footprint;
}

static void append(Footprint *footprint, uint64_t start, uint64_t end, RangeClass class)
{
    size_t count = footprint->reservations.count;
    Reservation *last = count ? &footprint->reservations.items[count - 1] : NULL;
    if (last && last->end == start && last->class == class)
        last->end = end;
    else if (start < end)
        *ARRAY_PUSH(footprint->reservations) = (Reservation){start, end, class};
}

Footprint footprint_copy(const Footprint *footprint)
{
    Footprint copy = {
        .cuda = footprint->cuda, .signs = footprint->signs, .pinned_bytes = footprint->pinned_bytes};
    FOR_EACH (range, footprint->reservations)
        *ARRAY_PUSH(copy.reservations) = *range;
    return copy;
}

bool footprint_learn(Footprint *footprint, const Footprint *known)
{
    // After an exec the same addresses mean something else.
    if (footprint->signs.cuda_address != known->signs.cuda_address)
        return false;
    Footprint learnt = {0};
    size_t next = 0;
    FOR_EACH (range, footprint->reservations) {
        uint64_t at = range->start;
        while (range->class == RANGE_UNCLASSED && at < range->end && next < known->reservations.count) {
            const Reservation *verdict = &known->reservations.items[next];
            if (verdict->end <= at) {
                next++;
                continue;
            }
            bool covered = verdict->start <= at;
            uint64_t end = MIN(range->end, covered ? verdict->end : verdict->start);
            append(&learnt, at, end, covered ? verdict->class : RANGE_UNCLASSED);
            at = end;
        }
        append(&learnt, at, range->end, range->class);
    }
    free(footprint->reservations.items);
    footprint->reservations = learnt.reservations;
    return true;
}

static uint64_t bytes_of(const Footprint *footprint, RangeClass class)
{
    uint64_t bytes = 0;
    FOR_EACH (range, footprint->reservations)
        bytes += range->class == class ? range->end - range->start : 0;
    return bytes;
}

bool footprint_needs_smaps(const Footprint *footprint)
{
    return bytes_of(footprint, RANGE_UNCLASSED) > bytes_of(footprint, RANGE_CUDA) / TOLERATED_PARTS;
}

static Figure if_measurable(const Footprint *footprint, uint64_t bytes)
{
    return footprint->signs.inspected && footprint->cuda != CUDA_UNMEASURED ? figure_of(bytes)
                                                                            : FIGURE_UNKNOWN;
}

Figure footprint_uva(const Footprint *footprint)
{
    return if_measurable(footprint, bytes_of(footprint, RANGE_CUDA) + bytes_of(footprint, RANGE_UNCLASSED));
}

Figure footprint_pinned(const Footprint *footprint)
{
    return if_measurable(footprint, footprint->pinned_bytes);
}

void footprint_free(Footprint *footprint)
{
    free(footprint->reservations.items);
    *footprint = (Footprint){0};
}
