// The names of a GPU's states, and its identity.
#include "gpumemtop/model/gpu.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const STATE_NAMES[] = {"ok", "lost", "no_permission", "error"};
static const char *const CAUSE_NAMES[] = {NULL,      "holders",   "managed", "unreported", "other_namespace",
                                          "unknown", "file_cache"};
static const char *const MODE_NAMES[] = {NULL, "default", "exclusive_thread", "prohibited",
                                         "exclusive_process"};
static const char *const ACTION_NAMES[] = {
    NULL,        "none",          "reset", "reboot", "drain_p2p", "drain_and_reset", "recover_imex_domain",
    "bus_reset", "system_reboot", "other"};
static const char *const OBSTACLE_NAMES[] = {NULL,         "failed",    "needs_recovery",
                                             "prohibited", "exclusive", "no_instances"};

const NameList GPU_STATES = {STATE_NAMES, COUNT_OF(STATE_NAMES)};
const NameList UNATTRIBUTED_CAUSES = {CAUSE_NAMES, COUNT_OF(CAUSE_NAMES)};
const NameList COMPUTE_MODES = {MODE_NAMES, COUNT_OF(MODE_NAMES)};
const NameList RECOVERY_ACTIONS = {ACTION_NAMES, COUNT_OF(ACTION_NAMES)};
const NameList OBSTACLES = {OBSTACLE_NAMES, COUNT_OF(OBSTACLE_NAMES)};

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

bool gpu_has_failed(const Gpu *gpu)
{
    return gpu->state == GPU_LOST || gpu->state == GPU_ERROR;
}

bool gpu_counts_as_usable(const Gpu *gpu)
{
    bool is_from_first_release = gpu->usable == FACT_UNKNOWN && gpu->instances_listed == FACT_UNKNOWN;
    return is_from_first_release ? gpu->state == GPU_OK : gpu->usable == FACT_TRUE;
}

bool gpu_is_exclusive(const Gpu *gpu)
{
    // MIG ignores the compute mode.
    return !gpu->mig_enabled && (gpu->compute_mode == COMPUTE_MODE_EXCLUSIVE_PROCESS ||
                                 gpu->compute_mode == COMPUTE_MODE_EXCLUSIVE_THREAD);
}

bool gpu_may_have_unseen_processes(const Gpu *gpu)
{
    return !gpu->processes_listed || gpu->cause == CAUSE_OTHER_NAMESPACE || gpu->cause == CAUSE_UNKNOWN;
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

ShortText gpu_uuid_text(const uint8_t uuid[GPU_UUID_BYTES])
{
    ShortText result = {""};
    for (size_t i = 0; i < GPU_UUID_BYTES; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        size_t length = strlen(result.text);
        snprintf(result.text + length, sizeof result.text - length, "%s%02x", starts_group ? "-" : "",
                 uuid[i]);
    }
    return result;
}
