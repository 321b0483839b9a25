// The memory that the tracer shares with `run`. It is all that the two have in common.
//
// `run` makes one file in memory: a TraceDirectory, then a TraceRecord for each traced process. The tracer
// keeps running totals in its record, so it never waits for a reader, and the totals outlive the process.
// Both sides come from the same binary, so the layout has no version. The job can overwrite any of it.
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

// The path of the file.
#define TRACE_FILE_VARIABLE "GPUMEMTOP_TRACE_FILE"
// Its seals, as <fcntl.h> names them: its size is fixed.
#define TRACE_FILE_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)
// The user's own choice of libcupti.
#define TRACE_CUPTI_VARIABLE "GPUMEMTOP_CUPTI"

enum {
    TRACE_MOST_PROCESSES = 128, // at one time
    TRACE_MOST_GPUS = 32,
    TRACE_MOST_MODULES = 255,
    TRACE_MOST_STACKS = 4096,
    TRACE_MOST_FRAMES = 40,
    TRACE_MOST_LINES = 2048,
    TRACE_MOST_SITES = 8192,
    TRACE_MOST_FAILURES = 16,
    TRACE_NO_MODULE = UINT8_MAX,
    TRACE_NONE = UINT16_MAX, // in place of the index of a stack or a line
};

typedef enum {
    TRACE_STARTING,
    TRACE_RUNNING,
    TRACE_DRIVER_TOO_OLD,
    TRACE_CUPTI_MISSING,
    TRACE_CUPTI_IN_USE,
    TRACE_CUPTI_REFUSED, // as when it does not match the driver
    TRACE_OVERFLOWED,    // it met more blocks than it has room for, so its totals are too low
} TraceState;

// Only the first two count in the driver's figure for the process.
typedef enum { TRACE_DEVICE, TRACE_GRAPHS, TRACE_MANAGED, TRACE_PINNED, TRACE_MEMORY_COUNT } TraceMemory;

// Calls whose memory we can't measure.
typedef enum { TRACE_ARRAYS, TRACE_IMPORTS, TRACE_UNCOUNTED_COUNT } TraceUncounted;

// All of a process's memory on one GPU but its context, in bytes.
typedef struct {
    uint64_t allocated, padding, pool_idle, stacks;
} TraceParts;

static inline uint64_t trace_parts_total(const TraceParts *parts)
{
    return parts->allocated + parts->padding + parts->pool_idle + parts->stacks;
}

typedef struct {
    uint8_t uuid[16]; // all zeros until the process uses this GPU
    uint32_t context_count;
    TraceParts now, peak;
    uint64_t peak_event;  // when the parts were highest
    uint64_t peak_visits; // how often their total has risen to that of the peak
} TraceGpu;

typedef struct {
    uint64_t bytes, blocks;
} TraceTally;

// The blocks of one kind that one call stack and one line of Python have allocated on one GPU.
typedef struct {
    uint16_t stack, line;
    uint8_t gpu, memory;
    TraceTally now;
    TraceTally reset; // freed only by the end of their context, as in cudaDeviceReset
    // A new peak does not visit the sites. Instead, a site saves its tally at its first change after a peak.
    TraceTally saved;
    uint64_t saved_peak_event;
} TraceSite;

static inline TraceTally trace_site_at_peak(const TraceSite *site, const TraceGpu *gpu)
{
    return site->saved_peak_event == gpu->peak_event ? site->saved : site->now;
}

// A program or a library.
typedef struct {
    uint64_t load_address;
    uint64_t inode, modified_ns; // to tell whether the file is still the one that was loaded
    uint32_t is_program;
    char path[484];
} TraceModule;

static inline uint64_t trace_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// Return addresses, innermost first.
typedef struct {
    uint64_t addresses[TRACE_MOST_FRAMES];
    uint8_t modules[TRACE_MOST_FRAMES];
    uint8_t depth;
} TraceStack;

typedef struct {
    uint32_t number;
    char function[60];
    char path[256];
} TraceLine;

#define TRACE_UNKNOWN_BYTES UINT64_MAX
// Readers believe no more than this. It is far beyond any GPU, and small enough to add up over all sites.
#define TRACE_LARGEST_AMOUNT (UINT64_C(1) << 46)

// What has become of a process since a call failed.
typedef enum {
    OUTCOME_NONE,
    OUTCOME_WENT_ON,   // it has allocated something else
    OUTCOME_RECOVERED, // the same request has succeeded
} TraceOutcome;

// A call that ran out of memory.
typedef struct {
    int64_t time_ms; // of the first attempt
    uint64_t requested_bytes, free_bytes;
    uint64_t held_bytes; // the total of the parts
    uint32_t site;
    uint32_t attempts;
    uint32_t outcome;
    char call[44];
} TraceFailure;

typedef struct {
    uint32_t state;
    uint32_t cupti_status;   // why it refused
    uint32_t driver_version; // such as 13000 for CUDA 13.0
    // These four tell the reader whether a figure of the driver belongs to the same moment as ours.
    _Atomic uint32_t calls_under_way;   // that may change the driver's figure
    _Atomic uint32_t endings_under_way; // that may end a context
    _Atomic uint64_t resizes;           // counts the changes in the total of any GPU's parts
    _Atomic uint64_t events;            // counts all changes
    // An entry is complete before it is counted. After that, only sites and failures change.
    _Atomic uint32_t site_count, line_count, stack_count, module_count;
    _Atomic uint32_t failure_count; // from TRACE_MOST_FAILURES on, each new one replaces the last
    _Atomic uint32_t uncounted[TRACE_UNCOUNTED_COUNT];
    TraceGpu gpus[TRACE_MOST_GPUS]; // by CUDA's number for the device
    TraceFailure failures[TRACE_MOST_FAILURES];
} TraceHead;

static inline uint32_t trace_failures_kept(const TraceHead *head)
{
    uint32_t count = head->failure_count;
    return count < TRACE_MOST_FAILURES ? count : TRACE_MOST_FAILURES;
}

// Who the process is. It may have ended before `run` can look.
typedef struct {
    char name[16];
    char rank[16];     // of a distributed job, or empty
    char command[480]; // as in /proc: each word ends with a NUL
} TraceIdentity;

typedef struct {
    TraceHead head;
    TraceIdentity identity;
    TraceSite sites[TRACE_MOST_SITES];
    TraceModule modules[TRACE_MOST_MODULES];
    TraceStack stacks[TRACE_MOST_STACKS];
    TraceLine lines[TRACE_MOST_LINES];
} TraceRecord;

// A process takes a record by writing its PID over a 0. When it has ended, `run` clears both.
typedef struct {
    _Atomic int32_t pids[TRACE_MOST_PROCESSES];
} TraceDirectory;

// Each record starts at a multiple of this, so that it can be mapped whatever the size of a page.
enum { TRACE_RECORD_SPACING = 3 << 20 };
_Static_assert(sizeof(TraceRecord) <= TRACE_RECORD_SPACING, "the records would overlap");

static inline int64_t trace_record_offset(unsigned slot)
{
    return (int64_t)(slot + 1) * TRACE_RECORD_SPACING;
}
