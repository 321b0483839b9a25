// Finds out whether a signal was sent to `run` alone, or to its command as well.
//
// The terminal signals a whole process group, and a scheduler signals every process of a job. `run` must not
// pass such a signal on, because a second SIGTERM can cut a checkpoint short. So it starts an idle helper
// process, the witness. If the witness has received a signal, then so has the command.
#pragma once

#include "gpumemtop/base/helper.h"

// The name leaves out "gpumemtop", so that `pkill gpumemtop` counts as a signal to us alone.
#define SIGNAL_WITNESS_ROLE "signal-witness"

void signal_witness_start(Helper *witness, char **command);
int signal_witness_main(void);
// Whether the witness has received this signal too. Each signal that it received is reported once.
bool signal_witness_saw(const Helper *witness, int signal_number);
