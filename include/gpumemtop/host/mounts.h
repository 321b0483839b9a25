// Where the cgroups' memory controller is mounted, and whether /proc hides other users' processes.
#pragma once

#include <stdbool.h>

typedef struct {
    char *root;  // the cgroup that is mounted, as a path from the root cgroup; NULL if there is no mount
    char *point; // the directory that it is mounted on
} CgroupMount;

typedef struct {
    CgroupMount cgroup_v1, cgroup_v2;
    bool proc_hides_pids;
} Mounts;

// The mounts are read only once. Any thread may call this.
const Mounts *mounts_get(void);
