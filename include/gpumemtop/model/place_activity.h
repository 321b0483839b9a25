// Decides whether anybody is computing on a GPU or a MIG instance.
#pragma once

#include "gpumemtop/model/snapshot.h"

// Of several processes, the one that comes last here decides.
typedef enum {
    PLACE_IDLE,
    PLACE_QUIET,   // nothing works on it now, but it has not been watched for long enough to be idle
    PLACE_UNKNOWN, // watching it for longer would not help
    PLACE_BUSY,
} PlaceActivity;

// `instance` is NO_ID for a whole GPU.
PlaceActivity place_activity(const Snapshot *snapshot, const Gpu *gpu, int32_t instance);
