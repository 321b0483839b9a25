// What /proc/self/mountinfo says of the memory controller and of /proc.
#pragma once

#include <stdbool.h>

typedef struct {
    char *root, *point; // NULL if it is not mounted
} CgroupMount;

typedef struct {
    CgroupMount cgroup_v1, cgroup_v2;
    bool proc_hides_pids;
} Mounts;

// Read once. Any thread may call it.
const Mounts *mounts_get(void);
