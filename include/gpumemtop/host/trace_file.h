// The files through which `run --trace` reaches its job. They are in memory and have no name, so nothing is
// left behind, however `run` ends. The job opens them through /proc, which only its owner and root may.
#pragma once

#include "gpumemtop/model/trace_copy.h"

#include <stddef.h>

typedef struct {
    int library, records;
    char library_path[48], records_path[48];
} TraceFile;

// Returns 0 or an errno value.
int trace_file_open(TraceFile *file);
void trace_file_close(TraceFile *file);
// For the child that is about to become the command.
void trace_file_export(const TraceFile *file);
// The variable that names the library. The driver takes only one.
extern const char TRACE_LIBRARY_VARIABLE[];

// These copy, and never map, what the job can write. What they give is safe to use.
void trace_file_read_pids(const TraceFile *file, int32_t pids[TRACE_MOST_PROCESSES]);
TraceActivity trace_file_read_activity(const TraceFile *file, unsigned slot);
void trace_file_refresh(const TraceFile *file, unsigned slot, TraceCopy *copy);
// Its command is one string, with spaces between the words.
TraceIdentity trace_file_read_identity(const TraceFile *file, unsigned slot);
TraceModule trace_file_read_module(const TraceFile *file, unsigned slot, unsigned index);
TraceStack trace_file_read_stack(const TraceFile *file, unsigned slot, unsigned index);
TraceLine trace_file_read_line(const TraceFile *file, unsigned slot, unsigned index);

// Gives back the memory of a process that has ended, and lets another take its slot.
void trace_file_free_slot(const TraceFile *file, unsigned slot);
