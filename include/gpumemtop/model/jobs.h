// Says which job each process belongs to: its Slurm job or its pod, or else the process that launched it.
#pragma once

#include "gpumemtop/model/rule_input.h"

// Holders must be assigned.
void jobs_assign(Snapshot *draft, const RuleInput *input);
