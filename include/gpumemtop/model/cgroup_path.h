// What /proc/PID/cgroup says: where a process's memory is accounted, and whose container that is.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_CGROUP_PATH = 4096, MAX_CONTAINER_ID = 128 };

typedef struct {
    char path[MAX_CGROUP_PATH];
    bool version1;
} CgroupPath;

// Neither string is cleaned.
typedef struct {
    const char *kind;          // NULL: no container
    char id[MAX_CONTAINER_ID]; // in full
    char pod_uid[MAX_CONTAINER_ID];
    size_t path_length; // of the part of the path that is the container's own cgroup
} ContainerId;

// Picks the line of the memory controller. False if there is none, or its path is too long.
bool cgroup_path_parse(const char *text, CgroupPath *cgroup);
// The innermost container of a path.
ContainerId cgroup_path_container(const char *path);
