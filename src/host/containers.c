// Keeps one record for each container's cgroup, shared by the processes in it.
#include "gpumemtop/host/containers.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/host/cgroup_meter.h"
#include "gpumemtop/host/container_names.h"

#include <string.h>

// A long hexadecimal id is shortened as `docker ps` does it.
enum { SHORT_ID_DIGITS = 12, LONG_ID_DIGITS = 32 };

struct ContainerRecord {
    Task read_names_task;
    // The task's input.
    ContainerId id;
    ProcId member;
    int64_t uid;
    // Only the task may touch these two until it is done.
    Arena arena;
    Container with_names;

    Container without_names; // shown until then
    char *cgroup_path;
    CgroupMeter meter;
    unsigned reference_count;
    Container reading;
    bool reading_is_current;
};

static void read_names(Task *task)
{
    ContainerRecord *record = (ContainerRecord *)task;
    container_names_read(&record->arena, &record->id, record->member, record->uid, &record->with_names);
}

static void destroy(Task *task)
{
    ContainerRecord *record = (ContainerRecord *)task;
    arena_free(&record->arena);
    cgroup_meter_free(&record->meter);
    free(record->cgroup_path);
    free(record);
}

static const char *short_id(Arena *arena, const char *id)
{
    size_t length = strlen(id);
    bool is_long_hex_id = length >= LONG_ID_DIGITS && strspn(id, "0123456789abcdef-") == length;
    char *clean = text_cleaned(id, is_long_hex_id ? SHORT_ID_DIGITS : length);
    const char *copy = arena_string(arena, clean);
    free(clean);
    return copy;
}

static ContainerRecord *find_record(const ContainerCache *cache, const char *cgroup_path)
{
    FOR_EACH (record, cache->records)
        if (strcmp((*record)->cgroup_path, cgroup_path) == 0)
            return *record;
    return NULL;
}

static ContainerRecord *new_record(const CgroupPath *cgroup, const ContainerId *id, ProcId member,
                                   int64_t uid)
{
    ContainerRecord *record = alloc_zeroed(1, sizeof *record);
    *record = (ContainerRecord){.read_names_task = {.run = read_names, .destroy = destroy},
                                .id = *id,
                                .member = member,
                                .uid = uid,
                                .cgroup_path = alloc_string(cgroup->path),
                                .meter = cgroup_meter_open(cgroup, id->path_length)};
    record->without_names = (Container){.kind = id->kind,
                                        .id = short_id(&record->arena, id->id),
                                        .pod_uid = *id->pod_uid ? record->id.pod_uid : NULL};
    record->with_names = record->without_names;
    return record;
}

ContainerRecord *container_cache_acquire(ContainerCache *cache, ProcId member, int64_t uid)
{
    CgroupPath cgroup;
    if (!cgroup_read_path(member.pid, &cgroup))
        return NULL;
    ContainerId id = cgroup_path_container(cgroup.path);
    if (!id.kind)
        return NULL;
    ContainerRecord *record = find_record(cache, cgroup.path);
    if (!record) {
        record = new_record(&cgroup, &id, member, uid);
        *ARRAY_PUSH(cache->records) = record;
        task_pool_submit(cache->pool, &record->read_names_task);
    }
    record->reference_count++;
    return record;
}

void container_record_release(ContainerRecord *record)
{
    if (record)
        record->reference_count--;
}

const Container *container_record_read(ContainerRecord *record)
{
    if (!record)
        return NULL;
    if (!record->reading_is_current) {
        record->reading = record->read_names_task.done ? record->with_names : record->without_names;
        cgroup_meter_read(&record->meter, &record->reading.limit, &record->reading.used);
        record->reading_is_current = true;
    }
    return &record->reading;
}

void container_cache_start_sample(ContainerCache *cache)
{
    size_t kept = 0;
    FOR_EACH (record, cache->records) {
        (*record)->reading_is_current = false;
        if ((*record)->reference_count > 0)
            cache->records.items[kept++] = *record;
        else
            task_discard(&(*record)->read_names_task);
    }
    cache->records.count = kept;
}

void container_cache_free(ContainerCache *cache)
{
    container_cache_start_sample(cache);
    ARRAY_FREE(cache->records);
}
