#include "gpumemtop/app/command_line.h"
#include "gpumemtop/app/commands.h"
#include "gpumemtop/app/output.h"
#include "gpumemtop/app/settings_file.h"
#include "gpumemtop/app/signal_witness.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/nvidia/cuda_helper.h"
#include "gpumemtop/gpu/vendor.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static int run_helper(const char *role)
{
    static const struct {
        const char *role;
        int (*main)(void);
    } HELPERS[] = {{VENDOR_HELPER_ROLE, vendor_helper_main},
                   {CUDA_HELPER_ROLE, cuda_helper_main},
                   {SIGNAL_WITNESS_ROLE, signal_witness_main}};
    for (size_t i = 0; i < COUNT_OF(HELPERS); i++) {
        if (text_starts_with(role, HELPERS[i].role)) {
            helper_enter(HELPERS[i].role);
            return HELPERS[i].main();
        }
    }
    report("%s is for gpumemtop's own use", HELPER_FLAG);
    return STATUS_USAGE;
}

static int print_information(const Options *options)
{
    Buffer text = {0};
    if (options->help)
        command_line_help(options->command, &text);
    else if (options->version)
        buffer_add(&text, "gpumemtop " GPUMEMTOP_VERSION "\n");
    else if (options->list_keys)
        ui_list_keys(&text);
    for (size_t i = 0; options->list_columns && i < COLUMN_COUNT; i++)
        buffer_printf(&text, "%-11s %-11s %s\n", COLUMNS[i].key, COLUMNS[i].heading, COLUMNS[i].help);
    return output_result(&(Options){0}, &text, STATUS_OK);
}

static bool wants_screen(const Options *options)
{
    return (options->command == COMMAND_WATCH || options->command == COMMAND_REPLAY) && !options->batch &&
           isatty(STDOUT_FILENO);
}

static bool wants_information(const Options *options)
{
    return options->help || options->version || options->list_columns || options->list_keys;
}

static void reset(Options *options)
{
    *options = (Options){.arena = options->arena, .settings.view.columns.with_defaults = true};
}

// The settings file comes first, so that the command line wins; but only the command line says whether to
// read it.
static const char *read_options(Options *options, int argc, char **argv)
{
    reset(options);
    const char *problem = command_line_apply(options, argc, argv);
    if (problem || !wants_screen(options) || wants_information(options))
        return problem;
    const char *config = options->config;
    bool replay = options->command == COMMAND_REPLAY;
    reset(options);
    problem = settings_file_load(options, config);
    // The saved delay is how often to sample, not how fast to play.
    if (replay)
        options->settings.delay_seconds = 0;
    return problem ? problem : command_line_apply(options, argc, argv);
}

static void fill_defaults(Options *options, bool locale_is_utf8)
{
    Settings *settings = &options->settings;
    bool replay = options->command == COMMAND_REPLAY;
    settings->ascii |= !locale_is_utf8;
    settings->no_color |= *text_or(getenv("NO_COLOR"), "") != '\0';
    if (!replay && settings->delay_seconds == 0)
        settings->delay_seconds = DEFAULT_DELAY_SECONDS;
    // A printed log keeps its own order and all its rows.
    if (!settings->view.sort && (!replay || wants_screen(options) || settings->view.reverse))
        settings->view.sort = view_default().sort;
    settings->view.filter.all |= replay;
}

static bool open_screen(const Options *options)
{
    const char *problem = wants_screen(options) ? ui_open(&options->settings) : NULL;
    if (problem)
        report("no live view with TERM='%s': %s; printing text instead", text_or(getenv("TERM"), ""),
               problem);
    return wants_screen(options) && !problem;
}

static int replay(const Options *options)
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
    return open_screen(options) ? command_replay_view(options, fd) : command_replay_print(options, fd);
}

static int dispatch(const Options *options)
{
    // The command of `run` inherits our signal dispositions, so they stay as they are.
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
        return replay(options);
    default:
        return open_screen(options) ? command_live(options) : command_batch(options);
    }
}

// Or a descriptor of our own would take its number, and our output. Using it fails as before, and the command
// of `run` finds it closed.
static void occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    // An arena for each thread would add 64 MiB of VIRT apiece, which counts under ulimit -v.
    mallopt(M_ARENA_MAX, 1);
    if (argc == 2 && strcmp(argv[1], HELPER_FLAG) == 0)
        return run_helper(argv[0]);
    occupy_closed_streams();
    bool locale_is_utf8 = text_init();
    // Static, because threads that outlive main point into it.
    static Options options;
    const char *problem = read_options(&options, argc, argv);
    if (problem) {
        report("%s", problem);
        return options.command == COMMAND_RUN ? STATUS_RUN_FAILED : STATUS_USAGE;
    }
    if (wants_information(&options))
        return print_information(&options);
    fill_defaults(&options, locale_is_utf8);
    return dispatch(&options);
}
