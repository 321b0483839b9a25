// All that the report of `run` says about its command.
#pragma once

#include "gpumemtop/model/run_limits.h"

typedef struct {
    const char *command; // its command line, cleaned
    // As a shell gives it. NO_ID in an early report, which is written while the command is still running.
    int32_t exit_status;
    int32_t signal;       // the signal that ended it, or NO_ID
    bool failed_to_start; // its exit status says that it was not found or could not be run
    double seconds;
    double poll_seconds; // the chosen interval between readings of GPU memory
    RunPeaks peaks;
    const RunTrace *trace; // NULL without --trace
    RunLimit limits[RUN_LIMIT_COUNT];
} RunResult;
