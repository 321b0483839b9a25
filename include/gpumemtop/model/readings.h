// What was read of the machine for one sample. Nothing here is a conclusion: the rules draw those.
// The driver's answers reach the rules on their own, because they also come between samples.
#pragma once

#include "gpumemtop/model/gpu_report.h"
#include "gpumemtop/model/gpu_signs.h"

typedef struct {
    const char *hostname;
    Host memory;
    bool in_pid_namespace; // a PID namespace other than the initial one
    bool proc_is_foreign;  // /proc shows another PID namespace than the one that we are in
    bool proc_restricted;  // /proc hides other users' processes from us
    bool has_device_files; // the GPUs are used through device files, as everywhere but on WSL
} HostReading;

// What a process's threads did between two monotonic times, leaving out those of the GPU's driver.
typedef struct {
    bool known;
    double since, until;
    uint64_t main_wakeups;
    double main_seconds, busiest_other_seconds; // of CPU time
} ThreadActivity;

// Its text is clean. Of a hidden process only the PID is known.
typedef struct {
    int32_t pid, ppid;
    int64_t start_ms, uid;
    ProcessState state; // alive, zombie or hidden
    bool exiting;       // it has given up its memory, but is not a zombie yet
    bool is_fork;       // it has not called exec since it was forked
    const char *user, *name, *command;
    const Container *container;
    Figure rss, pss, swap, virt, virt_limit, uva, pinned;
    UvaSource uva_source;
    double uva_age_seconds, pss_age_seconds, cpu_seconds;
    GpuSigns signs;
    int32_t listed_ancestor; // its nearest living ancestor with a PID in the share table, or 0
    // Those that belong to the same user. They are read only if it may be the first process of a job.
    Ancestors ancestors;
    ThreadActivity threads; // read only if the rules have asked for it
} ProcessReading;

typedef struct {
    int64_t time_ms;
    double monotonic_seconds, delay_seconds;
    HostReading host;
    Driver driver; // its text has not been cleaned
    // In the order of their PIDs. Every process that the rules asked for is here, unless it does not exist.
    SPAN(const ProcessReading) processes;
    int64_t uninspected_processes;
    bool
        cpu_since_start; // CPU use is wanted over each process's whole life, because there is no other sample
} Readings;

// False if the driver's PIDs are those of another PID namespace than the one that /proc shows us.
bool driver_gives_our_pids(const DriverRecord *driver, const HostReading *host);

// A reading with everything unknown.
ProcessReading process_reading_blank(int32_t pid);

// NULL if there is none.
const ProcessReading *readings_process(const Readings *readings, int32_t pid);
// The reading that a row was made from. For a row that is gone or foreign, it is an empty one.
const ProcessReading *readings_of_row(const Readings *readings, const Process *row);
