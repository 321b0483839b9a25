// Reads the host's memory, and finds out once which namespace and cgroup we are in.
#include "gpumemtop/host/host_reader.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/vendor.h"
#include "gpumemtop/host/host_memory.h"
#include "gpumemtop/host/mounts.h"
#include "gpumemtop/host/oom_kills.h"
#include "gpumemtop/host/procfs.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

// The kernel gives the initial PID namespace this fixed number.
#define INITIAL_PID_NAMESPACE 4026531836U

HostReading host_read_pid_namespace(void)
{
    struct stat namespace;
    bool is_known = stat("/proc/self/ns/pid", &namespace) == 0;
    return (HostReading){.in_pid_namespace = is_known && namespace.st_ino != INITIAL_PID_NAMESPACE,
                         .proc_is_foreign = !proc_is_ours()};
}

void host_reader_init(HostReader *reader)
{
    struct utsname system = {0};
    uname(&system);
    *reader = (HostReader){.vmstat_fd = oom_kills_open(),
                           .hostname = text_cleaned(system.nodename, strlen(system.nodename)),
                           .unchanging = host_read_pid_namespace()};
    reader->unchanging.hostname = reader->hostname;
    reader->unchanging.proc_restricted = mounts_get()->proc_hides_pids && geteuid() != 0;
    CgroupPath cgroup;
    if (cgroup_read_path(getpid(), &cgroup))
        reader->own_cgroup = cgroup_meter_open(&cgroup, 0);
}

HostReading host_reader_read(HostReader *reader)
{
    // The device files can appear after we have started, but once they are there they stay.
    if (!reader->unchanging.has_device_files)
        reader->unchanging.has_device_files = vendor_has_device_files();
    HostReading reading = reader->unchanging;
    Host *host = &reading.memory;
    *host = host_memory_read();
    host->oom_kills = oom_kills_read(reader->vmstat_fd);
    reader->own_cgroup.ram = host->total;
    cgroup_meter_read(&reader->own_cgroup, &host->limit, &host->limit_used);
    return reading;
}

void host_reader_free(HostReader *reader)
{
    cgroup_meter_free(&reader->own_cgroup);
    if (reader->vmstat_fd >= 0)
        close(reader->vmstat_fd);
    free(reader->hostname);
}
