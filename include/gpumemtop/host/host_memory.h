// Reads the host's RAM and swap as `free` gives them, and the parts of its used RAM that no process shows.
#pragma once

#include "gpumemtop/model/snapshot.h"

// The cgroup's figures and the count of OOM kills are left unknown.
Host host_memory_read(void);
// From the texts of /proc/meminfo and of ZFS's arcstats. The latter is empty where there is no ZFS.
Host host_memory_parse(const char *meminfo, const char *arcstats);
