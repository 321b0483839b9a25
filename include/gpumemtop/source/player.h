// Plays a log: it decides which sample to show, and when. One thread uses it.
#pragma once

#include "gpumemtop/source/playhead.h"

typedef ARRAY(ReplayCommand) ReplayCommandList;

typedef struct {
    Playhead playhead;
    Filter filter;               // it decides which host and GPUs the peak is of, and which events count
    bool playing, at_end;        // as in ReplayStatus
    double chosen_delay_seconds; // between samples; 0 keeps the recorded pace
    double next_sample_at;       // a monotonic time
} Player;

// Carries out the user's commands. Together they make at most one seek, so a held key does not pile up work.
void player_obey(Player *player, const ReplayCommandList *commands);
void player_set_filter(Player *player, const Filter *filter);
void player_set_delay(Player *player, double delay_seconds);
// Reads some more of the log, shows the next sample if it is due, and works on the plots and the timeline.
void player_advance(Player *player);
// Waits until player_advance has something to do, or `wakeup` is readable.
void player_wait(const Player *player, int wakeup);
// `seeking` is left false: only the caller knows whether commands are waiting.
ReplayStatus player_status(const Player *player);
