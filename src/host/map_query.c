// Asks the kernel about single mappings, to take and compare fingerprints of a process's address space.
#include "gpumemtop/host/map_query.h"

#include "gpumemtop/base/text.h"

#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>

// The kernel's struct procmap_query, which older headers lack.
typedef struct {
    uint64_t size, query_flags, query_address;
    uint64_t start, end, flags, page_size, offset, inode;
    uint32_t device_major, device_minor, name_size, build_id_size;
    uint64_t name_address, build_id_address;
} MapQuery;

#define MAP_QUERY_REQUEST _IOWR('f', 17, MapQuery)
enum { QUERY_SHARED = 0x08, QUERY_COVERING_OR_NEXT = 0x10 };

// malloc's arenas grow into their reserved space a few pages at a time, whereas CUDA reserves at least 2 MiB
// at once. So in a CUDA process, a change in reserved bytes up to this size is malloc's.
enum { TOLERATED_ARENA_GROWTH_BYTES = 512 * KIB };

#define FNV_PRIME UINT64_C(0x100000001b3)

// Like FNV-1a, but a word at a time.
static uint64_t add_to_hash(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * FNV_PRIME;
    return hash ^ (hash >> 32);
}

// Shared anonymous memory, which pinned memory is, has the name /dev/zero.
static bool is_device_or_anonymous(const char *name)
{
    return text_starts_with(name, "/dev/") && !text_starts_with(name, "/dev/shm/");
}

// Returns false if the kernel can't be asked.
static bool account_for_shared_mappings(int maps_fd, MapFingerprint *fingerprint)
{
    char name[PATH_MAX];
    uint64_t address = 0;
    for (;;) {
        MapQuery query = {.size = sizeof query,
                          .query_flags = QUERY_SHARED | QUERY_COVERING_OR_NEXT,
                          .query_address = address,
                          .name_size = sizeof name,
                          .name_address = (uintptr_t)name};
        *name = '\0';
        if (ioctl(maps_fd, MAP_QUERY_REQUEST, &query) < 0) {
            bool is_past_last_mapping = errno == ENOENT;
            return is_past_last_mapping;
        }
        fingerprint->reserved_and_code_bytes -= query.end - query.start;
        if (is_device_or_anonymous(name)) {
            uint64_t hash = add_to_hash(fingerprint->device_mappings_hash, query.start);
            hash = add_to_hash(hash, query.end);
            fingerprint->device_mappings_hash = add_to_hash(hash, query.flags);
        }
        address = query.end;
    }
}

static MapFingerprint take_fingerprint(ProcId id, int maps_fd)
{
    Figure virt_less_data = proc_read_virt_less_data(id);
    MapFingerprint fingerprint = {.reserved_and_code_bytes = virt_less_data.bytes};
    if (virt_less_data.known)
        fingerprint.known = account_for_shared_mappings(maps_fd, &fingerprint);
    return fingerprint;
}

static bool fingerprints_match(const MapFingerprint *a, const MapFingerprint *b, uint64_t tolerated_bytes)
{
    if (!a->known || !b->known || a->device_mappings_hash != b->device_mappings_hash)
        return false;
    return size_distance(a->reserved_and_code_bytes, b->reserved_and_code_bytes) <= tolerated_bytes;
}

static bool ranges_are_still_reserved(int maps_fd, const Footprint *footprint)
{
    FOR_EACH (range, footprint->reservations) {
        MapQuery query = {.size = sizeof query, .query_address = range->start};
        if (ioctl(maps_fd, MAP_QUERY_REQUEST, &query) < 0)
            return false;
        // A reservation has no permissions, and no file behind it.
        bool is_reservation = query.flags == 0 && query.inode == 0;
        if (!is_reservation || query.end < range->end)
            return false;
    }
    return true;
}

bool map_query_unchanged(ProcId id, int maps_fd, const Footprint *footprint, MapFingerprint *fingerprint)
{
    MapFingerprint now = take_fingerprint(id, maps_fd);
    uint64_t tolerated_bytes = footprint->cuda == CUDA_PRESENT ? TOLERATED_ARENA_GROWTH_BYTES : 0;
    // After a match the old fingerprint stays, so that many small changes can't add up unnoticed.
    if (fingerprints_match(fingerprint, &now, tolerated_bytes) &&
        ranges_are_still_reserved(maps_fd, footprint))
        return true;
    *fingerprint = now;
    return false;
}
