// The reads of memory maps for the explain screen. Each runs on a thread of its own, because it can block for
// ever. Only the owner of the source calls these functions.
#pragma once

#include "gpumemtop/host/procfs_blocking.h"
#include "gpumemtop/source/source.h"

// A cancelled read that is blocked keeps its thread, so their number is limited.
enum { MOST_EXPLAIN_READS = 4 };

typedef struct {
    Source *source;
    ProcessKey process;
    ReadProgress progress;
    atomic_bool running; // while it is, the results below belong to the read's thread
    Explanation *explanation;
    Origin *origin;
    LiveTrace *trace;
    Buffer error;
} ExplainRead;

// It must be a part of the source, which the threads keep alive. A zeroed one is ready to use.
typedef struct {
    ExplainRead slots[MOST_EXPLAIN_READS];
    ExplainRead *current;
    const char *why_not_started; // for when there is no current read
} ExplainReads;

// Cancels the current read first. When the new one is done, it wakes the screen through the source's mailbox.
void explain_reads_start(ExplainReads *reads, Source *source, const Process *process);
void explain_reads_cancel(ExplainReads *reads);
ExplainStatus explain_reads_status(ExplainReads *reads);
// No read may be running.
void explain_reads_free(ExplainReads *reads);
