// Turns readings into snapshots, by applying every rule in order. No rule reads the machine or a clock, so
// the same answers and readings always give the same snapshots.
#pragma once

#include "gpumemtop/model/peaks.h"
#include "gpumemtop/model/trends.h"

// All that the rules remember from one sample to the next.
typedef struct {
    ShareTable shares;
    PeakTracker peaks;
    Trends *trends;
    const Snapshot *previous;
} Rules;

void rules_init(Rules *rules);
void rules_free(Rules *rules);

// Takes an answer of the driver, at any time. `command` holds the PIDs that `run` measures, if any.
void rules_add_answer(Rules *rules, const GpuReport *answer, PidList command);
// The processes of the previous sample that the next readings must cover, so that the rules can tell if they
// have ended. The readings must cover the PIDs of the share table too.
PidList rules_pids_to_follow(const Rules *rules, Arena *arena);

// The processes whose threads the next readings should cover, so that the rules can tell if they are idle.
PidList rules_quiet_pids(const Rules *rules, Arena *arena);
// The next snapshot, from these readings and the latest answer. The caller releases it.
const Snapshot *rules_apply(Rules *rules, const Readings *readings);
// The same without peaks, rates or `ended`. It leaves no trace, so it can be used to decide what else to
// read.
const Snapshot *rules_preview(const Rules *rules, const Readings *readings);
