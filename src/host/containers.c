#include "gpumemtop/host/containers.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/host/cgroup_meter.h"
#include "gpumemtop/host/container_names.h"

#include <string.h>

enum { SHORT_ID_DIGITS = 12, LONG_ID_DIGITS = 32 };

struct ContainerRecord {
    Task naming;
    Arena arena; // the task's, until it is done
    ContainerId id;
    ProcId member;
    int64_t uid;
    Container unnamed, named;
    char *path;
    CgroupMeter meter;
    unsigned holders;
    Container now;
    bool now_is_current;
};

static void read_names(Task *task)
{
    ContainerRecord *record = (ContainerRecord *)task;
    container_names_read(&record->arena, &record->id, record->member, record->uid, &record->named);
}

static void destroy(Task *task)
{
    ContainerRecord *record = (ContainerRecord *)task;
    arena_free(&record->arena);
    cgroup_meter_free(&record->meter);
    free(record->path);
    free(record);
}

static const char *short_id(Arena *arena, const char *id)
{
    size_t length = strlen(id);
    bool hexadecimal = length >= LONG_ID_DIGITS && strspn(id, "0123456789abcdef-") == length;
    char *clean = text_cleaned(id, hexadecimal ? SHORT_ID_DIGITS : length);
    const char *copy = arena_string(arena, clean);
    free(clean);
    return copy;
}

ContainerRecord *container_cache_acquire(ContainerCache *cache, ProcId member, int64_t uid)
{
    CgroupPath cgroup;
    ContainerId id =
        cgroup_read_path(member.pid, &cgroup) ? cgroup_path_container(cgroup.path) : (ContainerId){0};
    if (!id.kind)
        return NULL;
    FOR_EACH (known, cache->records) {
        if (strcmp((*known)->path, cgroup.path) == 0) {
            (*known)->holders++;
            return *known;
        }
    }
    ContainerRecord *record = alloc_zeroed(1, sizeof *record);
    *record = (ContainerRecord){.naming = {.run = read_names, .destroy = destroy},
                                .id = id,
                                .member = member,
                                .uid = uid,
                                .path = alloc_string(cgroup.path),
                                .meter = cgroup_meter_open(&cgroup, id.path_length),
                                .holders = 1};
    record->named = record->unnamed = (Container){.kind = id.kind,
                                                  .id = short_id(&record->arena, id.id),
                                                  .pod_uid = *id.pod_uid ? record->id.pod_uid : NULL};
    *ARRAY_PUSH(cache->records) = record;
    task_pool_submit(cache->pool, &record->naming);
    return record;
}

void container_record_release(ContainerRecord *record)
{
    if (record)
        record->holders--;
}

const Container *container_record_read(ContainerRecord *record)
{
    if (!record)
        return NULL;
    if (!record->now_is_current) {
        record->now = record->naming.done ? record->named : record->unnamed;
        cgroup_meter_read(&record->meter, &record->now.limit, &record->now.used);
        record->now_is_current = true;
    }
    return &record->now;
}

void container_cache_start_sample(ContainerCache *cache)
{
    size_t kept = 0;
    FOR_EACH (record, cache->records) {
        (*record)->now_is_current = false;
        if ((*record)->holders)
            cache->records.items[kept++] = *record;
        else
            task_discard(&(*record)->naming);
    }
    cache->records.count = kept;
}

void container_cache_free(ContainerCache *cache)
{
    container_cache_start_sample(cache);
    ARRAY_FREE(cache->records);
}
