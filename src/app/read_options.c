// Applies the settings file, then the command line, and fills in the defaults of what neither has set.
#include "gpumemtop/app/read_options.h"

#include "gpumemtop/app/command_line.h"
#include "gpumemtop/app/settings_file.h"
#include "gpumemtop/base/text.h"

#include <unistd.h>

bool options_want_screen(const Options *options)
{
    return command_shows_samples(options->command) && !options->batch && isatty(STDOUT_FILENO);
}

bool options_want_information(const Options *options)
{
    return options->help || options->version || options->list_columns || options->list_keys;
}

static void reset(Options *options)
{
    *options = (Options){.arena = options->arena, .settings.view.columns.with_defaults = true};
}

// Only the command line says whether to read a settings file, and which. But it also overrides that file, so
// it is applied a second time, after the file.
static const char *start_over_with_settings_file(Options *options, int argc, char **argv)
{
    const char *path = options->config;
    bool is_replay = options->command == COMMAND_REPLAY;
    reset(options);
    const char *problem = settings_file_load(options, path);
    if (problem)
        return problem;
    // The saved delay says how often to sample, not how fast to play a log.
    if (is_replay)
        options->settings.delay_seconds = 0;
    return command_line_apply(options, argc, argv);
}

// Under sudo, it is the user who typed the command.
static int64_t own_uid(void)
{
    uint64_t uid = 0;
    if (geteuid() == 0 && text_to_number(text_or(getenv("SUDO_UID"), ""), UINT32_MAX, &uid))
        return (int64_t)uid;
    return geteuid();
}

static void fill_defaults(Options *options, bool locale_is_utf8)
{
    Settings *settings = &options->settings;
    if (!locale_is_utf8)
        settings->ascii = true;
    const char *no_color = getenv("NO_COLOR");
    if (no_color && *no_color)
        settings->no_color = true;

    if (options->max_unfreed.known)
        options->trace = true;
    if (options->timeout_seconds == 0)
        options->timeout_seconds = DEFAULT_TIMEOUT_SECONDS;

    // A replay keeps the pace and all the rows of its log. When it is printed, it keeps their order too.
    bool is_replay = options->command == COMMAND_REPLAY;
    if (is_replay)
        settings->view.filter.all = true;
    else if (settings->delay_seconds == 0)
        settings->delay_seconds = DEFAULT_DELAY_SECONDS;
    // A log may be of another machine, where our uid is someone else's.
    settings->own_uid = is_replay ? NO_ID : own_uid();
    bool keeps_order = is_replay && !options_want_screen(options) && !settings->view.reverse;
    if (!settings->view.sort && !keeps_order)
        settings->view.sort = view_default().sort;
}

const char *read_options(Options *options, int argc, char **argv, bool locale_is_utf8)
{
    reset(options);
    const char *problem = command_line_apply(options, argc, argv);
    if (problem || options_want_information(options))
        return problem;
    if (options_want_screen(options))
        problem = start_over_with_settings_file(options, argc, argv);
    if (!problem)
        fill_defaults(options, locale_is_utf8);
    return problem;
}
