// The files that `replay` and `report` are given, and the period of --since and --until.
#pragma once

#include "gpumemtop/app/options.h"
#include "gpumemtop/log/log_set.h"

// Returns an exit status. Unless that is STATUS_OK, it has said why, and the set is empty.
int log_operands_open(const Options *options, LogSet *set);
