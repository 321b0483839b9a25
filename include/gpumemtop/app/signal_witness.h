// Tells a signal sent to us alone, which `run` must pass on, from one that the command has had as well: from
// the terminal, to the process group, or from a scheduler to every process. A second SIGTERM can cut short a
// checkpoint.
#pragma once

#include "gpumemtop/base/helper.h"

// Without our name, so that `pkill gpumemtop` counts as a signal to us alone.
#define SIGNAL_WITNESS_ROLE "signal-witness"

void signal_witness_start(Helper *witness, char **command);
int signal_witness_main(void);
// Whether the witness has had this signal too.
bool signal_witness_saw(const Helper *witness, int signal_number);
