// The commands, and what several of them need. A function that returns an int returns an exit status.
#pragma once

#include "gpumemtop/app/printer.h"
#include "gpumemtop/log/log_set.h"
#include "gpumemtop/model/fit.h"

int command_batch(const Options *options);
int command_explain(const Options *options);
int command_fit(const Options *options);
int command_probe(const Options *options);
int command_run(const Options *options);
// Opens the log, and calls command_replay_view or command_replay_print.
int command_replay(const Options *options);
int command_replay_print(const Options *options, const LogSet *set);
int command_report(const Options *options);
// The forms that the commands take with --hosts. `log` is that of --log, or NULL.
int command_batch_of_hosts(Printer *printer, Printer *log);
int command_fit_on_hosts(const Options *options, const FitRequest *request);
int command_print_overview(const Options *options);
// --help, --version, --list-keys and --list-columns.
int command_information(const Options *options);

// Takes over the terminal, if the options ask for the live view and the terminal can show it.
bool command_open_screen(const Options *options);
// Call these two only after command_open_screen has returned true.
int command_live(const Options *options);
// It takes over the set, and leaves it empty.
int command_replay_view(const Options *options, LogSet *set);

// If --gpu names a GPU that is not there, says so and returns STATUS_USAGE.
int command_check_gpu_list(const Filter *filter, const Snapshot *snapshot);
// Says that none of the processes of --pid exists, and returns STATUS_FAILURE.
int command_report_missing_pids(const Filter *filter);
// Ends the program with this signal, so that a shell sees how it ended. With 0, returns STATUS_OK.
int command_end_by_signal(int signal_number);
