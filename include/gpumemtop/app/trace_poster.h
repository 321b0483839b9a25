// The thread of `run --trace` that posts the board for viewers, once a second.
#pragma once

#include "gpumemtop/base/thread.h"
#include "gpumemtop/sample/trace_meter.h"

typedef struct {
    TraceMeter *meter;
    bool short_command;
    bool may_warn; // on standard error, so that the user of a long job need not wait for the report

    // The rest is the poster's own.
    bool has_thread;
    pthread_t thread;
    int stop; // a wake-up
} TracePoster;

void trace_poster_start(TracePoster *poster);
// Waits for the thread, which may be waiting for addr2line.
void trace_poster_stop(TracePoster *poster);
