// Passes the signals that `run` receives on to its command, unless the command has received them too.
#pragma once

#include "gpumemtop/base/helper.h"

#include <signal.h>

// The signals that `run` blocks and waits for.
sigset_t signal_relay_set(void);
// Deals with one of them. See signal_witness.h for the witness.
void signal_relay(const Helper *witness, pid_t command, const siginfo_t *signal);
