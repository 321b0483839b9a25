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

// The latest earlier row of this very process, or NULL. It is older than the previous sample if the process
// died while its GPU was unread, and the driver now lists it again.
static inline const Process *rule_input_last_row(const RuleInput *input, const Process *process)
{
    const Process *row = snapshot_same_process(input->previous, process);
    if (row)
        return row;
    row = share_table_process(input->shares, process->pid);
    return row && process_is_same(row, process) ? row : NULL;
}
