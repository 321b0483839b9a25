// The tracer's own calls to the driver. They run on the job's threads, inside its calls.
#pragma once

#include "gpumemtop/gpu/nvidia/cuda_abi.h"
#include "gpumemtop/gpu/symbols.h"

#include <stdbool.h>

typedef struct {
    CUDA_TRACER_CALLS(SYMBOL_MEMBER)
} TracerDriver;

extern TracerDriver driver;

// Returns false if the driver is too old.
bool driver_load(void);
