// The host's memory, as `free` gives it, and our own cgroup's.
#pragma once

#include "gpumemtop/collect/cgroup_meter.h"
#include "gpumemtop/model/snapshot.h"

typedef struct {
    struct meminfo_info *meminfo;
    CgroupMeter own_cgroup;
    char *hostname;
    bool in_pid_namespace;
} HostReader;

// Other than the initial one.
bool host_in_pid_namespace(void);

void host_reader_init(HostReader *reader);
void host_reader_fill(HostReader *reader, Snapshot *snapshot);
void host_reader_free(HostReader *reader);
