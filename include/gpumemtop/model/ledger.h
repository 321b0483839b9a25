// Closes each GPU's sum: total = free + reserved + processes + unattributed.
#pragma once

#include "gpumemtop/model/snapshot.h"

// Sets what is unattributed and orphaned, from the listed processes.
void ledger_close(Snapshot *snapshot);
// More is unattributed than the driver's own bookkeeping explains.
bool ledger_has_excess(const Snapshot *snapshot, const Gpu *gpu);
// Sets the cause and the suspects of an excess. Holders must have been named.
void ledger_find_suspects(Snapshot *snapshot);
