#include "gpumemtop/host/map_query.h"

#include "gpumemtop/base/text.h"

#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/param.h>

// The kernel's struct procmap_query, which older headers lack.
typedef struct {
    uint64_t size, query_flags, query_address;
    uint64_t start, end, flags, page_size, offset, inode;
    uint32_t device_major, device_minor, name_size, build_id_size;
    uint64_t name_address, build_id_address;
} MapQuery;

#define MAP_QUERY_REQUEST _IOWR('f', 17, MapQuery)
enum { QUERY_SHARED = 0x08, QUERY_COVERING_OR_NEXT = 0x10 };
// malloc's arenas grow into their reserved tails a few pages at a time; CUDA reserves 2 MiB at the least.
enum { ARENA_DRIFT_BYTES = 512 << 10 };

// FNV-1a, a word at a time.
static uint64_t mixed(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 32;
}

static bool add_shared_mappings(int maps, MapDigest *digest)
{
    char name[PATH_MAX];
    for (uint64_t address = 0;;) {
        MapQuery query = {.size = sizeof query,
                          .query_flags = QUERY_SHARED | QUERY_COVERING_OR_NEXT,
                          .query_address = address,
                          .name_size = sizeof name,
                          .name_address = (uintptr_t)name};
        *name = '\0';
        if (ioctl(maps, MAP_QUERY_REQUEST, &query) < 0)
            return errno == ENOENT;
        digest->other_bytes -= query.end - query.start;
        if (text_starts_with(name, "/dev/") && !text_starts_with(name, "/dev/shm/"))
            digest->gpu_mappings =
                mixed(mixed(mixed(digest->gpu_mappings, query.start), query.end), query.flags);
        address = query.end;
    }
}

static bool still_reserved(int maps, const Footprint *footprint)
{
    FOR_EACH (range, footprint->reservations) {
        MapQuery query = {.size = sizeof query, .query_address = range->start};
        if (ioctl(maps, MAP_QUERY_REQUEST, &query) < 0 || query.flags || query.inode ||
            query.end < range->end)
            return false;
    }
    return true;
}

bool map_query_unchanged(ProcId id, int maps, const Footprint *footprint, MapDigest *digest)
{
    MapDigest before = *digest;
    *digest = (MapDigest){0};
    Figure not_data = proc_read_virt_less_data(id);
    digest->other_bytes = not_data.bytes;
    digest->known = not_data.known && add_shared_mappings(maps, digest);
    uint64_t drift =
        MAX(before.other_bytes, digest->other_bytes) - MIN(before.other_bytes, digest->other_bytes);
    bool unchanged = before.known && digest->known &&
                     drift <= (footprint->cuda == CUDA_PRESENT ? ARENA_DRIFT_BYTES : 0) &&
                     before.gpu_mappings == digest->gpu_mappings && still_reserved(maps, footprint);
    if (unchanged)
        *digest = before;
    return unchanged;
}
