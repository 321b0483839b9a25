// What a CUDA program would see and pay, beside what NVML says.
#pragma once

#include "gpumemtop/model/snapshot.h"

typedef struct {
    int32_t ordinal; // CUDA's number
    int32_t index;   // nvidia-smi's, or NO_ID
    const char *uuid, *name, *error;
    Figure cuda_free, cuda_total, nvml_free, nvml_total, nvml_reserved, context, granularity;
} ProbedGpu;

typedef struct {
    Arena arena;
    const char *error;
    Figure uva;
    SPAN(ProbedGpu) gpus;
} Probe;

// Each step, cuInit or one GPU's context, gets `timeout_seconds`. The caller frees the arena.
// `read_uva` is called once, for the probing process after its cuInit.
Probe probe_run(double timeout_seconds, Figure (*read_uva)(int32_t pid));
