// A log, in a file or coming through a pipe, as a source of snapshots.
#pragma once

#include "gpumemtop/log/log_set.h"
#include "gpumemtop/source/source.h"

// Starts playing. It takes over the set, even if it fails. A delay of 0 keeps the recorded pace. Returns
// NULL, and appends the cause to `problem`, if the log can't be read or the thread can't be started.
Source *replay_source_open(LogSet *set, double delay_seconds, Buffer *problem);
