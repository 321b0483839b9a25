// The command `replay`: opens a log, to view it or to print it.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/base/report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int command_replay(const Options *options)
{
    const char *path = options->operands[0];
    if (!path || options->operands[1]) {
        report("replay takes one file, or - for standard input");
        return STATUS_USAGE;
    }
    int fd = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        report("cannot read %s: %s", path, strerror(errno));
        return STATUS_FAILURE;
    }
    if (isatty(fd)) {
        report("replay needs a file or a pipe, and this is a terminal");
        return STATUS_USAGE;
    }
    if (command_open_screen(options))
        return command_replay_view(options, fd);
    return command_replay_print(options, fd);
}
