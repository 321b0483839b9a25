// Measures the free memory that a CUDA program sees, and the size of its context, in a helper process.
#pragma once

#include "gpumemtop/model/probe.h"

// Each step may take `timeout_seconds`: first cuInit, then making a context on each GPU.
// `read_uva` is called once, with the helper's PID, after its cuInit. The caller frees the result's arena.
Probe probe_run(double timeout_seconds, Figure (*read_uva)(int32_t pid));
