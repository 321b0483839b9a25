// Lookups in a sample's readings.
#include "gpumemtop/model/readings.h"

#include <math.h>

bool driver_gives_our_pids(const DriverRecord *driver, const HostReading *host)
{
    if (host->proc_is_foreign)
        return false;
    return !host->in_pid_namespace || !driver->gives_host_pids;
}

ProcessReading process_reading_blank(int32_t pid)
{
    return (ProcessReading){.pid = pid,
                            .ppid = NO_ID,
                            .start_ms = NO_ID,
                            .uid = NO_ID,
                            .uva_age_seconds = NAN,
                            .pss_age_seconds = NAN,
                            .cpu_seconds = NAN};
}

static int pid_compare(const void *pid, const void *reading)
{
    return COMPARE(*(const int32_t *)pid, ((const ProcessReading *)reading)->pid);
}

const ProcessReading *readings_process(const Readings *readings, int32_t pid)
{
    IndexRange found = ARRAY_FIND(readings->processes, &pid, pid_compare);
    return found.count ? &readings->processes.items[found.first] : NULL;
}

const ProcessReading *readings_of_row(const Readings *readings, const Process *row)
{
    static const ProcessReading NOTHING_READ = {0};
    const ProcessReading *reading = readings_process(readings, row->pid);
    return reading && reading->state == row->state ? reading : &NOTHING_READ;
}
