// Makes a footprint from mappings, and carries the owners of its ranges over from one footprint to another.
#include "gpumemtop/model/footprint.h"

#include <sys/param.h>

// smaps is worth its cost once the unknown ranges exceed 1/400 (0.25%) of those known to be CUDA's.
enum { CUDA_BYTES_PER_TOLERATED_BYTE = 400 };

static void add_reservation(Footprint *footprint, uint64_t start, uint64_t end, RangeOwner owner)
{
    *ARRAY_PUSH(footprint->reservations) = (Reservation){.start = start, .end = end, .owner = owner};
}

Footprint footprint_of(const MappingList *mappings, bool from_smaps)
{
    AddressSpace space = address_space_classify(mappings, NULL);
    Footprint footprint = {.cuda = space.cuda, .signs = space.signs};
    FOR_EACH (piece, space.pieces) {
        if (piece->part == PART_PINNED) {
            footprint.pinned_bytes += piece_bytes(piece);
        } else if (piece->part == PART_UVA) {
            add_reservation(&footprint, piece->start, piece->end, from_smaps ? OWNER_CUDA : OWNER_UNKNOWN);
        } else if (piece->part == PART_RESERVED && piece->mapping->noreserve && space.cuda == CUDA_PRESENT) {
            // A later read of maps would take this range for UVA, so remember that it is not.
            add_reservation(&footprint, piece->start, piece->end, OWNER_OTHER);
        }
    }
    address_space_free(&space);
    return footprint;
}

Footprint footprint_copy(const Footprint *footprint)
{
    Footprint copy = {
        .cuda = footprint->cuda, .signs = footprint->signs, .pinned_bytes = footprint->pinned_bytes};
    FOR_EACH (range, footprint->reservations)
        *ARRAY_PUSH(copy.reservations) = *range;
    return copy;
}

// Like add_reservation, but it skips an empty range, and joins the range to the last one where it can.
static void add_or_extend(Footprint *footprint, uint64_t start, uint64_t end, RangeOwner owner)
{
    if (start >= end)
        return;
    size_t count = footprint->reservations.count;
    Reservation *last = count > 0 ? &footprint->reservations.items[count - 1] : NULL;
    if (last && last->end == start && last->owner == owner)
        last->end = end;
    else
        add_reservation(footprint, start, end, owner);
}

// Adds `range` to `result`, cut into pieces by what `known` says of each. Both footprints are in address
// order, so the search in `known` goes on from `*position`, where the previous call left it.
static void add_with_known_owners(Footprint *result, const Reservation *range, const Footprint *known,
                                  size_t *position)
{
    uint64_t at = range->start;
    while (at < range->end && *position < known->reservations.count) {
        const Reservation *known_range = &known->reservations.items[*position];
        if (known_range->end <= at) {
            (*position)++;
            continue;
        }
        bool is_inside = known_range->start <= at;
        uint64_t boundary = is_inside ? known_range->end : known_range->start;
        uint64_t end = MIN(range->end, boundary);
        add_or_extend(result, at, end, is_inside ? known_range->owner : OWNER_UNKNOWN);
        at = end;
    }
    add_or_extend(result, at, range->end, OWNER_UNKNOWN);
}

bool footprint_learn(Footprint *footprint, const Footprint *known)
{
    // libcuda is at a different address after an exec, and in an unrelated process.
    if (footprint->signs.cuda_address != known->signs.cuda_address)
        return false;
    Footprint result = {0};
    size_t position = 0;
    FOR_EACH (range, footprint->reservations) {
        if (range->owner == OWNER_UNKNOWN)
            add_with_known_owners(&result, range, known, &position);
        else
            add_or_extend(&result, range->start, range->end, range->owner);
    }
    free(footprint->reservations.items);
    footprint->reservations = result.reservations;
    return true;
}

static uint64_t bytes_of(const Footprint *footprint, RangeOwner owner)
{
    uint64_t bytes = 0;
    FOR_EACH (range, footprint->reservations)
        if (range->owner == owner)
            bytes += range->end - range->start;
    return bytes;
}

bool footprint_needs_smaps(const Footprint *footprint)
{
    uint64_t tolerated_bytes = bytes_of(footprint, OWNER_CUDA) / CUDA_BYTES_PER_TOLERATED_BYTE;
    return bytes_of(footprint, OWNER_UNKNOWN) > tolerated_bytes;
}

static Figure if_measurable(const Footprint *footprint, uint64_t bytes)
{
    if (!footprint->signs.inspected || footprint->cuda == CUDA_UNMEASURED)
        return FIGURE_UNKNOWN;
    return figure_of(bytes);
}

Figure footprint_uva(const Footprint *footprint)
{
    return if_measurable(footprint, bytes_of(footprint, OWNER_CUDA) + bytes_of(footprint, OWNER_UNKNOWN));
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
