// The table of options, and how each option's value is read and saved.
#include "gpumemtop/app/options.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/log/zstd_writer.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double SHORTEST_POLL_SECONDS = 0.001;
enum { WIDEST_TEXT = 1000000 };

const char *const COMMAND_NAMES[COMMAND_COUNT] = {NULL, "explain", "fit", "probe", "run", "replay", "report"};
const char *const FORMAT_NAMES[FORMAT_COUNT] = {"text", "csv", "json", "prometheus"};
static const char *const TABLE_NAMES[TABLE_KIND_COUNT] = {"processes", "gpus", "groups", "host"};

// The functions that read a value return NULL, or what is wrong with it.

// Finds the value among `names`, ignoring case.
static const char *choose(Options *options, const char *value, const char *const *names, unsigned count,
                          unsigned *chosen)
{
    for (unsigned i = 0; i < count; i++) {
        if (strcasecmp(value, names[i]) == 0) {
            *chosen = i;
            return NULL;
        }
    }
    const char *expected = names[0];
    for (unsigned i = 1; i + 1 < count; i++)
        expected = arena_printf(&options->arena, "%s, %s", expected, names[i]);
    return arena_printf(&options->arena, "expected %s or %s", expected, names[count - 1]);
}

static const char *read_count(const char *value, uint64_t max, uint64_t *count)
{
    if (!text_to_number(value, max, count) || *count == 0)
        return "expected a whole number from 1 up";
    return NULL;
}

static const char *copy_text(char *field, size_t size, const char *value)
{
    char *clean = text_cleaned(value, strlen(value));
    bool fits = (size_t)snprintf(field, size, "%s", clean) < size;
    free(clean);
    return fits ? NULL : "it is too long";
}

// The first value replaces what is in the field, and each later one is added to it.
static const char *add_to_list(Options *options, bool *is_started, char *field, size_t size,
                               const char *value)
{
    if (*is_started)
        value = arena_printf(&options->arena, "%s,%s", field, value);
    *is_started = true;
    return copy_text(field, size, value);
}

static char *writable_copy(Options *options, const char *value)
{
    return (char *)arena_string(&options->arena, value);
}

// Cuts the next item off a list. Returns NULL after the last.
static const char *next_item(char **rest, const char *separators)
{
    return strtok_r(*rest, separators, rest);
}

static const char *set_iterations(Options *options, const char *value)
{
    options->batch = true;
    return read_count(value, INT64_MAX, &options->iterations);
}

static const char *set_delay(Options *options, const char *value)
{
    return clock_parse_interval(value, SHORTEST_DELAY_SECONDS, &options->settings.delay_seconds);
}

static const char *set_format(Options *options, const char *value)
{
    options->batch = true;
    options->format_given = true;
    return choose(options, value, FORMAT_NAMES, FORMAT_COUNT, &options->format);
}

static const char *set_table(Options *options, const char *value)
{
    options->batch = true;
    options->table_name = arena_string(&options->arena, value);
    return NULL;
}

const char *options_choose_table(Options *options)
{
    const char *name = options->table_name;
    if (!name)
        return NULL;
    const char *problem =
        options->command == COMMAND_REPORT
            ? choose(options, name, REPORT_TABLE_NAMES, REPORT_TABLE_COUNT, &options->report_table)
            : choose(options, name, TABLE_NAMES, TABLE_KIND_COUNT, &options->table);
    return problem ? arena_printf(&options->arena, "--table '%.60s': %s", name, problem) : NULL;
}

static const char *set_output(Options *options, const char *value)
{
    if (!*value)
        return "expected a file name";
    options->batch = true;
    bool is_default_stream = strcmp(value, "-") == 0;
    options->output = is_default_stream ? NULL : arena_string(&options->arena, value);
    return NULL;
}

bool output_path_is_compressed(const char *path)
{
    return path && text_ends_with(path, ZSTD_SUFFIX);
}

static const char *set_log(Options *options, const char *value)
{
    options->batch = true;
    options->log = arena_string(&options->arena, value);
    return *value && strcmp(value, "-") != 0 ? NULL : "expected a file name";
}

static const char *set_keep(Options *options, const char *value)
{
    // Whoever types 30 means days, and 6m or 500M may be months or megabytes. A wrong guess would remove
    // logs.
    const char *last = *value ? value + strlen(value) - 1 : value;
    if (*last == 'm' || *last == 'M')
        return "m is ambiguous here; expected days, hours or minutes, such as 180d, 12h or 30min";
    bool has_unit = isalpha((unsigned char)*last);
    bool is_valid =
        has_unit && !clock_parse_duration(value, &options->keep_seconds) && options->keep_seconds >= 1;
    return is_valid ? NULL : "expected a time with its unit, such as 30d or 12h, of at least a second";
}

static const char *set_since(Options *options, const char *value)
{
    return typed_time_parse(value, clock_calendar_ms(), &options->since);
}

static const char *set_until(Options *options, const char *value)
{
    return typed_time_parse(value, clock_calendar_ms(), &options->until);
}

static const char *set_sort(Options *options, const char *value)
{
    options->settings.view.sort = column_named(value);
    return options->settings.view.sort ? NULL : "no such column; see --list-columns";
}

static const char *add_pids(Options *options, const char *value)
{
    static const char SEPARATORS[] = ", \t\r\n";
    static const char EXPECTED[] = "expected process IDs, such as 829,854";
    PidList *pids = &options->settings.view.filter.pids;
    char *rest = writable_copy(options, value);
    const char *item = next_item(&rest, SEPARATORS);
    if (!item)
        return EXPECTED;
    for (; item; item = next_item(&rest, SEPARATORS)) {
        uint64_t pid = 0;
        if (!text_to_number(item, MAX_PID, &pid) || pid == 0)
            return EXPECTED;
        if (!pid_list_has(*pids, (int32_t)pid))
            pid_list_add(&options->arena, pids, (int32_t)pid);
    }
    return NULL;
}

static const char *add_users(Options *options, const char *value)
{
    if (!*value)
        return "expected a user's name or number";
    return add_to_list(options, &options->started_lists.users, options->settings.view.filter.user,
                       MAX_FILTER_BYTES, value);
}

static const char *set_filter(Options *options, const char *value)
{
    return copy_text(options->settings.view.filter.text, MAX_FILTER_BYTES, value);
}

static const char *add_gpus(Options *options, const char *value)
{
    char *gpus = options->settings.view.filter.gpus;
    const char *problem = add_to_list(options, &options->started_lists.gpus, gpus, MAX_GPU_LIST_BYTES, value);
    if (problem)
        return problem;
    return *value && gpu_list_is_valid(gpus) ? NULL : "expected GPU indices or UUIDs, such as 0,2";
}

static const char *set_columns(Options *options, const char *value)
{
    static const char SEPARATORS[] = ", \t+";
    ColumnChoice *choice = &options->settings.view.columns;
    bool adds = *value == '+';
    if (!adds)
        *choice = (ColumnChoice){0};
    choice->with_defaults = adds;
    char *rest = writable_copy(options, value);
    for (const char *name = next_item(&rest, SEPARATORS); name; name = next_item(&rest, SEPARATORS)) {
        const Column *column = column_named(name);
        if (!column)
            return arena_printf(&options->arena, "there is no column '%s'; see --list-columns", name);
        column_choice_add(choice, column);
    }
    return choice->count > 0 ? NULL : "expected columns, such as pid,gpu_mem or +pss";
}

static const char *set_group_by(Options *options, const char *value)
{
    return choose(options, value, GROUP_BY_NAMES, GROUP_BY_COUNT, &options->settings.view.group_by);
}

static const char *set_units(Options *options, const char *value)
{
    static const uint64_t UNIT_BYTES[UNITS_COUNT] = {
        [UNITS_B] = 1, [UNITS_KIB] = KIB, [UNITS_MIB] = MIB, [UNITS_GIB] = GIB};
    // A unit may be spelled in any way that a size allows: M and MB both mean MiB.
    uint64_t bytes = 0;
    bool is_unit = size_parse(arena_printf(&options->arena, "1 %s", value), &bytes) == NULL;
    for (Units units = UNITS_B; is_unit && units < UNITS_COUNT; units++)
        if (bytes == UNIT_BYTES[units])
            value = UNITS_NAMES[units];
    return choose(options, value, UNITS_NAMES, UNITS_COUNT, &options->settings.view.units);
}

static const char *set_width(Options *options, const char *value)
{
    return read_count(value, WIDEST_TEXT, &options->width);
}

static const char *set_poll(Options *options, const char *value)
{
    // This turns off a --poll of the settings file.
    if (strcmp(value, "0") == 0) {
        options->poll_seconds = 0;
        return NULL;
    }
    return clock_parse_interval(value, SHORTEST_POLL_SECONDS, &options->poll_seconds);
}

static const char *set_count(Options *options, const char *value)
{
    return read_count(value, INT32_MAX, &options->count);
}

static const char *set_timeout(Options *options, const char *value)
{
    return clock_parse_interval(value, SHORTEST_DELAY_SECONDS, &options->timeout_seconds);
}

static const char *set_wait(Options *options, const char *value)
{
    options->wait_seconds = INFINITY;
    return value ? clock_parse_duration(value, &options->wait_seconds) : NULL;
}

static const char *read_limit(const char *value, Figure *limit)
{
    *limit = figure_of(0);
    // Zero needs no unit.
    return strcmp(value, "0") == 0 ? NULL : size_parse(value, &limit->bytes);
}

static const char *set_max_gpu(Options *options, const char *value)
{
    return read_limit(value, &options->max_gpu);
}

static const char *set_max_unfreed(Options *options, const char *value)
{
    return read_limit(value, &options->max_unfreed);
}

static const char *add_hosts(Options *options, const char *value)
{
    bool is_none = strcmp(value, "none") == 0;
    if (!options->started_lists.hosts || is_none)
        options->host_lists.count = 0;
    options->started_lists.hosts = true;
    if (!is_none)
        *SPAN_PUSH(&options->arena, options->host_lists) = value;
    return NULL;
}

static const char *set_remote_command(Options *options, const char *value)
{
    options->remote_command = value;
    return *value ? NULL : "expected the path of gpumemtop on the hosts";
}

static const char *set_config(Options *options, const char *value)
{
    options->config = arena_string(&options->arena, value);
    return NULL;
}

static bool save_delay(const Settings *settings, Buffer *value)
{
    buffer_printf(value, "%g", settings->delay_seconds);
    return settings->delay_seconds != DEFAULT_DELAY_SECONDS;
}

static bool save_sort(const Settings *settings, Buffer *value)
{
    buffer_add(value, settings->view.sort->key);
    return settings->view.sort != view_default().sort;
}

static bool save_columns(const Settings *settings, Buffer *value)
{
    const ColumnChoice *choice = &settings->view.columns;
    const char *plus = choice->with_defaults ? "+" : "";
    for (size_t i = 0; i < choice->count; i++)
        buffer_printf(value, "%s%s%s", i > 0 ? "," : "", plus, choice->items[i]->key);
    return choice->count > 0;
}

static bool save_group_by(const Settings *settings, Buffer *value)
{
    buffer_add(value, GROUP_BY_NAMES[settings->view.group_by]);
    return settings->view.group_by != GROUP_NONE;
}

static bool save_units(const Settings *settings, Buffer *value)
{
    buffer_add(value, UNITS_NAMES[settings->view.units]);
    return settings->view.units != UNITS_AUTO;
}

// Sets of commands.
enum {
    WATCH = 1 << COMMAND_WATCH,
    EXPLAIN = 1 << COMMAND_EXPLAIN,
    FIT = 1 << COMMAND_FIT,
    PROBE = 1 << COMMAND_PROBE,
    RUN = 1 << COMMAND_RUN,
    REPLAY = 1 << COMMAND_REPLAY,
    REPORT = 1 << COMMAND_REPORT,
    LOG_READERS = REPLAY | REPORT,
    VIEWS = WATCH | REPLAY,
    ALL = (1 << COMMAND_COUNT) - 1,
};

#define FLAG(member) .flag_offset = offsetof(Options, member)

// clang-format off
static const Option TABLE[] = {
    {"batch", 'b', NULL, "print samples instead of showing the live view",
     VIEWS, NOT_A_SETTING, FLAG(batch)},
    {"iterations", 'n', "N", "print N samples, then exit; implies -b",
     VIEWS, NOT_A_SETTING, .apply = set_iterations},
    {"delay", 'd', "SECONDS", "time between samples (default 1, at least 0.01)",
     VIEWS, SAVED_SETTING, .apply = set_delay, .save = save_delay},
    {"format", 0, "FORMAT", "print text, csv, json or prometheus; implies -b",
     ALL, NOT_A_SETTING, .apply = set_format},
    {"table", 0, "TABLE", "print processes, gpus, groups or host as CSV",
     VIEWS | REPORT, NOT_A_SETTING, .apply = set_table},
    {"output", 0, "FILE", "append to FILE, or replace its metrics; .zst compresses",
     ALL, NOT_A_SETTING, .apply = set_output, .keeps_spaces = true},
    {"log", 0, "FILE", "also record the samples in FILE, as JSON; implies -b",
     WATCH, NOT_A_SETTING, .apply = set_log, .keeps_spaces = true},
    {"keep", 0, "TIME", "remove the parts of a .zst log that are older than TIME",
     WATCH, NOT_A_SETTING, .apply = set_keep},
    {"hosts", 0, "LIST", "watch these hosts over ssh: a,b,c or gpu[1-8] or @FILE",
     WATCH | FIT | REPORT, SETTING, .apply = add_hosts},
    {"remote-command", 0, "PATH", "where gpumemtop is on those hosts",
     WATCH | FIT, SETTING, .apply = set_remote_command},
    {"since", 0, "TIME", "read a log from TIME on: 03:00, yesterday, 2h, a date",
     LOG_READERS, NOT_A_SETTING, .apply = set_since},
    {"until", 0, "TIME", "read a log up to TIME",
     LOG_READERS, NOT_A_SETTING, .apply = set_until},
    {"sort", 'o', "COLUMN", "sort by this column (default gpu_mem)",
     VIEWS, SAVED_SETTING, .apply = set_sort, .save = save_sort},
    {"reverse", 'r', NULL, "reverse the sort order",
     VIEWS, SAVED_SETTING, FLAG(settings.view.reverse)},
    {"pid", 'p', "LIST", "show only these processes, even if they use no GPU",
     VIEWS, NOT_A_SETTING, .apply = add_pids},
    {"user", 'u', "LIST", "show only these users' processes",
     VIEWS | REPORT, SETTING, .apply = add_users},
    {"filter", 'F', "TEXT", "show only commands, users, PIDs or containers with TEXT",
     VIEWS, SETTING, .apply = set_filter, .keeps_spaces = true},
    {"gpu", 'i', "LIST", "consider only these GPUs, given by index or UUID",
     VIEWS | FIT | PROBE | REPORT, SETTING, .apply = add_gpus},
    {"all", 'a', NULL, "show every process, not only those that use a GPU",
     VIEWS | EXPLAIN | RUN | REPORT, SAVED_SETTING, FLAG(settings.view.filter.all)},
    {"columns", 0, "LIST", "show these columns; +LIST adds them to the defaults",
     VIEWS, SAVED_SETTING, .apply = set_columns, .save = save_columns},
    {"tree", 't', NULL, "show each child under its parent",
     VIEWS, SAVED_SETTING, FLAG(settings.view.tree)},
    {"group-by", 0, "WHAT", "show totals by job, user or container",
     VIEWS, SAVED_SETTING, .apply = set_group_by, .save = save_group_by},
    {"units", 0, "UNIT", "show sizes in B, KiB, MiB or GiB (default auto)",
     ALL, SAVED_SETTING, .apply = set_units, .save = save_units},
    {"width", 'w', "N", "cut lines of text output at N columns",
     VIEWS | EXPLAIN | REPORT, NOT_A_SETTING, .apply = set_width},
    {"poll", 0, "SECONDS", "also read GPU memory between samples, to catch spikes",
     WATCH | RUN, SETTING, .apply = set_poll},
    {"short-command", 0, NULL, "hide the commands' arguments, which may hold secrets",
     ALL, SAVED_SETTING, FLAG(settings.view.short_command)},
    {"count", 0, "N", "for fit: how many GPUs are needed (default 1)",
     FIT, NOT_A_SETTING, .apply = set_count},
    {"idle", 0, NULL, "for fit: only GPUs that nobody is computing on",
     FIT, NOT_A_SETTING, FLAG(idle_only)},
    {"index", 0, NULL, "for fit: print nvidia-smi's indices, not UUIDs",
     FIT, NOT_A_SETTING, FLAG(print_indices)},
    {"wait", 0, "TIME", "for fit: wait until it fits, or for at most TIME",
     FIT, NOT_A_SETTING, .apply = set_wait, .value_is_optional = true},
    {"trace", 0, NULL, "for run: show what is inside the command's GPU memory",
     RUN, NOT_A_SETTING, FLAG(trace)},
    {"max-gpu", 0, "SIZE", "for run: exit 123 if its GPU memory exceeds SIZE",
     RUN, NOT_A_SETTING, .apply = set_max_gpu},
    {"max-unfreed", 0, "SIZE", "for run: trace; exit 123 if over SIZE is never freed",
     RUN, NOT_A_SETTING, .apply = set_max_unfreed},
    {"timeout", 0, "SECONDS", "how long to wait for a slow driver or host (default 60)",
     ALL & ~LOG_READERS, SETTING, .apply = set_timeout},
    {"readonly", 0, NULL, "do not allow sending signals from the live view",
     VIEWS, SETTING, FLAG(settings.readonly)},
    {"no-mouse", 0, NULL, "do not use the mouse, so that you can select text",
     VIEWS, SETTING, FLAG(settings.no_mouse)},
    {"no-color", 0, NULL, "do not use colours; setting NO_COLOR does the same",
     ALL, SETTING, FLAG(settings.no_color)},
    {"no-plots", 0, NULL, "start with the plots turned off",
     VIEWS, SAVED_SETTING, FLAG(settings.no_plots)},
    {"ascii", 0, NULL, "draw with ASCII characters only",
     ALL, SETTING, FLAG(settings.ascii)},
    {"config", 0, "FILE", "use FILE as the live view's settings file",
     VIEWS, NOT_A_SETTING, .apply = set_config, .keeps_spaces = true},
    {"list-columns", 'O', NULL, "list the columns",
     ALL, NOT_A_SETTING, FLAG(list_columns)},
    {"list-keys", 0, NULL, "list the keys of the live view",
     ALL, NOT_A_SETTING, FLAG(list_keys)},
    {"help", 'h', NULL, "show this help",
     ALL, NOT_A_SETTING, FLAG(help)},
    {"version", 'V', NULL, "show the version",
     ALL, NOT_A_SETTING, FLAG(version)},
};
// clang-format on

const OptionTable OPTIONS = {TABLE, COUNT_OF(TABLE)};

bool command_shows_samples(Command command)
{
    return command == COMMAND_WATCH || command == COMMAND_REPLAY;
}

const Option *option_named(const char *name)
{
    FOR_EACH (option, OPTIONS)
        if (text_is_name(name, option->name))
            return option;
    return NULL;
}

bool option_applies_to(const Option *option, Command command)
{
    return (option->commands & (1U << command)) != 0;
}

static bool is_flag(const Option *option)
{
    return !option->argument;
}

static bool *flag_in(Options *options, const Option *option)
{
    return (bool *)((char *)options + option->flag_offset);
}

static const char *set_flag(bool *flag, const char *value)
{
    static const struct {
        const char *word;
        bool means;
    } ANSWERS[] = {{"yes", true}, {"true", true},   {"on", true},   {"1", true},
                   {"no", false}, {"false", false}, {"off", false}, {"0", false}};
    for (size_t i = 0; i < COUNT_OF(ANSWERS); i++) {
        if (strcasecmp(value, ANSWERS[i].word) == 0) {
            *flag = ANSWERS[i].means;
            return NULL;
        }
    }
    return "expected yes or no";
}

const char *option_apply(Options *options, const Option *option, const char *value)
{
    if (!value && option->value_is_optional)
        return option->apply(options, NULL);
    if (!value && !is_flag(option))
        return arena_printf(&options->arena, "--%s needs a value: %s", option->name, option->argument);
    value = text_or(value, "yes");
    if (!option->keeps_spaces)
        value = text_trim(writable_copy(options, value));
    const char *problem =
        is_flag(option) ? set_flag(flag_in(options, option), value) : option->apply(options, value);
    if (!problem)
        return NULL;
    return arena_printf(&options->arena, "--%s '%.60s': %s", option->name, value, problem);
}

void option_save(const Option *option, const Settings *settings, Buffer *out)
{
    if (option->setting != SAVED_SETTING)
        return;
    if (is_flag(option)) {
        Options options = {.settings = *settings};
        if (*flag_in(&options, option))
            buffer_printf(out, "--%s\n", option->name);
        return;
    }
    Buffer value = {0};
    bool differs_from_default = option->save(settings, &value);
    if (differs_from_default)
        buffer_printf(out, "--%s=%s\n", option->name, value.bytes);
    buffer_free(&value);
}
