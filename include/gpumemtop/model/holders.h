// Finds the processes that use a GPU although the driver does not list them: workers, attached processes, and
// the holders of a dead process's memory.
#pragma once

#include "gpumemtop/model/rule_input.h"

// Sets the kind, the GPUs and `holds_for` of every row that has no kind yet. The ledger must be closed.
void holders_assign(Snapshot *draft, const RuleInput *input);
