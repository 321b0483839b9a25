// A cgroup's memory use against the limit that will bite first: its own or an ancestor's.
#pragma once

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/figure.h"
#include "gpumemtop/model/cgroup_path.h"

typedef struct {
    size_t directory_length;
    uint64_t limit_bytes;
} CgroupLevel;

// A zeroed meter reads unknown.
typedef struct {
    char *directory;
    size_t mount_length, owner_length;
    bool version1;
    Figure ram; // if known, a limit that is no lower can never be reached, and counts as none
    unsigned readings;
    ARRAY(CgroupLevel) limited;
} CgroupMeter;

bool cgroup_read_path(int32_t pid, CgroupPath *cgroup);

// With no limit in sight, the meter gives the use of the first `owner_length` bytes of the path; none if 0.
CgroupMeter cgroup_meter_open(const CgroupPath *cgroup, size_t owner_length);
// Use leaves out the page cache that the kernel would drop before it kills anything.
void cgroup_meter_read(CgroupMeter *meter, Figure *limit, Figure *used);
void cgroup_meter_free(CgroupMeter *meter);
