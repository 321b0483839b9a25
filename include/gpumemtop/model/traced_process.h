// One process with a record, and what the driver's answers have added to it.
#pragma once

#include "gpumemtop/model/gpu_report.h"
#include "gpumemtop/model/named_sites.h"
#include "gpumemtop/model/run_trace.h"

enum { MOST_NEIGHBORS = 8, SHORT_NAME_BYTES = 16 };

typedef struct {
    int32_t pid;
    Figure bytes;
    bool is_of_command;
    int64_t uid;
    const char *user;            // clean; NULL until it has been looked up
    char name[SHORT_NAME_BYTES]; // not cleaned
} SeenNeighbor;

// How the GPU was when we noticed a failure.
typedef struct {
    int64_t time_ms; // the failure's
    bool is_listed;  // the driver gave the GPU's processes
    Figure total, free, context;
    struct {
        SeenNeighbor items[MOST_NEIGHBORS];
        size_t count;
    } neighbors; // the largest first
} GpuAtFailure;

typedef struct {
    int32_t pid;
    uint64_t start_ticks;
    bool has_ended;
    bool is_replaced; // it has called exec, and the new program has a record of its own
    bool is_listed, was_listed;
    double answered_at; // the monotonic time of the last answer
    TraceCopy copy;
    TraceActivity when_asked;
    int32_t gpu_indices[TRACE_MOST_GPUS];
    GpuWatch watches[TRACE_MOST_GPUS];
    GpuAtFailure failures[TRACE_MOST_FAILURES];
} TracedProcess;

TracedProcess *traced_process_new(int32_t pid);
TracedProcess *traced_process_clone(const TracedProcess *process);
void traced_process_free(TracedProcess *process);

typedef struct {
    const GpuReport *report;
    TraceActivity afterwards; // read after both the answer and the copy
    bool is_exiting;
    double now;
} TimelyAnswer;

// Call one of these two after each refresh of the copy.
void traced_process_take_answer(TracedProcess *process, const TimelyAnswer *answer);
void traced_process_take_copy(TracedProcess *process);
// Notes who is on the GPU of each new failure. Calls `identify` to fill in a neighbor's name and uid.
void traced_process_note_failures(TracedProcess *process, const GpuReport *report, PidList command,
                                  void (*identify)(SeenNeighbor *neighbor));

// Appends, for each of its GPUs: its peak if that is wanted, and then its exit or its present.
void traced_process_add_splits(const TracedProcess *process, const NamedSites *sites, bool with_peaks,
                               double now, Arena *arena, GpuSplits *splits);
// Returns false if nothing is wrong with its trace.
bool traced_process_find_problem(const TracedProcess *process, Untraced *untraced);
