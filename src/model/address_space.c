#include "gpumemtop/model/address_space.h"

#include "gpumemtop/base/size.h"
#include "gpumemtop/base/text.h"

#include <string.h>
#include <sys/param.h>

#define ARENA_BYTES (64 * MIB) // glibc's heaps are of this size and alignment
#define SMALLEST_UVA_RANGE (2 * MIB)
#define LARGEST_GUARD (64 * KIB) // one page, of any size in use
#define SMALLEST_CUINIT_UVA GIB  // cuInit reserves 4 GiB at the least

static bool is_unnamed(const Mapping *mapping, const char *permissions)
{
    return mapping && !*mapping->name && strcmp(mapping->permissions, permissions) == 0;
}

static bool is_shared_writable(const Mapping *mapping)
{
    return strcmp(mapping->permissions, "rw-s") == 0;
}

static bool has_role(const Mapping *mapping, unsigned role)
{
    return mapping->gpu_file.roles & role;
}

static void find_cuda(AddressSpace *space, const MappingList *mappings)
{
    GpuSigns *signs = &space->signs;
    GpuSigns of_contexts = {0};
    bool is_unmeasured_platform = false;
    FOR_EACH (mapping, *mappings) {
        if (has_role(mapping, GPU_FILE_LIBRARY) && signs->cuda_address == 0)
            signs->cuda_address = mapping->start;
        if (has_role(mapping, GPU_FILE_UNMEASURED)) {
            is_unmeasured_platform = true;
            continue;
        }
        gpu_signs_add_file(signs, mapping->gpu_file);
        if (has_role(mapping, GPU_FILE_MANAGED))
            signs->managed_bytes += mapping_bytes(mapping);
        if (has_role(mapping, GPU_FILE_DEVICE) && is_shared_writable(mapping)) {
            gpu_signs_add_file(&of_contexts, mapping->gpu_file);
            signs->context |= has_role(mapping, GPU_FILE_CONTROL);
        }
    }
    // cuInit maps the device file of every GPU, but a context maps only its own for writing.
    if (of_contexts.minors)
        signs->minors = of_contexts.minors;
    if (signs->cuda_address == 0)
        space->cuda = CUDA_ABSENT;
    else if (is_unmeasured_platform)
        space->cuda = CUDA_UNMEASURED;
    else
        space->cuda = signs->has_device ? CUDA_PRESENT : CUDA_ABSENT;
}

static bool is_library(const char *path)
{
    const char *suffix = strstr(text_base_name(path), ".so");
    while (suffix && suffix[3] && suffix[3] != '.' && suffix[3] != ' ')
        suffix = strstr(suffix + 1, ".so");
    return suffix != NULL;
}

static const char *first_executable(const MappingList *mappings)
{
    FOR_EACH (mapping, *mappings)
        if (mapping->permissions[2] == 'x' && *mapping->name == '/' && !is_library(mapping->name))
            return mapping->name;
    return NULL;
}

static PartKind part_of_file(const Mapping *mapping, const char *program, bool cuda)
{
    const char *name = mapping->name;
    bool shared_anonymous = text_starts_with(name, "/dev/zero");
    if (has_role(mapping, GPU_FILE_MANAGED))
        return PART_MANAGED;
    if (cuda && is_shared_writable(mapping) && (shared_anonymous || has_role(mapping, GPU_FILE_CONTROL)))
        return PART_PINNED;
    if (text_equal(name, program))
        return PART_PROGRAM;
    if (shared_anonymous && mapping->permissions[3] == 'p')
        return PART_HEAP;
    if (shared_anonymous || text_starts_with(name, "/dev/shm/") || text_starts_with(name, "/memfd:") ||
        text_starts_with(name, "/SYSV"))
        return PART_SHARED_MEMORY;
    if (text_starts_with(name, "/dev/"))
        return PART_DEVICE;
    return is_library(name) ? PART_LIBRARIES : PART_FILES;
}

static bool is_guard(const Mapping *mapping)
{
    return is_unnamed(mapping, "---p") && mapping_bytes(mapping) <= LARGEST_GUARD;
}

static PartKind part_of_anonymous(const Mapping *mapping, const Mapping *below)
{
    const char *name = mapping->name;
    if (text_starts_with(name, "[stack"))
        return PART_STACKS;
    if (text_starts_with(name, "[v") || text_starts_with(name, "[sigpage") ||
        text_starts_with(name, "[uprobes"))
        return PART_LIBRARIES;
    if (mapping->permissions[3] == 's')
        return PART_SHARED_MEMORY;
    if (text_starts_with(mapping->permissions, "---"))
        return PART_RESERVED;
    return is_guard(below) && is_unnamed(mapping, "rw-p") ? PART_STACKS : PART_HEAP;
}

// Where the unused tail of a malloc arena ends within `mapping`; its start if it holds none.
static uint64_t arena_tail_end(const Mapping *mapping, const Mapping *below)
{
    uint64_t boundary = mapping->start - mapping->start % ARENA_BYTES;
    if (!is_unnamed(mapping, "---p") || !is_unnamed(below, "rw-p") || boundary == mapping->start ||
        below->start > boundary)
        return mapping->start;
    return MIN(mapping->end, boundary + ARENA_BYTES);
}

// Resident pages can't be placed within a mapping: they go to its first piece, as far as they fit.
static void add_piece(AddressSpace *space, const Mapping *mapping, uint64_t start, uint64_t end,
                      PartKind part)
{
    uint64_t rss_bytes = MIN(size_minus(mapping->rss_bytes, start - mapping->start), end - start);
    if (start < end)
        *ARRAY_PUSH(space->pieces) = (Piece){mapping, start, end, rss_bytes, part};
}

static void add_reservation(AddressSpace *space, const Mapping *mapping, const Mapping *below,
                            const Mapping *above)
{
    // The kernel merges an arena's tail with a CUDA range above it, so the range is cut, not dropped.
    uint64_t start = arena_tail_end(mapping, below);
    add_piece(space, mapping, mapping->start, start, PART_ARENAS);
    PartKind part = PART_RESERVED;
    if (is_guard(mapping) && is_unnamed(above, "rw-p"))
        part = PART_STACKS;
    else if (space->cuda == CUDA_PRESENT && !mapping->noreserve && mapping->end - start >= SMALLEST_UVA_RANGE)
        part = PART_UVA;
    add_piece(space, mapping, start, mapping->end, part);
}

static bool is_arena_head(const Mapping *mapping, const Mapping *above)
{
    return above && arena_tail_end(above, mapping) > above->start && mapping->start % ARENA_BYTES == 0;
}

AddressSpace address_space_classify(const MappingList *mappings, const char *program)
{
    AddressSpace space = {.signs.inspected = true};
    find_cuda(&space, mappings);
    program = text_or(program, first_executable(mappings));
    for (size_t i = 0; i < mappings->count; i++) {
        const Mapping *mapping = &mappings->items[i];
        const Mapping *below = i > 0 && mapping[-1].end == mapping->start ? mapping - 1 : NULL;
        const Mapping *above =
            i + 1 < mappings->count && mapping[1].start == mapping->end ? mapping + 1 : NULL;
        if (is_unnamed(mapping, "---p")) {
            add_reservation(&space, mapping, below, above);
            continue;
        }
        PartKind part = PART_ARENAS;
        if (*mapping->name && *mapping->name != '[')
            part = part_of_file(mapping, program, space.cuda == CUDA_PRESENT);
        else if (!is_arena_head(mapping, above))
            part = part_of_anonymous(mapping, below);
        add_piece(&space, mapping, mapping->start, mapping->end, part);
    }
    // NVML's clients load libcuda and map the device too, but reserve nothing.
    uint64_t uva_bytes = 0;
    FOR_EACH (piece, space.pieces)
        uva_bytes += piece->part == PART_UVA ? piece->end - piece->start : 0;
    space.signs.cuda =
        uva_bytes >= SMALLEST_CUINIT_UVA || (space.cuda == CUDA_PRESENT && space.signs.context);
    return space;
}

void address_space_free(AddressSpace *space)
{
    ARRAY_FREE(space->pieces);
}
