// The recent past of a stream of snapshots, for plots, deltas and the rows of ended processes.
// Its size depends on the number of GPUs and processes, not on how long it runs. A log may hold several
// hosts. Each has a past and a baseline of its own, and what is read back is that of the newest snapshot's
// host, or of the one that has been selected since.
#pragma once

#include "gpumemtop/model/series.h"
#include "gpumemtop/model/snapshot.h"

typedef enum { SERIES_GPU, SERIES_RSS, SERIES_UVA, SERIES_COUNT } SeriesKind;

typedef struct History History;

// Without `keep_past`, it records no series, and keeps only those ended processes that have a new peak.
History *history_new(bool keep_past);
void history_free(History *history);
void history_add(History *history, const Snapshot *snapshot);
// Selects the host of which this is the newest snapshot. If it has no past, that starts with this snapshot.
void history_select(History *history, const Snapshot *snapshot);
// Forgets the past, but keeps the baseline. Call it after a jump to another place in a recording.
void history_restart(History *history);
// Takes the past from `fuller`, which was given the same newest snapshot, and frees that. Keeps the baseline.
void history_adopt(History *history, History *fuller);
// Deltas count from this snapshot. Until this is called, they count from the first snapshot added.
void history_set_baseline(History *history, const Snapshot *snapshot);

// The newest snapshot of this host, or NULL.
const Snapshot *history_latest(const History *history, const char *hostname);
// The longest that two samples of one run are apart, with this delay between them.
double history_longest_step_seconds(double delay_seconds);

// These return NULL if nothing is recorded, which series_read accepts.
const Series *history_of_gpu(const History *history, const Gpu *gpu);
const Series *history_of_host(const History *history);
const Series *history_of_process(const History *history, const Process *process, SeriesKind kind);

// How many samples it holds.
size_t history_length(const History *history);
// The time of the sample that is `back` samples before the newest.
int64_t history_time_ms(const History *history, size_t back);
// Gets the newest `count` values, oldest first. Values from before the history began are unknown.
void series_read(const History *history, const Series *series, Figure *values, size_t count);

// The change of GPU memory or RSS since the baseline; NAN if unknown.
double history_delta(const History *history, const Process *process, SeriesKind kind);

// Keeps the series of this process even after it has gone, until this is called for another. The process may
// be a current or an ended one. Returns the snapshot that an ended one points into, and otherwise NULL.
const Snapshot *history_keep(History *history, const Process *process);
// The same, for a process that it may not have seen yet.
void history_keep_pid(History *history, int32_t pid);

// The GPU processes that ended in the last few seconds, as they were last seen.
size_t history_ended_count(const History *history);
const Process *history_ended(const History *history, size_t position);
