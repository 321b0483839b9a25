// Where the screen gets its snapshots: the machine, or a recording. No call here waits.
#pragma once

#include "gpumemtop/model/explanation.h"
#include "gpumemtop/model/view.h"
#include "gpumemtop/source/mailbox.h"

typedef struct {
    bool reading;
    uint64_t bytes_covered;   // of VIRT, so far
    Explanation *explanation; // given once, to the caller to free
    char error[256];
} ExplainStatus;

typedef enum {
    STEER_PLAY_PAUSE,
    STEER_STEP,
    STEER_JUMP,
    STEER_PEAK,
    STEER_FRACTION,
    STEER_TIME,
    STEER_TIME_OF_DAY
} SteerKind;

typedef struct {
    SteerKind kind;
    double amount; // samples, jumps, a share of the log, or calendar milliseconds
} Steer;

typedef struct {
    size_t line, line_count; // counted from 1
    bool playing, following, at_end, seeking;
    unsigned problem_count;
    char problem[256]; // the latest
    bool failed;       // there is nothing to show, and `problem` says why
} ReplayStatus;

// The first member of a larger structure.
typedef struct Source {
    Mailbox mailbox;
    void (*configure)(struct Source *source, const View *view, double delay_seconds);

    // Only the machine has these. `explain` with NULL abandons the read; `signal` returns NULL or a cause.
    void (*explain)(struct Source *source, const Process *process);
    ExplainStatus (*explain_status)(struct Source *source);
    const char *(*signal)(int32_t pid, int64_t start_ms, int signal_number);

    // Only a recording has these.
    void (*steer)(struct Source *source, Steer steer);
    ReplayStatus (*replay_status)(struct Source *source);
} Source;
