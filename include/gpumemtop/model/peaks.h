// The one tracker of peaks: of GPUs, of processes, and of the command that `run` measures. Every answer of
// the driver counts, whether it was asked for a sample or by polling in between.
#pragma once

#include "gpumemtop/model/rule_input.h"

typedef struct {
    GpuId id;
    DeviceRecord device; // as last reported
    Figure used_until_sample, used_since_sample;
    bool has_command; // a process of the command has been listed on it
    Figure command;   // what those processes held together
} GpuPeaks;

// What the driver has listed under one PID since the last sample.
typedef struct {
    int32_t pid;
    Figure peak, latest;
} PidPeak;

// A zeroed tracker is empty.
typedef struct {
    ARRAY(GpuPeaks) gpus;
    ARRAY(PidPeak) pids; // in the order of their PIDs
    Figure command;      // what the command held at one moment, summed over the GPUs that could be read
} PeakTracker;

// Takes the table after each answer of the driver. `command` holds the PIDs that `run` measures, if any.
void peaks_add_answer(PeakTracker *tracker, const ShareTable *table, PidList command);
// Whether an answer since the last sample has listed this PID.
bool peaks_has_pid(const PeakTracker *tracker, int32_t pid);
// Writes the peaks into a draft, whose `ended` must be filled and whose stale figures must be marked.
void peaks_fill(const PeakTracker *tracker, Snapshot *draft, const RuleInput *input);
// Call it after each sample.
void peaks_start_interval(PeakTracker *tracker);
void peaks_free(PeakTracker *tracker);

// Whether any process of the command has been listed on a GPU.
bool peaks_saw_command(const PeakTracker *tracker);
// The command's peak. If `missed_readings`, it is a lower bound, and is unknown rather than 0.
Figure peaks_of_command(const PeakTracker *tracker, bool missed_readings);
