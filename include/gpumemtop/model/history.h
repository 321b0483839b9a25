// The recent past of a stream of snapshots, for plots, deltas and the rows of ended processes.
// Its size is bounded by the number of processes, however long it runs.
#pragma once

#include "gpumemtop/model/snapshot.h"

enum { HISTORY_SAMPLES = 600 };

typedef enum { SERIES_GPU, SERIES_RSS, SERIES_UVA, SERIES_COUNT } SeriesKind;

typedef struct History History;
typedef struct Trail Trail; // the past of one figure

// Without `keep_past` it has only what deltas need.
History *history_new(bool keep_past);
void history_free(History *history);
void history_add(History *history, const Snapshot *snapshot);
// Forgets the past, but not the baseline; for a seek in a recording.
void history_restart(History *history);
// Deltas count from this snapshot; until then, from the first one added.
void history_set_baseline(History *history, const Snapshot *snapshot);

// These give NULL where nothing is recorded, which trail_read accepts.
const Trail *history_of_gpu(const History *history, int32_t index);
const Trail *history_of_host(const History *history);
const Trail *history_of_process(const History *history, const Process *process, SeriesKind kind);

// How many samples are held, and the time of the one that is `back` samples before the newest.
size_t history_length(const History *history);
int64_t history_time_ms(const History *history, size_t back);
// The newest `count` values, oldest first.
void trail_read(const History *history, const Trail *trail, Figure *values, size_t count);

// The change of GPU memory or RSS since the baseline; NAN if unknown.
double history_delta(const History *history, const Process *process, SeriesKind kind);

// Keeps the past of this one process, present or ended, after it has gone. Returns the snapshot that it is
// in.
const Snapshot *history_keep(History *history, const Process *process);

// GPU processes that ended in the last few seconds, as they were last seen.
size_t history_ended_count(const History *history);
const Process *history_ended(const History *history, size_t position);
