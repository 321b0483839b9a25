// What several commands need.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/read_options.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/ui/ui.h"

#include <signal.h>
#include <sys/prctl.h>

bool command_open_screen(const Options *options)
{
    if (!options_want_screen(options))
        return false;
    const char *problem = ui_open(&options->settings);
    if (problem)
        report("no live view with TERM='%s': %s; printing text instead", text_or(getenv("TERM"), ""),
               problem);
    return !problem;
}

int command_check_gpu_list(const Filter *filter, const Snapshot *snapshot)
{
    char *complaint = gpu_list_complaint(filter->gpus, snapshot);
    if (!complaint)
        return STATUS_OK;
    report("--gpu %s", complaint);
    free(complaint);
    return STATUS_USAGE;
}

int command_report_missing_pids(const Filter *filter)
{
    report("no such process: %d%s", filter->pids.items[0],
           filter->pids.count > 1 ? "; no other PID of --pid was found either" : "");
    return STATUS_FAILURE;
}

int command_end_by_signal(int signal_number)
{
    if (signal_number == 0)
        return STATUS_OK;
    // A core file of ours could overwrite the one that the command of `run` has just left.
    prctl(PR_SET_DUMPABLE, 0);
    signal(signal_number, SIG_DFL);
    sigset_t this_signal;
    sigemptyset(&this_signal);
    sigaddset(&this_signal, signal_number);
    pthread_sigmask(SIG_UNBLOCK, &this_signal, NULL);
    raise(signal_number);
    // We get here as PID 1 of a container, which a signal that it sends to itself does not kill.
    return SIGNAL_STATUS_BASE + signal_number;
}
