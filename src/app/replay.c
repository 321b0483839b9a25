// The command `replay`: opens a log, to view it or to print it.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/log_operands.h"
#include "gpumemtop/base/report.h"

int command_replay(const Options *options)
{
    LogSet set;
    int status = log_operands_open(options, &set);
    if (status != STATUS_OK)
        return status;
    status = command_open_screen(options) ? command_replay_view(options, &set)
                                          : command_replay_print(options, &set);
    log_set_free(&set);
    return status;
}
