// Keeps the contexts and the pools, and asks the driver for their sizes.
#include "gpumemtop/trace/reserves.h"

#include "gpumemtop/trace/driver.h"

// Further ones are left out, and then count as a part of the context.
enum { MOST_HOLDERS = 128 };

// A context, with its thread stacks, or a pool.
typedef struct {
    void *handle;
    unsigned gpu;
    bool is_pool;
    uint64_t bytes;
    uint64_t resident_threads; // for a context: each has a stack
} Holder;

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER; // never held in a call to the driver
static Holder holders[MOST_HOLDERS];
static size_t holder_count;
static uint64_t graph_bytes[TRACE_MOST_GPUS];
// Held while the pools are asked about, so that none is destroyed meanwhile.
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;

// The functions from here to add_holder need the table's lock.
static Holder *find(const void *handle)
{
    for (size_t i = 0; i < holder_count; i++)
        if (holders[i].handle == handle)
            return &holders[i];
    return NULL;
}

static void publish(Ledger *ledger, unsigned gpu)
{
    Reserves reserves = {.graphs = graph_bytes[gpu]};
    for (const Holder *holder = holders; holder < holders + holder_count; holder++) {
        if (holder->gpu != gpu)
            continue;
        if (holder->is_pool) {
            reserves.pools += holder->bytes;
        } else {
            reserves.stacks += holder->bytes;
            reserves.context_count++;
        }
    }
    ledger_set_reserves(ledger, gpu, reserves);
}

static void drop(Holder *holder)
{
    *holder = holders[--holder_count];
}

// Returns false if it is known already, or there is no room.
static bool add_holder(Holder holder)
{
    pthread_mutex_lock(&table_lock);
    bool is_added = !find(holder.handle) && holder_count < MOST_HOLDERS;
    if (is_added)
        holders[holder_count++] = holder;
    pthread_mutex_unlock(&table_lock);
    return is_added;
}

static void set_pool_bytes(Ledger *ledger, CudaPool pool, uint64_t bytes)
{
    pthread_mutex_lock(&table_lock);
    Holder *holder = find(pool);
    if (holder && holder->bytes != bytes) {
        holder->bytes = bytes;
        publish(ledger, holder->gpu);
    }
    pthread_mutex_unlock(&table_lock);
}

static void refresh_pools(Ledger *ledger)
{
    // The thread that has the lock is doing the same, and may be waiting in the driver.
    if (pthread_mutex_trylock(&pool_lock) != 0)
        return;
    CudaPool pools[MOST_HOLDERS];
    size_t count = 0;
    pthread_mutex_lock(&table_lock);
    for (size_t i = 0; i < holder_count; i++)
        if (holders[i].is_pool)
            pools[count++] = holders[i].handle;
    pthread_mutex_unlock(&table_lock);

    for (size_t i = 0; i < count; i++) {
        uint64_t bytes = 0;
        if (driver.pool_attribute(pools[i], CUDA_POOL_RESERVED_BYTES, &bytes) == CUDA_OK)
            set_pool_bytes(ledger, pools[i], bytes);
    }
    pthread_mutex_unlock(&pool_lock);
}

static void refresh_context(Ledger *ledger, CudaContext context)
{
    size_t stack_bytes = 0;
    int device = 0;
    if (driver.context_limit(&stack_bytes, CUDA_LIMIT_STACK_SIZE) != CUDA_OK ||
        driver.context_device(&device) != CUDA_OK)
        return;
    uint64_t graphs = 0; // on a GPU without such graphs, the call fails
    driver.graphs_attribute(device, CUDA_GRAPHS_RESERVED_BYTES, &graphs);

    pthread_mutex_lock(&table_lock);
    Holder *holder = find(context);
    uint64_t bytes = holder ? stack_bytes * holder->resident_threads : 0;
    if (holder && (holder->bytes != bytes || graph_bytes[holder->gpu] != graphs)) {
        holder->bytes = bytes;
        graph_bytes[holder->gpu] = graphs;
        publish(ledger, holder->gpu);
    }
    pthread_mutex_unlock(&table_lock);
}

void reserves_refresh(Ledger *ledger, CudaContext context)
{
    refresh_pools(ledger);
    if (context)
        refresh_context(ledger, context);
}

void reserves_add_context(Ledger *ledger, CudaContext context, unsigned gpu)
{
    int processors = 0;
    int threads = 0;
    driver.device_attribute(&processors, CUDA_DEVICE_PROCESSORS, (int)gpu);
    driver.device_attribute(&threads, CUDA_DEVICE_THREADS_PER_PROCESSOR, (int)gpu);
    add_holder((Holder){
        .handle = context, .gpu = gpu, .resident_threads = (uint64_t)processors * (uint64_t)threads});
    // A primary context is not current yet.
    if (driver.push_context(context) != CUDA_OK)
        return;
    refresh_context(ledger, context);
    driver.pop_context(&context);
}

void reserves_end_context(Ledger *ledger, CudaContext context)
{
    pthread_mutex_lock(&table_lock);
    Holder *ended = find(context);
    if (ended) {
        unsigned gpu = ended->gpu;
        drop(ended);
        // Its pools may have gone with it. One that has not is found again at its next allocation.
        for (size_t i = holder_count; i-- > 0;)
            if (holders[i].is_pool && holders[i].gpu == gpu)
                drop(&holders[i]);
        graph_bytes[gpu] = 0;
        publish(ledger, gpu);
    }
    pthread_mutex_unlock(&table_lock);
}

void reserves_add_pool(Ledger *ledger, CudaPool pool, unsigned gpu)
{
    // The pools that were known have been asked about in this very call.
    if (add_holder((Holder){.handle = pool, .gpu = gpu, .is_pool = true}))
        refresh_pools(ledger);
}

void reserves_remove_pool(Ledger *ledger, CudaPool pool)
{
    pthread_mutex_lock(&pool_lock);
    pthread_mutex_lock(&table_lock);
    Holder *holder = find(pool);
    if (holder) {
        unsigned gpu = holder->gpu;
        drop(holder);
        publish(ledger, gpu);
    }
    pthread_mutex_unlock(&table_lock);
    pthread_mutex_unlock(&pool_lock);
}
