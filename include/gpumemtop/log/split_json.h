// Splits as JSON: for the key `trace` of the commands, and for the board that `run --trace` posts to viewers.
#pragma once

#include "gpumemtop/base/json.h"
#include "gpumemtop/model/live_trace.h"

// With `short_command`, a process has no arguments, and a place no folder.
json_t *json_of_splits(GpuSplits splits, bool short_command);

// Why one process is not traced, in words. With NO_ID for the PID, it holds for all of them.
typedef struct {
    int32_t pid;
    const char *text;
} BoardProblem;

typedef SPAN(BoardProblem) BoardProblems;

void board_write(GpuSplits splits, BoardProblems problems, int64_t time_ms, bool short_command, Buffer *out);
// What the board says of one process. The text may hold anything; if it is not a board, the result says so.
LiveTrace *board_read(const Buffer *text, int32_t pid);
