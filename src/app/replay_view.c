// The replay command on a terminal: the live view of a log.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/base/report.h"
#include "gpumemtop/source/replay_source.h"

int command_replay_view(const Options *options, LogSet *set)
{
    Buffer cause = {0};
    Source *source = replay_source_open(set, options->settings.delay_seconds, &cause);
    if (!source) {
        ui_close();
        report("%s", buffer_text(&cause));
        buffer_free(&cause);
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
