// Names the processes that use a GPU though the driver does not list them: workers, attached ones, and the
// holders of dead processes' memory.
#pragma once

#include "gpumemtop/model/snapshot.h"

// Sets kind, GPUs and holds_for from each process's evidence. The ledger must be closed.
// `previous` may be NULL; it is what remembers ancestry after a parent has died.
void holders_assign(Snapshot *snapshot, const Snapshot *previous);
