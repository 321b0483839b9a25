// Works out when each growing job would run out of memory, if it went on at the same rate.
#pragma once

#include "gpumemtop/model/snapshot.h"

// Growth that takes longer than this to use anything up is not worth a note.
static const double FORECAST_HORIZON_SECONDS = 2 * 24 * 3600;

typedef enum { SHORT_OF_GPU, SHORT_OF_CONTAINER, SHORT_OF_OWN_CGROUP, SHORT_OF_HOST } Shortage;

// It points into its snapshot.
typedef struct {
    Shortage shortage; // of all that the job is using up, what ends first
    double seconds;
    const Gpu *gpu;   // for SHORT_OF_GPU, or else NULL
    int32_t instance; // of that GPU, or NO_ID
    // The job's processes whose GPU memory grows, for SHORT_OF_GPU; otherwise those whose RSS does.
    // The fastest comes first.
    ProcessRefs processes;
    double bytes_per_second;        // of them together
    double bytes_per_second_on_gpu; // their part of that on `gpu`
    uint64_t growing_gpus;          // a bit for the index of each GPU on which the job grows
} Forecast;

typedef SPAN(Forecast) Forecasts;

// One for each job that would run out within the horizon, the soonest first.
Forecasts forecasts_find(Arena *arena, const Snapshot *snapshot);
