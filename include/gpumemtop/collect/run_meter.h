// Measures the peaks of the processes that descend from this one, on a thread of its own.
#pragma once

#include "gpumemtop/collect/gpu_report.h"

static const double RUN_HOST_POLL_SECONDS = 0.1;
static const char RUN_UNEXPLAINED_PROBLEM[] = "the driver gave no figures";

typedef struct {
    int32_t index;
    char uuid[GPU_NAME_BYTES], name[GPU_NAME_BYTES];
    bool used;
    Figure peak;
} RunGpu;

typedef struct {
    struct {
        RunGpu items[MAX_GPUS];
        size_t count;
    } gpus;
    Figure gpu_peak; // of the sum over the GPUs at one moment
    bool saw_gpu_process;
    uint64_t gpu_samples;
    double longest_gap_seconds;
    char problem[GPU_MESSAGE_BYTES]; // why GPU figures are missing or incomplete; not cleaned
    uint64_t rss_peak_bytes, rss_sum_peak_bytes;
} RunPeaks;

typedef struct RunMeter RunMeter;

// Before the command is forked: the children that we have by now are not its.
RunMeter *run_meter_new(double poll_seconds);
void run_meter_start(RunMeter *meter, int32_t command_pid);
RunPeaks run_meter_peaks(RunMeter *meter);
// Waits a moment for the thread to let the driver go.
void run_meter_stop(RunMeter *meter);
