// The processes that hold a record now, kept up to date from the file and from the driver's answers. Nothing
// here waits for the job or for a disk.
#pragma once

#include "gpumemtop/host/trace_file.h"
#include "gpumemtop/model/traced_process.h"

// Open `file`, and leave the rest zeroed.
typedef struct {
    TraceFile file;
    TracedProcess *processes[TRACE_MOST_PROCESSES]; // NULL for a free slot
    GpuReport last_answer;                          // only its devices and usages
    PidArray listed;                                // the command's PIDs in the last answer
    PidArray without_record;                        // all that the driver has listed without one
} TraceSlots;

void trace_slots_note_question(TraceSlots *slots);
// `command` holds those of the answer's PIDs that are the command's.
void trace_slots_take_answer(TraceSlots *slots, const GpuReport *answer, PidList command);
// Between answers. It also finds out which processes have ended.
void trace_slots_refresh(TraceSlots *slots);
void trace_slots_release(TraceSlots *slots, unsigned slot);
void trace_slots_free(TraceSlots *slots);
