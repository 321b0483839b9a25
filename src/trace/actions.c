// Reads the parameters of the driver's calls.
#include "gpumemtop/trace/actions.h"

#include "gpumemtop/trace/driver.h"
#include "gpumemtop/trace/python.h"
#include "gpumemtop/trace/reserves.h"

#include <string.h>
#include <time.h>

enum { NO_DEVICE = -1 };

// What a call asks for.
typedef struct {
    int device;
    TraceMemory memory;
    BlockKind kind;
    uint64_t address, bytes;
} Wish;

static int current_device(void)
{
    int device = 0;
    return driver.context_device(&device) == CUDA_OK ? device : NO_DEVICE;
}

// Gives the record the GPU's UUID. Returns false if it has no room for that GPU.
static bool use_device(Ledger *ledger, int device)
{
    static atomic_bool is_known[TRACE_MOST_GPUS];
    if (device < 0 || device >= TRACE_MOST_GPUS)
        return false;
    CudaUuid uuid;
    if (!atomic_exchange(&is_known[device], true) && driver.uuid(&uuid, device) == CUDA_OK)
        memcpy(ledger->record->head.gpus[device].uuid, uuid.bytes, sizeof uuid.bytes);
    return true;
}

static Request request_of(const Wish *wish, const CuptiCall *call)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    bool outlives_context = wish->kind == BLOCK_POOLED || wish->kind == BLOCK_CREATED;
    Request request = {.time_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000,
                       .gpu = (unsigned)wish->device,
                       .memory = wish->memory,
                       .context = outlives_context ? NULL : call->context,
                       .thread = python_thread()};
    sites_capture_stack(&request.stack);
    return request;
}

static uint64_t free_bytes_for(const Wish *wish)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    bool can_ask = wish->memory == TRACE_DEVICE && wish->device == current_device();
    return can_ask && driver.memory(&free_bytes, &total_bytes) == CUDA_OK ? free_bytes : TRACE_UNKNOWN_BYTES;
}

// Other errors are common in healthy jobs, and are none of our business.
static void note_if_out_of_memory(Ledger *ledger, const CuptiCall *call, Wish wish)
{
    if (*call->result != CUDA_OUT_OF_MEMORY || !use_device(ledger, wish.device))
        return;
    TraceFailure failure = {.requested_bytes = wish.bytes, .free_bytes = free_bytes_for(&wish)};
    strncpy(failure.call, call->name, sizeof failure.call - 1);
    Request request = request_of(&wish, call);
    ledger_add_failure(ledger, &request, failure);
    python_ask_for_lines();
}

static Wish wish_of_unknown_size(int device)
{
    return (Wish){.device = device, .memory = TRACE_DEVICE, .bytes = TRACE_UNKNOWN_BYTES};
}

static void note_allocation(Ledger *ledger, const CuptiCall *call, Wish wish)
{
    note_if_out_of_memory(ledger, call, wish);
    if (*call->result != CUDA_OK || !use_device(ledger, wish.device))
        return;
    Request request = request_of(&wish, call);
    ledger_add(ledger, &request, wish.kind, wish.address, wish.bytes);
    python_ask_for_lines();
}

// After a failure, the pointer for the result may be a bad one.
static uint64_t result_at(const CuptiCall *call, const CudaAddress *result)
{
    return *call->result == CUDA_OK ? *result : 0;
}

static Wish plain_wish(const CuptiCall *call, TraceMemory memory)
{
    const CuptiAllocate *asked = call->parameters;
    BlockKind kind = memory == TRACE_DEVICE ? BLOCK_PAGED : BLOCK_WHOLE;
    return (Wish){current_device(), memory, kind, result_at(call, asked->address), asked->bytes};
}

static Wish pitch_wish(const CuptiCall *call)
{
    const CuptiAllocatePitch *asked = call->parameters;
    uint64_t row_bytes = *call->result == CUDA_OK ? *asked->pitch : asked->width;
    return (Wish){current_device(), TRACE_DEVICE, BLOCK_PAGED, result_at(call, asked->address),
                  row_bytes * asked->height};
}

static Wish pin_wish(const CuptiCall *call)
{
    const CuptiRange *asked = call->parameters;
    return (Wish){current_device(), TRACE_PINNED, BLOCK_WHOLE, asked->address, asked->bytes};
}

static Wish create_wish(const CuptiCall *call)
{
    const CuptiCreate *asked = call->parameters;
    Wish wish = {asked->properties->location_id, TRACE_DEVICE, BLOCK_CREATED, result_at(call, asked->handle),
                 asked->bytes};
    if (asked->properties->location_type != CUDA_LOCATION_DEVICE) {
        wish.device = current_device();
        wish.memory = TRACE_PINNED;
    }
    return wish;
}

static void note_pooled_allocation(Ledger *ledger, const CuptiCall *call)
{
    Wish wish = plain_wish(call, TRACE_DEVICE);
    wish.kind = BLOCK_POOLED;
    if (*call->result != CUDA_OK) {
        note_if_out_of_memory(ledger, call, wish);
        return;
    }
    CudaPool pool = NULL;
    int device = NO_DEVICE;
    unsigned memory_type = 0;
    unsigned attributes[] = {CUDA_POINTER_POOL, CUDA_POINTER_DEVICE, CUDA_POINTER_MEMORY_TYPE};
    void *answers[] = {&pool, &device, &memory_type};
    driver.pointer_attributes(sizeof attributes / sizeof *attributes, attributes, answers, wish.address);
    // While a graph is captured, the call only adds a node to it, and gives an address without a pool.
    if (!pool)
        return;
    if (memory_type == CUDA_MEMORY_TYPE_HOST) {
        wish.memory = TRACE_PINNED;
        wish.kind = BLOCK_WHOLE;
    } else if (use_device(ledger, device)) {
        wish.device = device;
        reserves_add_pool(ledger, pool, (unsigned)device);
    }
    note_allocation(ledger, call, wish);
}

static void note_context(Ledger *ledger, const CuptiCall *call, CudaContext *context, int device)
{
    note_if_out_of_memory(ledger, call, wish_of_unknown_size(device));
    if (*call->result == CUDA_OK && use_device(ledger, device))
        reserves_add_context(ledger, *context, (unsigned)device);
}

static void note_uncounted(Ledger *ledger, const CuptiCall *call, TraceUncounted what)
{
    note_if_out_of_memory(ledger, call, wish_of_unknown_size(current_device()));
    if (*call->result == CUDA_OK)
        ledger->record->head.uncounted[what]++;
}

// A block ends before the driver frees it, because from then on another thread may get its address.
void action_before_call(Ledger *ledger, Action action, const CuptiCall *call)
{
    const void *asked = call->parameters;
    switch (action) {
    case ACTION_FREE:
        ledger_free(ledger, ((const CuptiFree *)asked)->address);
        break;
    case ACTION_UNMAP:
        ledger_unmap(ledger, ((const CuptiRange *)asked)->address, ((const CuptiRange *)asked)->bytes);
        break;
    case ACTION_RELEASE:
        ledger_release(ledger, ((const CuptiRelease *)asked)->handle);
        break;
    case ACTION_DESTROY_POOL:
        reserves_remove_pool(ledger, ((const CuptiDestroyPool *)asked)->pool);
        break;
    default:
        break;
    }
}

static void note_handle_call(Ledger *ledger, Action action, const CuptiCall *call)
{
    if (*call->result != CUDA_OK)
        return;
    if (action == ACTION_RETAIN) {
        ledger_retain(ledger, *((const CuptiRetain *)call->parameters)->handle);
        return;
    }
    const CuptiMap *asked = call->parameters;
    ledger_map(ledger, asked->handle, asked->address, asked->bytes);
}

#define NOTE_CONTEXT(Parameters)                                                                             \
    note_context(ledger, call, ((const Parameters *)call->parameters)->context,                              \
                 ((const Parameters *)call->parameters)->device)

void action_after_call(Ledger *ledger, Action action, const CuptiCall *call)
{
    switch (action) {
    case ACTION_ALLOCATE:
        note_allocation(ledger, call, plain_wish(call, TRACE_DEVICE));
        break;
    case ACTION_ALLOCATE_PITCH:
        note_allocation(ledger, call, pitch_wish(call));
        break;
    case ACTION_ALLOCATE_MANAGED:
        note_allocation(ledger, call, plain_wish(call, TRACE_MANAGED));
        break;
    case ACTION_ALLOCATE_PINNED:
        note_allocation(ledger, call, plain_wish(call, TRACE_PINNED));
        break;
    case ACTION_ALLOCATE_POOLED:
        note_pooled_allocation(ledger, call);
        break;
    case ACTION_PIN:
        note_allocation(ledger, call, pin_wish(call));
        break;
    case ACTION_CREATE:
        if (*call->result == CUDA_OK || *call->result == CUDA_OUT_OF_MEMORY)
            note_allocation(ledger, call, create_wish(call));
        break;
    case ACTION_MAP:
    case ACTION_RETAIN:
        note_handle_call(ledger, action, call);
        break;
    case ACTION_CREATE_ARRAY:
        note_uncounted(ledger, call, TRACE_ARRAYS);
        break;
    case ACTION_IMPORT:
        note_uncounted(ledger, call, TRACE_IMPORTS);
        break;
    case ACTION_PRIMARY_CONTEXT:
        NOTE_CONTEXT(CuptiPrimaryContext);
        break;
    case ACTION_CONTEXT_2:
        NOTE_CONTEXT(CuptiContext2);
        break;
    case ACTION_CONTEXT_3:
        NOTE_CONTEXT(CuptiContext3);
        break;
    case ACTION_CONTEXT_4:
        NOTE_CONTEXT(CuptiContext4);
        break;
    case ACTION_RESIZE:
        note_if_out_of_memory(ledger, call, wish_of_unknown_size(current_device()));
        break;
    default:
        break;
    }
}
