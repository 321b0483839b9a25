// The replay command on a terminal: the live view of a log.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/base/report.h"
#include "gpumemtop/source/replay_source.h"

#include <errno.h>
#include <string.h>

int command_replay_view(const Options *options, int log_fd)
{
    const char *name = command_log_name(options);
    Source *source = replay_source_open(log_fd, name, options->settings.delay_seconds);
    if (!source) {
        int error = errno;
        ui_close();
        report("cannot read %s: %s", name, strerror(error));
        return STATUS_FAILURE;
    }
    int end_signal = ui_run(source, &options->settings, NULL, NULL);
    ReplayProblem problem = source->ops->replay_status(source).problem;
    source_close(source);
    if (problem.is_fatal) {
        report("%s", problem.text);
        return STATUS_FAILURE;
    }
    return command_end_by_signal(end_signal);
}
