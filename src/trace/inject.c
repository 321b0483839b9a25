// The start of the tracer. The driver loads the library of CUDA_INJECTION64_PATH in cuInit, and calls
// InitializeInjection. Whatever goes wrong here, the job runs on, and nothing is printed: `run` says why.
#include "gpumemtop/gpu/nvidia/cupti_abi.h"
#include "gpumemtop/trace/calls.h"
#include "gpumemtop/trace/cupti_finder.h"
#include "gpumemtop/trace/driver.h"
#include "gpumemtop/trace/python.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NO_SLOT = -1 };

// As the /proc that we share with `run` has it, which getpid need not match.
static int32_t own_pid(void)
{
    char link[16] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 ? (int32_t)strtol(link, NULL, 10) : 0;
}

static int claim_slot(int file)
{
    TraceDirectory *directory = mmap(NULL, sizeof *directory, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (directory == MAP_FAILED)
        return NO_SLOT;
    int32_t pid = own_pid();
    int claimed = NO_SLOT;
    for (int slot = 0; pid > 0 && claimed == NO_SLOT && slot < TRACE_MOST_PROCESSES; slot++)
        if (atomic_compare_exchange_strong(&directory->pids[slot], &(int32_t){0}, pid))
            claimed = slot;
    munmap(directory, sizeof *directory);
    return claimed;
}

static TraceRecord *map_record(int file)
{
    // Any other file is not ours, and this one can't shrink under us.
    if (fcntl(file, F_GET_SEALS) != TRACE_FILE_SEALS)
        return NULL;
    int slot = claim_slot(file);
    if (slot == NO_SLOT)
        return NULL;
    // Memory that is short must show now, as an error, and not later as a SIGBUS.
    off_t offset = trace_record_offset((unsigned)slot);
    if (fallocate(file, 0, offset, sizeof(TraceRecord)) != 0)
        return NULL;
    void *record = mmap(NULL, sizeof(TraceRecord), PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    if (record == MAP_FAILED)
        return NULL;
    madvise(record, sizeof(TraceRecord), MADV_DONTFORK);
    return record;
}

// The job keeps no descriptor of ours.
static TraceRecord *open_record(void)
{
    const char *path = getenv(TRACE_FILE_VARIABLE);
    int file = path ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) : -1;
    if (file < 0)
        return NULL;
    TraceRecord *record = map_record(file);
    close(file);
    return record;
}

static void read_start_of(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    if (read(file, text, size - 1) < 0)
        *text = '\0';
    close(file);
}

static void note_identity(TraceIdentity *identity)
{
    read_start_of("/proc/self/comm", identity->name, sizeof identity->name);
    identity->name[strcspn(identity->name, "\n")] = '\0';
    read_start_of("/proc/self/cmdline", identity->command, sizeof identity->command);
    const char *rank = getenv("RANK");
    if (rank)
        strncpy(identity->rank, rank, sizeof identity->rank - 1);
}

// CUDA does not work in a forked child, but the child may still call it.
static void stop_in_child(void)
{
    calls_stop();
    python_stop();
}

static TraceState start_tracing(TraceRecord *record)
{
    static Ledger ledger;
    note_identity(&record->identity);
    int version = 0;
    if (!driver_load() || driver.version(&version) != CUDA_OK)
        return TRACE_DRIVER_TOO_OLD;
    record->head.driver_version = (uint32_t)version;
    void *cupti = cupti_load(version / 1000);
    if (!cupti)
        return TRACE_CUPTI_MISSING;

    // The first backtrace loads the unwinder, which is safer done here than in the middle of a call.
    sites_capture_stack(&(TraceStack){0});
    ledger_init(&ledger, record);
    python_start(&ledger);
    pthread_atfork(NULL, NULL, stop_in_child);
    unsigned status = calls_subscribe(cupti, &ledger);
    record->head.cupti_status = status;
    if (status == CUPTI_HAS_SUBSCRIBER)
        return TRACE_CUPTI_IN_USE;
    return status == CUPTI_OK ? TRACE_RUNNING : TRACE_CUPTI_REFUSED;
}

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void)
{
    static atomic_bool has_started;
    if (atomic_exchange(&has_started, true))
        return 1;
    int saved_errno = errno;
    TraceRecord *record = open_record();
    if (record)
        record->head.state = start_tracing(record);
    dlerror(); // our failed searches are not the job's errors
    errno = saved_errno;
    return 1;
}
