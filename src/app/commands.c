// What several commands need.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/base/report.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

int command_end_by_signal(int signal_number)
{
    if (signal_number == 0)
        return STATUS_OK;
    // No core file of ours, which could overwrite the command's.
    prctl(PR_SET_DUMPABLE, 0);
    signal(signal_number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
    // The first process of a container is immune to its own signals.
    return SIGNAL_STATUS_BASE + signal_number;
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
           filter->pids.count > 1 ? ", nor the others of --pid" : "");
    return STATUS_FAILURE;
}

const char *command_log_name(const Options *options)
{
    return strcmp(options->operands[0], "-") == 0 ? "standard input" : options->operands[0];
}
