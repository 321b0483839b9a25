// The default command on a terminal: the live view of this machine, or of the hosts of --hosts.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/remote_hosts.h"
#include "gpumemtop/app/settings_file.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/source/live_source.h"
#include "gpumemtop/source/remote_source.h"

#include <errno.h>
#include <string.h>

static Source *open_source(const Options *options)
{
    const Settings *settings = &options->settings;
    if (settings->hosts.count == 0)
        return live_source_open(&settings->view, settings->delay_seconds, options->poll_seconds,
                                options->timeout_seconds);
    const RemoteRequest request = remote_request_of(options);
    return remote_source_open(&request);
}

int command_live(const Options *options)
{
    const Settings *settings = &options->settings;
    Source *source = open_source(options);
    if (!source) {
        int error = errno;
        ui_close();
        report("cannot start the sampling thread: %s", strerror(error));
        return STATUS_FAILURE;
    }
    int end_signal = ui_run(source, settings, settings_file_save, (void *)options->config);
    source_close(source);
    return command_end_by_signal(end_signal);
}
