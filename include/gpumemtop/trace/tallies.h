// The arithmetic of a record: each site's tally, and each GPU's parts and peak.
#pragma once

#include "gpumemtop/trace/ranges.h"
#include "gpumemtop/trace/record.h"

#include <sys/queue.h>

typedef enum {
    BLOCK_PAGED,   // the driver packs it into pages of 2 MiB
    BLOCK_POOLED,  // a part of what a pool has reserved
    BLOCK_CREATED, // known by a handle; it lives until it is both released and unmapped
    BLOCK_WHOLE,   // managed or pinned
} BlockKind;

typedef struct Block {
    Range range; // for a handle: just that number
    uint64_t bytes;
    BlockKind kind;
    unsigned references; // of a handle, and of its mappings
    TraceSite *site;
    const void *context;
    uint64_t thread;     // not 0 while it waits for its line of Python
    uint64_t born, died; // events; `died` is 0 while it lives
    LIST_ENTRY(Block) in_blocks, in_waiting;
} Block;

// What the driver has set aside on one GPU, in bytes.
typedef struct {
    uint64_t stacks, pools, graphs;
    uint32_t context_count;
} Reserves;

typedef struct {
    Reserves reserves;
    uint64_t bytes[TRACE_MEMORY_COUNT];
    uint64_t page_bytes, paged_bytes, pooled_bytes;
    uint64_t requested_at_peak; // of every kind of memory
} GpuTotals;

// Set `head`, and leave the rest zeroed.
typedef struct {
    TraceHead *head;
    GpuTotals gpus[TRACE_MOST_GPUS];
} Tallies;

// `page_bytes` are those of the pages that no other block touches.
void tallies_add(Tallies *tallies, Block *block, uint64_t page_bytes);
void tallies_remove(Tallies *tallies, Block *block, uint64_t page_bytes);
// Makes it as if the block, dead or alive, had been that site's all along.
void tallies_move(Tallies *tallies, Block *block, TraceSite *site);
bool tallies_peak_has(const Tallies *tallies, const Block *block);
// `graphs_site` stands for all the memory of graphs. It may be NULL while there has been none.
void tallies_set_reserves(Tallies *tallies, unsigned gpu, Reserves reserves, TraceSite *graphs_site);
