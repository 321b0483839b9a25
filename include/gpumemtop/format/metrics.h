// The pieces of which format_prometheus is made. A metric's name is given without "gpumemtop_".
#pragma once

#include "gpumemtop/format/format.h"

// Every list of labels starts with these. The caller frees the buffer.
Buffer metric_gpu_labels(const Gpu *gpu, const char *uuid);
void metric_add_label(Buffer *labels, const char *name, const char *value);

void metric_start(Buffer *out, const char *name, const char *help);
// An unknown or stale figure is left out. `labels` may be NULL.
void metric_add(Buffer *out, const char *name, const char *labels, Figure value);
// NAN is left out.
void metric_add_real(Buffer *out, const char *name, const char *labels, double value);

// The metrics of the processes, added up over those that have the same labels.
void metrics_add_workloads(Buffer *out, const Report *report);
