// Follows what the driver sets aside without a call that allocates it: thread stacks, pools, and the memory
// of graphs. A launch can raise these and a synchronisation can lower them, so they have to be asked for.
#pragma once

#include "gpumemtop/gpu/nvidia/cuda_abi.h"
#include "gpumemtop/trace/ledger.h"

// Does nothing if the context is known already.
void reserves_add_context(Ledger *ledger, CudaContext context, unsigned gpu);
void reserves_end_context(Ledger *ledger, CudaContext context);
void reserves_add_pool(Ledger *ledger, CudaPool pool, unsigned gpu);
// Call it before the driver destroys the pool.
void reserves_remove_pool(Ledger *ledger, CudaPool pool);
// Asks about the pools, and about `context`, which is the thread's current one or NULL.
void reserves_refresh(Ledger *ledger, CudaContext context);
