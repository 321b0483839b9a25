// The report of `run`.
#pragma once

#include "gpumemtop/app/options.h"
#include "gpumemtop/model/run_peaks.h"

typedef struct {
    RunPeaks peaks;
    bool finished;
    int wait_status;
    double seconds, poll_seconds;
} RunResult;

enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

// As a shell gives it.
int run_exit_status(int wait_status);
void run_report_write(const Options *options, const RunResult *result, Buffer *out);
