// Follows each block from its allocation to its end.
#include "gpumemtop/trace/ledger.h"

#include <stdlib.h>

static const uint64_t PAGE_BYTES = 2 << 20;

typedef struct {
    Range range;
    uint64_t handle;
} Mapping;

void ledger_init(Ledger *ledger, TraceRecord *record)
{
    *ledger = (Ledger){
        .record = record, .index.record = record, .tallies.head = &record->head, .failures.record = record};
    pthread_mutex_init(&ledger->lock, NULL);
}

// Adds a zeroed block or mapping to a set. If there is no room, it marks the record and returns NULL.
static void *new_entry(Ledger *ledger, RangeSet *set, Range range, size_t size)
{
    Range *entry = ledger->entry_count < LEDGER_MOST_BLOCKS ? calloc(1, size) : NULL;
    if (entry)
        *entry = range;
    if (entry && ranges_add(set, entry)) {
        ledger->entry_count++;
        return entry;
    }
    free(entry);
    ledger->record->head.state = TRACE_OVERFLOWED;
    return NULL;
}

static void free_entry(Ledger *ledger, void *entry)
{
    ledger->entry_count--;
    free(entry);
}

static RangeSet *set_of(Ledger *ledger, BlockKind kind)
{
    return kind == BLOCK_CREATED ? &ledger->handles : &ledger->addresses;
}

static Block *block_at(const RangeSet *set, uint64_t address)
{
    Range *range = ranges_find(set, (Range){address, address + 1});
    return range && range->start == address ? (Block *)range : NULL;
}

static uint64_t own_page_bytes(const Ledger *ledger, BlockKind kind, Range range)
{
    return kind == BLOCK_PAGED ? ranges_unshared_page_bytes(&ledger->addresses, range, PAGE_BYTES) : 0;
}

static void remove_block(Ledger *ledger, Block *block)
{
    ranges_remove(set_of(ledger, block->kind), &block->range);
    LIST_REMOVE(block, in_blocks);
    tallies_remove(&ledger->tallies, block, own_page_bytes(ledger, block->kind, block->range));
    // A block of the peak waits on for its line, but never takes the room of live ones.
    bool has_room = ledger->entry_count < LEDGER_MOST_BLOCKS / 2;
    if (block->thread && has_room && tallies_peak_has(&ledger->tallies, block))
        return;
    if (block->thread)
        LIST_REMOVE(block, in_waiting);
    free_entry(ledger, block);
}

// Its line of Python comes later.
static TraceSite *find_site(Ledger *ledger, uint16_t stack, unsigned gpu, TraceMemory memory)
{
    TraceSite key = {.stack = stack, .line = TRACE_NONE, .gpu = (uint8_t)gpu, .memory = (uint8_t)memory};
    TraceSite *site = sites_site(&ledger->index, key);
    if (!site)
        ledger->record->head.state = TRACE_OVERFLOWED;
    return site;
}

static TraceSite *site_of_request(Ledger *ledger, const Request *request)
{
    return find_site(ledger, sites_stack(&ledger->index, &request->stack), request->gpu, request->memory);
}

static void add_block(Ledger *ledger, const Request *request, BlockKind kind, Range range, uint64_t bytes)
{
    // The driver has handed this address out again, so whatever we have there is gone.
    RangeSet *set = set_of(ledger, kind);
    for (Range *old = ranges_find(set, range); old; old = ranges_find(set, range))
        remove_block(ledger, (Block *)old);

    uint64_t page_bytes = own_page_bytes(ledger, kind, range);
    TraceSite *site = site_of_request(ledger, request);
    Block *block = site ? new_entry(ledger, set, range, sizeof *block) : NULL;
    if (!block)
        return;
    *block = (Block){.range = range,
                     .bytes = bytes,
                     .kind = kind,
                     .references = 1,
                     .site = site,
                     .context = request->context,
                     .thread = request->thread};
    LIST_INSERT_HEAD(&ledger->blocks, block, in_blocks);
    if (block->thread)
        LIST_INSERT_HEAD(&ledger->waiting, block, in_waiting);
    failures_note_success(&ledger->failures, site, bytes, request->time_ms);
    tallies_add(&ledger->tallies, block, page_bytes);
}

void ledger_add(Ledger *ledger, const Request *request, BlockKind kind, uint64_t address, uint64_t bytes)
{
    if (bytes == 0)
        return;
    Range range = {address, address + (kind == BLOCK_CREATED ? 1 : bytes)};
    pthread_mutex_lock(&ledger->lock);
    add_block(ledger, request, kind, range, bytes);
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_free(Ledger *ledger, uint64_t address)
{
    pthread_mutex_lock(&ledger->lock);
    Block *block = block_at(&ledger->addresses, address);
    if (block)
        remove_block(ledger, block);
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_retain(Ledger *ledger, uint64_t handle)
{
    pthread_mutex_lock(&ledger->lock);
    Block *block = block_at(&ledger->handles, handle);
    if (block)
        block->references++;
    pthread_mutex_unlock(&ledger->lock);
}

static void release(Ledger *ledger, uint64_t handle)
{
    Block *block = block_at(&ledger->handles, handle);
    if (block && --block->references == 0)
        remove_block(ledger, block);
}

void ledger_release(Ledger *ledger, uint64_t handle)
{
    pthread_mutex_lock(&ledger->lock);
    release(ledger, handle);
    pthread_mutex_unlock(&ledger->lock);
}

static void unmap(Ledger *ledger, Range range)
{
    RangeSet *set = &ledger->mappings;
    for (Range *found = ranges_find(set, range); found; found = ranges_find(set, range)) {
        ranges_remove(set, found);
        release(ledger, ((Mapping *)found)->handle);
        free_entry(ledger, found);
    }
}

void ledger_map(Ledger *ledger, uint64_t handle, uint64_t address, uint64_t bytes)
{
    Range range = {address, address + bytes};
    pthread_mutex_lock(&ledger->lock);
    unmap(ledger, range);
    Block *block = block_at(&ledger->handles, handle);
    Mapping *mapping = block ? new_entry(ledger, &ledger->mappings, range, sizeof *mapping) : NULL;
    if (mapping) {
        mapping->handle = handle;
        block->references++;
    }
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_unmap(Ledger *ledger, uint64_t address, uint64_t bytes)
{
    pthread_mutex_lock(&ledger->lock);
    unmap(ledger, (Range){address, address + bytes});
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_end_context(Ledger *ledger, const void *context)
{
    pthread_mutex_lock(&ledger->lock);
    Block *next = NULL;
    for (Block *block = LIST_FIRST(&ledger->blocks); block; block = next) {
        next = LIST_NEXT(block, in_blocks);
        if (block->context != context)
            continue;
        block->site->reset.bytes += block->bytes;
        block->site->reset.blocks++;
        remove_block(ledger, block);
    }
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_set_reserves(Ledger *ledger, unsigned gpu, Reserves reserves)
{
    pthread_mutex_lock(&ledger->lock);
    bool has_graphs = reserves.graphs > 0 || ledger->tallies.gpus[gpu].reserves.graphs > 0;
    TraceSite *graphs_site = has_graphs ? find_site(ledger, TRACE_NONE, gpu, TRACE_GRAPHS) : NULL;
    tallies_set_reserves(&ledger->tallies, gpu, reserves, graphs_site);
    pthread_mutex_unlock(&ledger->lock);
}

void ledger_add_failure(Ledger *ledger, const Request *request, TraceFailure failure)
{
    pthread_mutex_lock(&ledger->lock);
    const TraceSite *site = site_of_request(ledger, request);
    if (site) {
        failure.site = (uint32_t)(site - ledger->record->sites);
        failure.time_ms = request->time_ms;
        failure.held_bytes = trace_parts_total(&ledger->record->head.gpus[site->gpu].now);
        failures_add(&ledger->failures, &failure, request->thread);
    }
    pthread_mutex_unlock(&ledger->lock);
}

uint64_t ledger_waiting_thread(Ledger *ledger, bool *has_failed)
{
    pthread_mutex_lock(&ledger->lock);
    uint64_t thread = 0;
    for (size_t i = 0; !thread && i < TRACE_MOST_FAILURES; i++)
        thread = ledger->failures.waiting_threads[i];
    *has_failed = thread != 0;
    if (!thread && !LIST_EMPTY(&ledger->waiting))
        thread = LIST_FIRST(&ledger->waiting)->thread;
    pthread_mutex_unlock(&ledger->lock);
    return thread;
}

static TraceSite *site_with_line(Ledger *ledger, TraceSite *site, uint16_t line)
{
    TraceSite key = *site;
    key.line = line;
    TraceSite *found = sites_site(&ledger->index, key);
    // With a full table, the stack alone says more than the site without a name.
    return found && found->line == line ? found : site;
}

void ledger_give_line(Ledger *ledger, uint64_t thread, const TraceLine *line)
{
    pthread_mutex_lock(&ledger->lock);
    uint16_t line_index = line ? sites_line(&ledger->index, line) : TRACE_NONE;
    for (size_t i = 0; i < TRACE_MOST_FAILURES; i++) {
        if (ledger->failures.waiting_threads[i] != thread)
            continue;
        TraceSite *sites = ledger->record->sites;
        TraceFailure *failure = &ledger->record->head.failures[i];
        failure->site = (uint32_t)(site_with_line(ledger, &sites[failure->site], line_index) - sites);
        ledger->failures.waiting_threads[i] = 0;
        ledger->record->head.events++;
    }
    Block *next = NULL;
    for (Block *block = LIST_FIRST(&ledger->waiting); block; block = next) {
        next = LIST_NEXT(block, in_waiting);
        if (block->thread != thread)
            continue;
        LIST_REMOVE(block, in_waiting);
        block->thread = 0;
        tallies_move(&ledger->tallies, block, site_with_line(ledger, block->site, line_index));
        if (block->died)
            free_entry(ledger, block);
    }
    pthread_mutex_unlock(&ledger->lock);
}
