// Makes a read on a thread of the task pool. It touches nothing but its own BackgroundRead.
#include "gpumemtop/host/background_read.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/host/procfs_blocking.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int read_footprint(BackgroundRead *read)
{
    bool from_smaps = read->kind == READ_SMAPS;
    int fd = open(proc_path(read->id, from_smaps ? "smaps" : "maps").text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = 0;
    bool is_unchanged =
        !from_smaps && map_query_unchanged(read->id, fd, &read->footprint, &read->fingerprint);
    if (!is_unchanged) {
        MappingList mappings = {0};
        error = proc_read_open_mappings(fd, &mappings, NULL);
        footprint_free(&read->footprint);
        read->footprint = footprint_of(&mappings, from_smaps);
        mappings_free(&mappings);
    }
    close(fd);
    return error;
}

static void run(Task *task)
{
    BackgroundRead *read = (BackgroundRead *)task;
    double cpu_before = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    if (read->kind == READ_COMMAND)
        read->command = proc_read_command(read->id);
    else if (read->kind == READ_PSS)
        read->error = proc_read_pss(read->id, &read->pss);
    else if (read->kind == READ_THREADS)
        read->error = thread_times_read(read->id, &read->threads);
    else
        read->error = read_footprint(read);
    // If the process exits during the read, the file is cut short without any error.
    if (!read->error && !proc_is_same(read->id.pid, read->start_ticks))
        read->error = ESRCH;
    read->cost_seconds = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
}

static void destroy(Task *task)
{
    BackgroundRead *read = (BackgroundRead *)task;
    free(read->command);
    ARRAY_FREE(read->threads.threads);
    footprint_free(&read->footprint);
    free(read);
}

BackgroundRead *background_read_new(ReadKind kind, const ProcStat *process)
{
    BackgroundRead *read = alloc_zeroed(1, sizeof *read);
    *read = (BackgroundRead){.task = {.run = run, .destroy = destroy},
                             .kind = kind,
                             .id = process->id,
                             .start_ticks = process->start_ticks,
                             .asked_at = clock_now()};
    return read;
}
