// What one traced process's memory on one GPU is made of, at one moment. Its text is clean.
#pragma once

#include "gpumemtop/base/figure.h"
#include "gpumemtop/model/call_site.h"
#include "gpumemtop/trace/record.h"

typedef enum { MOMENT_NOW, MOMENT_PEAK, MOMENT_EXIT } Moment;
extern const NameList MOMENTS;

typedef enum {
    SPLIT_ALLOCATIONS,
    SPLIT_PADDING,
    SPLIT_POOL_IDLE,
    SPLIT_STACKS,
    SPLIT_CONTEXT,
    SPLIT_PART_COUNT
} SplitPart;
extern const NameList SPLIT_PARTS;

typedef struct {
    CallSite site;
    uint64_t bytes, blocks;
    double growth; // in bytes a second; 0 unless it is growing, or was when the process ended
} SiteShare;

typedef struct {
    const char *name, *library;
    uint64_t bytes, blocks;
} OwnerShare;

// Blocks of one kind, by owner and by site. Both lists start with the largest, and add up to the total.
typedef struct {
    uint64_t bytes, blocks;
    SPAN(OwnerShare) owners;
    SPAN(SiteShare) sites;
} Holdings;

typedef enum {
    HOLDINGS_DEVICE, // the part `allocations`; the others are outside the driver's figure
    HOLDINGS_MANAGED,
    HOLDINGS_PINNED,
    HOLDINGS_RESET, // freed only by the end of their context; known at the exit
    HOLDINGS_COUNT
} HoldingsKind;

// Another process on the GPU.
typedef struct {
    int32_t pid;
    const char *user, *name;
    Figure bytes;
    bool is_of_command;
} Neighbor;

// For a TraceOutcome.
extern const NameList FAILURE_OUTCOMES;

// A call that ran out of memory.
typedef struct {
    int64_t time_ms;
    const char *call;
    bool is_of_host; // it asked for pinned memory
    Figure requested, free, held, gpu_total;
    uint64_t attempts;
    TraceOutcome outcome;
    CallSite site;
    bool neighbors_known;
    SPAN(Neighbor) neighbors; // the largest first
} Failure;

typedef struct {
    int32_t pid;
    const char *name, *command, *rank; // each may be NULL
    int32_t gpu_index;                 // NO_ID if the driver did not say
    Moment moment;
    Figure parts[SPLIT_PART_COUNT]; // only the context can be unknown
    bool is_estimate;               // the driver was not read at this moment, so the context is of another
    Holdings holdings[HOLDINGS_COUNT];
    uint64_t array_count, import_count; // of the whole process; their memory can't be measured
    SPAN(Failure) failures;
    uint64_t failure_count; // of the whole process, with those that were not kept
} GpuSplit;

typedef SPAN(GpuSplit) GpuSplits;

// Adds to `sites`. Call holdings_finish after the last.
void holdings_add(Arena *arena, Holdings *holdings, SiteShare share);
void holdings_finish(Arena *arena, Holdings *holdings);

// The driver's figure: the sum of the parts.
Figure split_total(const GpuSplit *split);
// The sum of the parts that are known.
uint64_t split_known_bytes(const GpuSplit *split);
// Device and managed memory that is allocated.
uint64_t split_unfreed_bytes(const GpuSplit *split);
// The last failure with this outcome, or NULL.
const Failure *split_last_failure(const GpuSplit *split, TraceOutcome outcome);
// Whether it has had a failure that no later attempt made good.
bool split_ran_out_of_memory(const GpuSplit *split);
// What the user's own code has allocated and not freed. Frameworks keep their memory to the end by design.
uint64_t split_own_bytes(const GpuSplit *split);
// NULL if no site is growing.
const SiteShare *split_fastest_site(const GpuSplit *split, HoldingsKind *kind);
