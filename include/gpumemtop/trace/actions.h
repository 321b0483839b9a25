// What each kind of watched call does to the ledger.
#pragma once

#include "gpumemtop/gpu/nvidia/cupti_abi.h"
#include "gpumemtop/trace/ledger.h"

// gpu/nvidia/cupti_abi.h gives each call its action.
typedef enum {
    ACTION_NONE,
    ACTION_ALLOCATE,
    ACTION_ALLOCATE_PITCH,
    ACTION_ALLOCATE_MANAGED,
    ACTION_ALLOCATE_PINNED,
    ACTION_ALLOCATE_POOLED,
    ACTION_PIN,
    ACTION_FREE,
    ACTION_CREATE,
    ACTION_MAP,
    ACTION_UNMAP,
    ACTION_RETAIN,
    ACTION_RELEASE,
    ACTION_DESTROY_POOL,
    ACTION_CREATE_ARRAY,
    ACTION_IMPORT,
    ACTION_PRIMARY_CONTEXT,
    ACTION_CONTEXT_2,
    ACTION_CONTEXT_3,
    ACTION_CONTEXT_4,
    ACTION_END_CONTEXT,
    ACTION_RESIZE,  // changes what the driver has set aside
    ACTION_REFRESH, // may do so as it returns
} Action;

void action_before_call(Ledger *ledger, Action action, const CuptiCall *call);
void action_after_call(Ledger *ledger, Action action, const CuptiCall *call);
