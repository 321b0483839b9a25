// The text of `fit`.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/fit.h"
#include "gpumemtop/model/view.h"

typedef SPAN(const char *) Remarks;

// Appends the chosen UUIDs or indices as a value for CUDA_VISIBLE_DEVICES, or nothing if the job does not
// fit.
void fit_text(const Fit *fit, Buffer *out);
// The messages for standard error: why the job does not fit, and what to beware of.
Remarks fit_messages(Arena *arena, const Fit *fit, const View *view);
