// Finds the processes that ended while their GPU was nearly full. A process gives its memory back a moment
// before it ends, and a sample may fall in between. So one that gives it back under pressure becomes a
// suspect, and counts if it ends soon after.
#pragma once

#include "gpumemtop/model/event.h"

enum { JOB_NAME_BYTES = 128 };

typedef struct {
    Event event; // as things stood when it still held its memory
    char job[JOB_NAME_BYTES];
    int64_t deadline_ms;
} PressureEnd;

typedef ARRAY(PressureEnd) PressureEnds;

// `previous` is the sample just before `now`.
void pressure_ends_add_suspects(PressureEnds *suspects, const Brief *previous, const Brief *now);
// Takes out the suspects that have ended in this sample, and drops those that have lived on. The caller frees
// the list.
PressureEnds pressure_ends_take(PressureEnds *suspects, const Brief *now);
