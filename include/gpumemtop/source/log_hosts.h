// Finds the way among the lines of a log in which the samples of several hosts take turns.
#pragma once

#include "gpumemtop/log/log_file.h"

// The line that is `count` samples of the host after its latest one at `line`, or before that if `count` is
// negative. If the host has no more samples nearby, it is as far as we have looked.
size_t log_hosts_step(LogFile *log, size_t line, const HostLabel *host, int64_t count);
// The earliest line that holds some host's current sample at `line`. No host has a longer delay than this.
size_t log_hosts_round_start(LogFile *log, size_t line, double longest_delay_seconds);
