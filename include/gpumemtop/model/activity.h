// Decides whether each process is using the GPU memory that it holds. docs/activity.md has the evidence.
#pragma once

#include "gpumemtop/model/rule_input.h"

// No process counts as idle before it has been watched for this long.
static const double SHORTEST_IDLE_SECONDS = 10;

// Sets `gpu_percent` and `idle_seconds`. Stale figures must be marked.
void activity_assign(Snapshot *draft, const RuleInput *input);
