#include "gpumemtop/host/cgroup_meter.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/size.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/host/mounts.h"
#include "gpumemtop/host/procfs.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

// Limits seldom change; use is read every time.
enum { READINGS_PER_SURVEY = 10 };

// Version 1 writes "no limit" as a huge number that depends on the page size.
#define NO_LIMIT_FROM (UINT64_C(1) << 62)

bool cgroup_read_path(int32_t pid, CgroupPath *cgroup)
{
    char text[4 * MAX_CGROUP_PATH];
    file_read_small(proc_path((ProcId){pid, 0}, "cgroup").text, text, sizeof text);
    return cgroup_path_parse(text, cgroup);
}

CgroupMeter cgroup_meter_open(const CgroupPath *cgroup, size_t owner_length)
{
    const CgroupMount *mount = cgroup->version1 ? &mounts_get()->cgroup_v1 : &mounts_get()->cgroup_v2;
    size_t hidden = mount->root && strcmp(mount->root, "/") != 0 ? strlen(mount->root) : 0;
    const char *below = cgroup->path + hidden;
    // A cgroup outside our mount, or our cgroup namespace, can't be read.
    if (!mount->root || strncmp(cgroup->path, mount->root, hidden) != 0 || (*below && *below != '/') ||
        text_starts_with(below, "/.."))
        return (CgroupMeter){0};
    Buffer directory = {0};
    buffer_printf(&directory, "%s%s", mount->point, strcmp(below, "/") == 0 ? "" : below);
    size_t mount_length = strlen(mount->point);
    return (CgroupMeter){.directory = buffer_take(&directory),
                         .mount_length = mount_length,
                         .owner_length = owner_length ? mount_length + size_minus(owner_length, hidden) : 0,
                         .version1 = cgroup->version1};
}

// The number that the file holds, or the one after `key` in it.
static Figure read_number(const CgroupMeter *meter, size_t directory_length, const char *file,
                          const char *key)
{
    char path[2 * PATH_MAX];
    char text[8192] = "\n";
    snprintf(path, sizeof path, "%.*s/%s", (int)directory_length, meter->directory, file);
    file_read_small(path, text + 1, sizeof text - 1);
    char *found = strstr(text, key);
    if (!found)
        return FIGURE_UNKNOWN;
    char *number = found + strlen(key);
    uint64_t bytes = 0;
    return text_to_number(strsep(&number, "\n"), NO_LIMIT_FROM - 1, &bytes) ? figure_of(bytes)
                                                                            : FIGURE_UNKNOWN;
}

static Figure read_use(const CgroupMeter *meter, size_t length)
{
    Figure used =
        read_number(meter, length, meter->version1 ? "memory.usage_in_bytes" : "memory.current", "\n");
    if (used.known) {
        const char *key = meter->version1 ? "\ntotal_inactive_file " : "\ninactive_file ";
        used.bytes = size_minus(used.bytes, read_number(meter, length, "memory.stat", key).bytes);
    }
    return used;
}

static void survey(CgroupMeter *meter)
{
    meter->limited.count = 0;
    for (size_t length = strlen(meter->directory); length >= meter->mount_length && length > 0; length--) {
        if (meter->directory[length] != '/' && meter->directory[length] != '\0')
            continue;
        Figure limit =
            read_number(meter, length, meter->version1 ? "memory.limit_in_bytes" : "memory.max", "\n");
        // In a container, version 1 still tells of the limits above the mount.
        if (!limit.known && meter->version1 && length == meter->mount_length)
            limit = read_number(meter, length, "memory.stat", "\nhierarchical_memory_limit ");
        if (limit.known && !(meter->ram.known && limit.bytes >= meter->ram.bytes))
            *ARRAY_PUSH(meter->limited) = (CgroupLevel){length, limit.bytes};
    }
}

void cgroup_meter_read(CgroupMeter *meter, Figure *limit, Figure *used)
{
    *limit = *used = FIGURE_UNKNOWN;
    if (!meter->directory)
        return;
    if (meter->readings++ % READINGS_PER_SURVEY == 0)
        survey(meter);
    FOR_EACH (level, meter->limited) {
        Figure level_used = read_use(meter, level->directory_length);
        if (!limit->known ||
            size_minus(level->limit_bytes, level_used.bytes) < size_minus(limit->bytes, used->bytes)) {
            *limit = figure_of(level->limit_bytes);
            *used = level_used;
        }
    }
    if (!limit->known && meter->owner_length)
        *used = read_use(meter, meter->owner_length);
}

void cgroup_meter_free(CgroupMeter *meter)
{
    free(meter->directory);
    ARRAY_FREE(meter->limited);
    *meter = (CgroupMeter){0};
}
