// What the screen can tell a replay to do, and what the replay reports back.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Each comment says what the command's `amount` is. A negative step or jump goes back.
typedef enum {
    REPLAY_PLAY_OR_PAUSE,
    REPLAY_STEP, // a number of samples
    REPLAY_JUMP, // a number of jumps, each a twentieth of the log
    REPLAY_GO_TO_PEAK,
    REPLAY_GO_TO_EVENT,       // 1 for the next, -1 for the previous
    REPLAY_GO_TO_LINE,        // counted from 0
    REPLAY_GO_TO_FRACTION,    // from 0, the start of the log, to 1, its end
    REPLAY_GO_TO_TIME,        // a local date and time, as calendar milliseconds
    REPLAY_GO_TO_TIME_OF_DAY, // the same, but another day will also do
    REPLAY_GO_TO_INSTANT,     // calendar milliseconds, from a time that named its zone
} ReplayCommandKind;

typedef struct {
    ReplayCommandKind kind;
    double amount;
    bool is_whole_minute; // the time had no seconds, so any sample of that minute will do
    int32_t watched_pid;  // of a process whose plots are on the screen even if it has ended, or 0
} ReplayCommand;

// The latest thing that went wrong in reading a log, or that the user must know about a command's result.
typedef struct {
    unsigned count; // goes up with each new problem
    char text[640];
    bool is_fatal; // the log has nothing to show
} ReplayProblem;

typedef struct {
    size_t line; // of the sample on the screen, counted from 1; 0 before the first sample
    size_t line_count;
    int surveyed_percent; // how much of the log the timeline covers
    bool playing;
    bool following; // it is playing a pipe that is still open, and shows each sample as it comes
    bool at_end;    // it has played the last sample
    bool seeking;   // a command has not been carried out yet
    ReplayProblem problem;
} ReplayStatus;
