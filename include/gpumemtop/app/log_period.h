// The part of a log that --since and --until choose.
#pragma once

#include "gpumemtop/app/options.h"
#include "gpumemtop/log/log_set.h"

// Sets the period of a sorted set. Returns an exit status. Unless that is STATUS_OK, it has said why.
int log_period_choose(const Options *options, LogSet *set);
