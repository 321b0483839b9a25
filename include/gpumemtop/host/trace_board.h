// Where `run --trace` posts the present splits for viewers: a file in memory that it keeps open. A viewer
// finds it among the descriptors of the process's ancestors, which also works from outside a container.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/origin.h"

// Replaces the text in one step. `*board` is a descriptor, or -1 before the first call.
void trace_board_post(int *board, const Buffer *text);

// Reads the board of the nearest ancestor that has one that we may read. The text is not to be trusted.
bool trace_board_read(const Origin *origin, Buffer *text);
// The process's PID in its own namespace, by which the board knows it.
int32_t trace_board_pid(int32_t pid);
