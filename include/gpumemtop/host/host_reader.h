// Reads the host: its memory as `free` gives it, our own cgroup's limit, and what we can see of its
// processes.
#pragma once

#include "gpumemtop/host/cgroup_meter.h"
#include "gpumemtop/model/readings.h"

typedef struct {
    CgroupMeter own_cgroup;
    int vmstat_fd; // -1 if there is none
    char *hostname;
    HostReading unchanging; // the part of a reading that needs to be found only once
} HostReader;

void host_reader_init(HostReader *reader);
// The reading's hostname is valid for as long as the reader is.
HostReading host_reader_read(HostReader *reader);
void host_reader_free(HostReader *reader);

// A reading with only `in_pid_namespace` and `proc_is_foreign`.
HostReading host_read_pid_namespace(void);
