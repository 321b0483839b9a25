// Measures the peaks of the command that `run` starts, on a thread of its own.
#pragma once

#include "gpumemtop/model/run_peaks.h"
#include "gpumemtop/sample/trace_meter.h"

typedef struct RunMeter RunMeter;

// Call it before the command is forked. `trace`, unless it is NULL, gets every answer of the driver.
RunMeter *run_meter_new(double poll_seconds, double start_seconds, TraceMeter *trace);
void run_meter_start(RunMeter *meter, int32_t command_pid);
// The peaks so far.
RunPeaks run_meter_peaks(RunMeter *meter);
// Takes the last readings, and returns the final peaks. The meter can't be used afterwards.
RunPeaks run_meter_finish(RunMeter *meter);
