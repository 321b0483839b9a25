// Where a process came from. Its text is clean.
#pragma once

#include "gpumemtop/model/process.h"

typedef struct {
    Arena arena;
    const char *folder; // its working directory; NULL if we may not see it
    Ancestors ancestors;
} Origin;

// Accepts NULL.
static inline void origin_free(Origin *origin)
{
    if (origin)
        arena_free(&origin->arena);
    free(origin);
}
