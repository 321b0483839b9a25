// The first rule: joins the driver's answer with what /proc showed, and decides whom each of the driver's
// PIDs really names.
#pragma once

#include "gpumemtop/model/rule_input.h"

// A new draft with the host, the GPUs, and a row for each process that was read or is listed. A row that has
// shares in the table has its kind and GPU memory; the other rows are left to the rule for holders.
Snapshot *join_readings(const RuleInput *input);
