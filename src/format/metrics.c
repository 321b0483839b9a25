// Writes the lines of Prometheus's text format.
#include "gpumemtop/format/metrics.h"

#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <math.h>

// The value is clean text, so it has no newline to escape.
void metric_add_label(Buffer *labels, const char *name, const char *value)
{
    buffer_printf(labels, ",%s=\"", name);
    for (const char *byte = text_or(value, ""); *byte; byte++) {
        if (*byte == '"' || *byte == '\\')
            buffer_add(labels, "\\");
        buffer_append(labels, byte, 1);
    }
    buffer_add(labels, "\"");
}

Buffer metric_gpu_labels(const Gpu *gpu, const char *uuid)
{
    Buffer labels = {0};
    buffer_printf(&labels, "gpu=\"%d\"", gpu->index);
    metric_add_label(&labels, "uuid", uuid);
    return labels;
}

void metric_start(Buffer *out, const char *name, const char *help)
{
    buffer_printf(out, "# HELP gpumemtop_%s %s\n# TYPE gpumemtop_%s gauge\n", name, help, name);
}

void metric_add(Buffer *out, const char *name, const char *labels, Figure value)
{
    if (!figure_current(value).known)
        return;
    if (labels)
        buffer_printf(out, "gpumemtop_%s{%s} %" PRIu64 "\n", name, labels, value.bytes);
    else
        buffer_printf(out, "gpumemtop_%s %" PRIu64 "\n", name, value.bytes);
}

void metric_add_real(Buffer *out, const char *name, const char *labels, double value)
{
    if (!isnan(value))
        buffer_printf(out, "gpumemtop_%s{%s} %.15g\n", name, labels, round(value * 1000) / 1000);
}
