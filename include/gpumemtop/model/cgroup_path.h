// Parses /proc/PID/cgroup, to find a process's memory cgroup and the container that it is in.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_CGROUP_PATH = 4096, MAX_CONTAINER_ID = 128 };

typedef struct {
    char path[MAX_CGROUP_PATH];
    bool version1;
} CgroupPath;

// The ids have not been cleaned.
typedef struct {
    const char *kind;          // such as "docker"; NULL if there is no container
    char id[MAX_CONTAINER_ID]; // in full
    char pod_uid[MAX_CONTAINER_ID];
    size_t path_length; // how much of the path is the container's own cgroup
} ContainerId;

// Takes the line for the memory controller from the file's text. Returns false if there is none, or if its
// path is too long.
bool cgroup_path_parse(const char *text, CgroupPath *cgroup);
// If containers are nested, it gives the innermost.
ContainerId cgroup_path_container(const char *path);
