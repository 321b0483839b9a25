// Applies the settings file, then the command line, and fills in the defaults of what neither has set.
#include "gpumemtop/app/read_options.h"

#include "gpumemtop/app/command_line.h"
#include "gpumemtop/app/settings_file.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/remote/host_list.h"

#include <pwd.h>
#include <string.h>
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
    bool names_local_pids = options->settings.view.filter.pids.count > 0;
    reset(options);
    const char *problem = settings_file_load(options, path);
    if (problem)
        return problem;
    // The saved delay says how often to sample, not how fast to play a log.
    if (is_replay)
        options->settings.delay_seconds = 0;
    if (is_replay || names_local_pids)
        options->host_lists.count = 0;
    return command_line_apply(options, argc, argv);
}

// A user's name can't be checked before we know whether the settings file names hosts.
static const char *check_local_options(Options *options)
{
    if (options->remote_command && !options_want_screen(options))
        return "--remote-command applies only with --hosts";
    // A log may come from another machine, with other users, so replay accepts any name.
    if (options->command != COMMAND_WATCH)
        return NULL;
    for (char *rest = (char *)arena_string(&options->arena, options->settings.view.filter.user); rest;) {
        const char *user = text_trim(strsep(&rest, ","));
        uint64_t uid = 0;
        if (*user && !text_to_number(user, UINT32_MAX, &uid) && !getpwnam(user))
            return arena_printf(&options->arena, "--user '%s': no such user", user);
    }
    return NULL;
}

static const char *read_hosts(Options *options)
{
    Settings *settings = &options->settings;
    FOR_EACH (list, options->host_lists) {
        const char *problem = host_list_add(&options->arena, &settings->hosts, *list);
        if (problem)
            return arena_printf(&options->arena, "--hosts: %s", problem);
    }
    if (settings->hosts.count == 0)
        return arena_printf(&options->arena, "--hosts '%.60s' names no host", options->host_lists.items[0]);
    settings->view.filter.text_finds_hosts = true;
    if (options->format == FORMAT_CSV)
        settings->view.columns = column_choice_with(&settings->view.columns, column_named("host"));
    return NULL;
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
    // On another machine, our uid is someone else's.
    settings->own_uid = is_replay || settings->hosts.count > 0 ? NO_ID : own_uid();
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
        problem = options->host_lists.count > 0 ? read_hosts(options) : check_local_options(options);
    if (!problem)
        fill_defaults(options, locale_is_utf8);
    return problem;
}
