// The commands. Each returns the exit status.
#pragma once

#include "gpumemtop/app/options.h"

// These two need the terminal, from ui_open.
int command_live(const Options *options);
int command_replay_view(const Options *options, int log_fd);

int command_batch(const Options *options);
int command_replay_print(const Options *options, int log_fd);
int command_explain(const Options *options);
int command_fit(const Options *options);
int command_probe(const Options *options);
int command_run(const Options *options);

// STATUS_USAGE, with a message, if --gpu names a GPU that is not there.
int command_check_gpu_list(const Filter *filter, const Snapshot *snapshot);
// Says that there is no process of --pid, and returns STATUS_FAILURE.
int command_report_missing_pids(const Filter *filter);
const char *command_log_name(const Options *options);
// Ends as if by this signal, which is what a shell needs to see; with 0, returns STATUS_OK.
int command_end_by_signal(int signal_number);
