// The GPU processes that ended in the last few seconds. They keep their rows for that long, so that the user
// can see what ended.
#pragma once

#include "gpumemtop/model/snapshot.h"

typedef struct {
    const Process *process;   // as it was last seen
    const Snapshot *snapshot; // holds `process` and its text
    int64_t ended_ms;
} EndedProcess;

typedef ARRAY(EndedProcess) RecentlyEnded;

// Drops the processes that ended too long ago, and adds those that `snapshot` says have ended. `previous` is
// the snapshot before it, or NULL. With `only_new_peaks`, it adds only those whose peak no sample has shown.
void recently_ended_update(RecentlyEnded *list, const Snapshot *previous, const Snapshot *snapshot,
                           bool only_new_peaks);
bool recently_ended_has(const RecentlyEnded *list, ProcessKey key);
void recently_ended_free(RecentlyEnded *list);
