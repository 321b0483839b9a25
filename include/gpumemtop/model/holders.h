// Names the processes that use a GPU though the driver does not list them: workers, attached ones, and the
// holders of dead processes' memory.
#pragma once

#include "gpumemtop/model/snapshot.h"

// Sets kind, GPUs and holds_for from each process's evidence. The ledger must be closed.
// `previous` remembers ancestry after a parent has died, and `last_with_lists` who was on a GPU whose list
// can't be read now. Either may be NULL.
void holders_assign(Snapshot *snapshot, const Snapshot *previous, const Snapshot *last_with_lists);
