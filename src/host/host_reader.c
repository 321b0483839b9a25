// Gets the host's memory from libproc2, and finds out once which namespace and cgroup we are in.
#include "gpumemtop/host/host_reader.h"

#include "gpumemtop/base/size.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/vendor.h"
#include "gpumemtop/host/mounts.h"
#include "gpumemtop/host/procfs.h"

#include <libproc2/meminfo.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

// The kernel gives the initial PID namespace this fixed number.
#define INITIAL_PID_NAMESPACE 4026531836U

enum { ITEM_TOTAL, ITEM_AVAILABLE, ITEM_FREE, ITEM_SWAP_TOTAL, ITEM_SWAP_FREE, ITEM_COUNT };
static enum meminfo_item meminfo_items[ITEM_COUNT] = {
    MEMINFO_MEM_TOTAL, MEMINFO_MEM_AVAILABLE, MEMINFO_MEM_FREE, MEMINFO_SWAP_TOTAL, MEMINFO_SWAP_FREE};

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
    *reader = (HostReader){.hostname = text_cleaned(system.nodename, strlen(system.nodename)),
                           .unchanging = host_read_pid_namespace()};
    reader->unchanging.hostname = reader->hostname;
    reader->unchanging.proc_restricted = mounts_get()->proc_hides_pids && geteuid() != 0;
    procps_meminfo_new(&reader->meminfo);
    CgroupPath cgroup;
    if (cgroup_read_path(getpid(), &cgroup))
        reader->own_cgroup = cgroup_meter_open(&cgroup, 0);
}

static Figure figure_at(const struct meminfo_stack *stack, size_t item)
{
    return figure_of(stack->head[item].result.ul_int * KIB);
}

static Host read_memory(struct meminfo_info *meminfo)
{
    if (!meminfo)
        return (Host){0};
    const struct meminfo_stack *stack = procps_meminfo_select(meminfo, meminfo_items, ITEM_COUNT);
    if (!stack || figure_at(stack, ITEM_TOTAL).bytes == 0)
        return (Host){0};
    return (Host){.total = figure_at(stack, ITEM_TOTAL),
                  .available = figure_at(stack, ITEM_AVAILABLE),
                  .free = figure_at(stack, ITEM_FREE),
                  .swap_total = figure_at(stack, ITEM_SWAP_TOTAL),
                  .swap_free = figure_at(stack, ITEM_SWAP_FREE)};
}

HostReading host_reader_read(HostReader *reader)
{
    // The device files can appear after we have started, but once they are there they stay.
    if (!reader->unchanging.has_device_files)
        reader->unchanging.has_device_files = vendor_has_device_files();
    HostReading reading = reader->unchanging;
    Host *host = &reading.memory;
    *host = read_memory(reader->meminfo);
    reader->own_cgroup.ram = host->total;
    cgroup_meter_read(&reader->own_cgroup, &host->limit, &host->limit_used);
    return reading;
}

void host_reader_free(HostReader *reader)
{
    procps_meminfo_unref(&reader->meminfo);
    cgroup_meter_free(&reader->own_cgroup);
    free(reader->hostname);
}
