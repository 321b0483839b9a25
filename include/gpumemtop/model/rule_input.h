// All that a rule may look at, besides the draft that it fills in.
#pragma once

#include "gpumemtop/model/readings.h"
#include "gpumemtop/model/share_table.h"

typedef struct {
    const Readings *readings;
    const ShareTable *shares;
    const Snapshot *previous; // NULL for the first sample
} RuleInput;

static inline bool rule_input_has_our_pids(const RuleInput *input)
{
    return driver_gives_our_pids(&input->shares->driver, &input->readings->host);
}
