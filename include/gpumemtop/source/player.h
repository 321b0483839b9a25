// Moves through a log and posts its samples. One thread uses it.
#pragma once

#include "gpumemtop/log/log_file.h"
#include "gpumemtop/source/source.h"

typedef struct {
    LogFile log;
    Mailbox *mailbox;
    const char *name;
    ReplayStatus status; // its `line` is that of the sample on the screen, 0 before the first
    double recorded_delay_seconds;
    size_t barren_end; // the lines from the sample on the screen up to here are known to hold no other
} Player;

void player_note_problem(Player *player, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Indexes some more of the log.
void player_index(Player *player);
// Posts the sample after the one on the screen. False if there is none yet.
bool player_show_next(Player *player);
// Posts the sample at a line, counted from 0, or the nearest in that direction, with the past that plots
// need.
void player_seek(Player *player, size_t line, bool backwards);
size_t player_find_peak(Player *player);
// The first line at or after a calendar time. With `any_day`, a day sooner or later if the log has only that.
size_t player_find_time(Player *player, int64_t time_ms, bool any_day);
