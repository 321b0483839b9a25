// Turns a snapshot, or a part of one, into the JSON of a log.
#pragma once

#include "gpumemtop/base/json.h"
#include "gpumemtop/model/snapshot.h"

json_t *log_write_sample(const Snapshot *snapshot);
json_t *log_write_process(const Process *process);
json_t *log_write_shares(ShareList shares);
json_t *log_write_pids(PidList pids);
