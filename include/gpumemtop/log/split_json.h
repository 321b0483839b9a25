// Splits as JSON: for the key `trace` of the commands, and for the board that `run --trace` posts to viewers.
#pragma once

#include "gpumemtop/base/json.h"
#include "gpumemtop/model/live_trace.h"

// With `hide_folders`, a place has only the name of its file.
json_t *json_of_splits(GpuSplits splits, bool hide_folders);

// Why one process is not traced, in words. With NO_ID for the PID, it holds for all of them.
typedef struct {
    int32_t pid;
    const char *text;
} BoardProblem;

typedef SPAN(BoardProblem) BoardProblems;

void board_write(GpuSplits splits, BoardProblems problems, int64_t time_ms, bool hide_folders, Buffer *out);
// What the board says of one process. The text may hold anything; if it is not a board, the result says so.
LiveTrace *board_read(const Buffer *text, int32_t pid);
