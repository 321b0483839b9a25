// Makes the two files, and reads the records.
#include "gpumemtop/host/trace_file.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/host/procfs.h"
#include "gpumemtop/host/tracer_image.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

const char TRACE_LIBRARY_VARIABLE[] = "CUDA_INJECTION64_PATH";

// A child that outlives us still has our paths. With a rare number, they lead nowhere when our PID is reused.
static int rare_descriptor_number(void)
{
    enum { USUAL_LIMIT = 1024, ROOM_BELOW_LIMIT = 37 };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return MAX((int)MIN(limit.rlim_cur, USUAL_LIMIT) - ROOM_BELOW_LIMIT, 0);
}

// Returns -1 and sets errno if it fails.
static int make_file(const char *name, char *path, size_t path_size)
{
    int32_t own_pid = proc_own_pid();
    if (own_pid == NO_ID)
        return -1;
    int first = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (first < 0)
        return -1;
    fchmod(first, S_IRUSR | S_IWUSR);
    int fd = fcntl(first, F_DUPFD_CLOEXEC, rare_descriptor_number());
    close(first);
    snprintf(path, path_size, "/proc/%d/fd/%d", own_pid, fd);
    return fd;
}

static int fill_files(TraceFile *file)
{
    file->library = make_file("gpumemtop-tracer", file->library_path, sizeof file->library_path);
    if (file->library < 0)
        return errno;
    file->records = make_file("gpumemtop-records", file->records_path, sizeof file->records_path);
    if (file->records < 0)
        return errno;
    int error = file_write_all(file->library, TRACER_IMAGE, (size_t)(TRACER_IMAGE_END - TRACER_IMAGE));
    if (error)
        return error;
    // It takes memory only for the slots that are in use.
    bool is_ready = ftruncate(file->records, trace_record_offset(TRACE_MOST_PROCESSES)) == 0 &&
                    fcntl(file->records, F_ADD_SEALS, TRACE_FILE_SEALS) == 0 &&
                    fcntl(file->library, F_ADD_SEALS, TRACE_FILE_SEALS | F_SEAL_WRITE) == 0;
    return is_ready ? 0 : errno;
}

int trace_file_open(TraceFile *file)
{
    *file = (TraceFile){.library = -1, .records = -1};
    // `ulimit -f` applies to these files too, and must not kill us.
    struct sigaction inherited;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &inherited);
    int error = fill_files(file);
    sigaction(SIGXFSZ, &inherited, NULL);
    if (error)
        trace_file_close(file);
    return error;
}

void trace_file_close(TraceFile *file)
{
    if (file->library >= 0)
        close(file->library);
    if (file->records >= 0)
        close(file->records);
    *file = (TraceFile){.library = -1, .records = -1};
}

void trace_file_export(const TraceFile *file)
{
    setenv(TRACE_LIBRARY_VARIABLE, file->library_path, 1);
    setenv(TRACE_FILE_VARIABLE, file->records_path, 1);
}

static void read_or_zero(const TraceFile *file, int64_t offset, void *bytes, size_t size)
{
    if (pread(file->records, bytes, size, offset) != (ssize_t)size)
        memset(bytes, 0, size);
}

static void read_from_record(const TraceFile *file, unsigned slot, size_t offset, void *bytes, size_t size)
{
    read_or_zero(file, trace_record_offset(slot) + (int64_t)offset, bytes, size);
}

void trace_file_read_pids(const TraceFile *file, int32_t pids[TRACE_MOST_PROCESSES])
{
    read_or_zero(file, 0, pids, sizeof(TraceDirectory));
}

TraceActivity trace_file_read_activity(const TraceFile *file, unsigned slot)
{
    TraceHead head;
    read_from_record(file, slot, 0, &head, offsetof(TraceHead, gpus));
    return trace_activity_of(&head);
}

void trace_file_refresh(const TraceFile *file, unsigned slot, TraceCopy *copy)
{
    uint64_t events_before = copy->head.events;
    read_from_record(file, slot, 0, &copy->head, sizeof copy->head);
    trace_head_make_safe(&copy->head);
    if (copy->head.events == events_before)
        return;
    while (copy->sites.count < copy->head.site_count)
        (void)ARRAY_PUSH(copy->sites);
    if (copy->sites.count > 0)
        read_from_record(file, slot, offsetof(TraceRecord, sites), copy->sites.items,
                         copy->sites.count * sizeof(TraceSite));
    FOR_EACH (site, copy->sites)
        trace_site_make_safe(site, &copy->head);
}

TraceIdentity trace_file_read_identity(const TraceFile *file, unsigned slot)
{
    TraceIdentity identity;
    read_from_record(file, slot, offsetof(TraceRecord, identity), &identity, sizeof identity);
    identity.name[sizeof identity.name - 1] = '\0';
    identity.rank[sizeof identity.rank - 1] = '\0';
    identity.command[sizeof identity.command - 1] = '\0';
    for (size_t i = 0; i + 1 < sizeof identity.command; i++)
        if (identity.command[i] == '\0' && identity.command[i + 1] != '\0')
            identity.command[i] = ' ';
    return identity;
}

TraceModule trace_file_read_module(const TraceFile *file, unsigned slot, unsigned index)
{
    TraceModule module;
    read_from_record(file, slot, offsetof(TraceRecord, modules) + index * sizeof module, &module,
                     sizeof module);
    module.path[sizeof module.path - 1] = '\0';
    return module;
}

TraceStack trace_file_read_stack(const TraceFile *file, unsigned slot, unsigned index)
{
    TraceStack stack;
    read_from_record(file, slot, offsetof(TraceRecord, stacks) + index * sizeof stack, &stack, sizeof stack);
    stack.depth = MIN(stack.depth, TRACE_MOST_FRAMES);
    return stack;
}

TraceLine trace_file_read_line(const TraceFile *file, unsigned slot, unsigned index)
{
    TraceLine line;
    read_from_record(file, slot, offsetof(TraceRecord, lines) + index * sizeof line, &line, sizeof line);
    line.function[sizeof line.function - 1] = '\0';
    line.path[sizeof line.path - 1] = '\0';
    return line;
}

void trace_file_free_slot(const TraceFile *file, unsigned slot)
{
    fallocate(file->records, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, trace_record_offset(slot),
              TRACE_RECORD_SPACING);
    // One store, so that a process that is looking for a slot never sees a part of it.
    TraceDirectory *directory = mmap(NULL, sizeof *directory, PROT_WRITE, MAP_SHARED, file->records, 0);
    if (directory == MAP_FAILED)
        return;
    directory->pids[slot] = 0;
    munmap(directory, sizeof *directory);
}
