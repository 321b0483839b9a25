// The callback that CUPTI makes before and after each watched call, on the job's own thread.
#include "gpumemtop/trace/calls.h"

#include "gpumemtop/trace/actions.h"
#include "gpumemtop/trace/driver.h"
#include "gpumemtop/trace/reserves.h"

#include <errno.h>

#define ACTION_OF_CALL(symbol, id, action) [id] = ACTION_##action,
static const uint8_t ACTIONS[] = {CUPTI_WATCHED_CALLS(ACTION_OF_CALL)};

static atomic_bool is_stopped;
// The context that the thread's present call is ending. With _Thread_local, we would link the loader too.
static pthread_key_t ending_context;

// The counter of calls of this kind that are under way. A wait for the GPU has none: it changes the driver's
// figure only as it returns.
static _Atomic uint32_t *counter_of(TraceHead *head, Action action)
{
    if (action == ACTION_REFRESH)
        return NULL;
    return action == ACTION_END_CONTEXT ? &head->endings_under_way : &head->calls_under_way;
}

static void end_context(Ledger *ledger)
{
    CudaContext context = pthread_getspecific(ending_context);
    if (!context)
        return;
    ledger_end_context(ledger, context);
    reserves_end_context(ledger, context);
    pthread_setspecific(ending_context, NULL);
}

static void after_call(Ledger *ledger, Action action, const CuptiCall *call)
{
    if (action == ACTION_END_CONTEXT) {
        end_context(ledger);
        return;
    }
    // Without this, a question of ours could break the capture of a graph, even on another thread.
    unsigned capture_mode = CUDA_CAPTURE_RELAXED;
    bool is_exchanged = driver.exchange_capture_mode(&capture_mode) == CUDA_OK;
    reserves_refresh(ledger, call->context);
    action_after_call(ledger, action, call);
    if (is_exchanged)
        driver.exchange_capture_mode(&capture_mode);
}

static void take_call(Ledger *ledger, Action action, const CuptiCall *call)
{
    _Atomic uint32_t *under_way = counter_of(&ledger->record->head, action);
    if (call->site == CUPTI_ON_ENTRY) {
        if (under_way)
            ++*under_way;
        action_before_call(ledger, action, call);
    } else {
        after_call(ledger, action, call);
        if (under_way)
            --*under_way;
    }
}

static void take_callback(void *ledger, unsigned domain, uint32_t id, const void *data)
{
    if (is_stopped)
        return;
    int saved_errno = errno;
    // The driver holds its locks in this callback, and the memory is not free yet. So the rest comes later.
    if (domain == CUPTI_DOMAIN_RESOURCE && id == CUPTI_CONTEXT_ENDING)
        pthread_setspecific(ending_context, ((const CuptiResource *)data)->context);
    if (domain == CUPTI_DOMAIN_DRIVER && id < sizeof ACTIONS && ACTIONS[id] != ACTION_NONE)
        take_call(ledger, ACTIONS[id], data);
    errno = saved_errno;
}

unsigned calls_subscribe(void *library, Ledger *ledger)
{
    struct {
        CUPTI_CALLS(SYMBOL_MEMBER)
    } cupti;
#define FIND(member, symbol, parameters) symbol_find(library, #symbol, &cupti.member);
    CUPTI_CALLS(FIND)

    if (pthread_key_create(&ending_context, NULL) != 0)
        return CUPTI_NO_RESOURCES;
    CuptiSubscriber subscriber = NULL;
    unsigned status = cupti.subscribe(&subscriber, take_callback, ledger);
    if (status != CUPTI_OK)
        return status;
    status = cupti.enable(true, subscriber, CUPTI_DOMAIN_RESOURCE, CUPTI_CONTEXT_ENDING);
    if (status != CUPTI_OK) {
        cupti.unsubscribe(subscriber);
        return status;
    }
    // An older CUPTI refuses the newer calls, which a program of its time does not make.
    for (uint32_t id = 0; id < sizeof ACTIONS; id++)
        if (ACTIONS[id] != ACTION_NONE)
            cupti.enable(true, subscriber, CUPTI_DOMAIN_DRIVER, id);
    return CUPTI_OK;
}

void calls_stop(void)
{
    is_stopped = true;
}
