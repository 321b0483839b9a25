// The names of a GPU's states, and its identity.
#include "gpumemtop/model/gpu.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const STATE_NAMES[] = {"ok", "lost", "no_permission", "error"};
static const char *const CAUSE_NAMES[] = {NULL,         "holders",         "managed",
                                          "unreported", "other_namespace", "unknown"};

const NameList GPU_STATES = {STATE_NAMES, COUNT_OF(STATE_NAMES)};
const NameList UNATTRIBUTED_CAUSES = {CAUSE_NAMES, COUNT_OF(CAUSE_NAMES)};

Gpu gpu_blank(int32_t index)
{
    return (Gpu){.index = index,
                 .minor = NO_ID,
                 .growth = {NAN, NAN},
                 .seconds_to_full = NAN,
                 .utilization_percent = NAN,
                 .temperature_celsius = NAN,
                 .power_watts = NAN};
}

GpuId gpu_id_from(const char *uuid, int32_t index)
{
    GpuId id = {0};
    if (uuid && *uuid)
        memcpy(id.text, uuid, strnlen(uuid, sizeof id.text - 1));
    else
        snprintf(id.text, sizeof id.text, "index %d", index);
    return id;
}

GpuId gpu_id(const Gpu *gpu)
{
    return gpu_id_from(gpu->uuid, gpu->index);
}

bool gpu_id_equal(const GpuId *a, const GpuId *b)
{
    return strcmp(a->text, b->text) == 0;
}
