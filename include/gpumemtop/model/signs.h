// Finds the signs of trouble in one sample. They come from the same rules as its notes.
#pragma once

#include "gpumemtop/model/brief.h"

// The brief must have its GPUs. The signs point into the snapshot.
Signs signs_find(Arena *arena, const Snapshot *snapshot, const Brief *brief);
