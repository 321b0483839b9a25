// The live blocks of the process, and their totals in its record. Any thread may call these functions. They
// hold one lock, and call neither the driver nor Python, so they can't deadlock with either.
#pragma once

#include "gpumemtop/trace/failures.h"
#include "gpumemtop/trace/sites.h"
#include "gpumemtop/trace/tallies.h"

#include <pthread.h>

// Each takes about 150 bytes of the job's heap.
enum { LEDGER_MOST_BLOCKS = 1000000 };

// Who asked for memory.
typedef struct {
    TraceStack stack;
    int64_t time_ms;
    unsigned gpu;
    TraceMemory memory;
    const void *context; // whose end frees the block; NULL if it outlives contexts
    uint64_t thread;     // whose line of Python ledger_give_line will bring; 0 if none will
} Request;

typedef struct {
    pthread_mutex_t lock;
    TraceRecord *record;
    SiteIndex index;
    Tallies tallies;
    Failures failures;
    RangeSet addresses, handles, mappings;
    LIST_HEAD(, Block) blocks, waiting; // the second has those that lack their line of Python
    size_t entry_count;                 // of blocks and mappings
} Ledger;

void ledger_init(Ledger *ledger, TraceRecord *record);

// `address` is the handle for BLOCK_CREATED.
void ledger_add(Ledger *ledger, const Request *request, BlockKind kind, uint64_t address, uint64_t bytes);
// These ignore an address or a handle that we did not see allocated.
void ledger_free(Ledger *ledger, uint64_t address);
void ledger_retain(Ledger *ledger, uint64_t handle);
void ledger_release(Ledger *ledger, uint64_t handle);
void ledger_map(Ledger *ledger, uint64_t handle, uint64_t address, uint64_t bytes);
void ledger_unmap(Ledger *ledger, uint64_t address, uint64_t bytes);
void ledger_end_context(Ledger *ledger, const void *context);
void ledger_set_reserves(Ledger *ledger, unsigned gpu, Reserves reserves);

// `failure` has the sizes and the call.
void ledger_add_failure(Ledger *ledger, const Request *request, TraceFailure failure);

// A thread whose line of Python is wanted, or 0. Says too whether it has run out of memory.
uint64_t ledger_waiting_thread(Ledger *ledger, bool *has_failed);
// Moves what waits for that thread to its line. `line` is NULL if there is none.
void ledger_give_line(Ledger *ledger, uint64_t thread, const TraceLine *line);
