// The start of the program: it becomes a helper process, or reads the options and runs a command.
#include "gpumemtop/app/commands.h"
#include "gpumemtop/app/read_options.h"
#include "gpumemtop/app/signal_witness.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/nvidia/cuda_helper.h"
#include "gpumemtop/gpu/vendor.h"
#include "gpumemtop/host/addr2line.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

// A helper's argv[0] starts with its role.
static int run_helper(const char *title)
{
    static const struct {
        const char *role;
        int (*main)(void);
    } HELPERS[] = {{VENDOR_HELPER_ROLE, vendor_helper_main},
                   {CUDA_HELPER_ROLE, cuda_helper_main},
                   {ADDR2LINE_HELPER_ROLE, addr2line_helper_main},
                   {SIGNAL_WITNESS_ROLE, signal_witness_main}};
    for (size_t i = 0; i < COUNT_OF(HELPERS); i++) {
        if (text_starts_with(title, HELPERS[i].role)) {
            helper_enter(HELPERS[i].role);
            return HELPERS[i].main();
        }
    }
    report("%s is for gpumemtop's own use", HELPER_FLAG);
    return STATUS_USAGE;
}

static int run_command(const Options *options)
{
    // The command of `run` inherits how we handle signals, so for `run` we leave that as it is.
    if (options->command == COMMAND_RUN)
        return command_run(options);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    switch (options->command) {
    case COMMAND_EXPLAIN:
        return command_explain(options);
    case COMMAND_FIT:
        return command_fit(options);
    case COMMAND_PROBE:
        return command_probe(options);
    case COMMAND_REPLAY:
        return command_replay(options);
    case COMMAND_REPORT:
        return command_report(options);
    default:
        return command_open_screen(options) ? command_live(options) : command_batch(options);
    }
}

// If a standard stream is closed, the next file that we open would get its number, and then our output. So
// /dev/null takes the number. It is opened for the wrong direction, so that using the stream still fails, and
// with O_CLOEXEC, so that the command of `run` still finds the stream closed.
static void occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        bool is_closed = fcntl(fd, F_GETFD) < 0;
        int wrong_direction = fd == STDIN_FILENO ? O_WRONLY : O_RDONLY;
        if (is_closed)
            open("/dev/null", wrong_direction | O_CLOEXEC);
    }
}

int main(int argc, char **argv)
{
    // By default malloc reserves 64 MiB of VIRT for each thread, which counts against ulimit -v.
    mallopt(M_ARENA_MAX, 1);
    if (argc == 2 && strcmp(argv[1], HELPER_FLAG) == 0)
        return run_helper(argv[0]);
    occupy_closed_streams();
    bool locale_is_utf8 = text_init();
    // It is needed until the program ends, so it is static and never freed.
    static Options options;
    const char *problem = read_options(&options, argc, argv, locale_is_utf8);
    if (problem) {
        report("%s", problem);
        return options.command == COMMAND_RUN ? STATUS_RUN_FAILED : STATUS_USAGE;
    }
    if (options_want_information(&options))
        return command_information(&options);
    return run_command(&options);
}
