#include "gpumemtop/app/options.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <stdio.h>
#include <string.h>

static const double SHORTEST_POLL_SECONDS = 0.001;
enum { WIDEST_TEXT = 1000000 };

const char *const COMMAND_NAMES[COMMAND_COUNT] = {NULL, "explain", "fit", "probe", "run", "replay"};
const char *const FORMAT_NAMES[FORMAT_COUNT] = {"text", "csv", "json", "prometheus"};
static const char *const TABLE_NAMES[TABLE_KIND_COUNT] = {"processes", "gpus", "groups", "host"};

static const char *choose(Options *options, const char *value, const char *const *names, unsigned count,
                          unsigned *chosen)
{
    const char *expected = "expected";
    for (unsigned i = 0; i < count; i++) {
        if (strcasecmp(value, names[i]) == 0) {
            *chosen = i;
            return NULL;
        }
        expected = arena_printf(&options->arena, "%s%s %s", expected,
                                i == 0 ? "" : (i + 1 == count ? " or" : ","), names[i]);
    }
    return expected;
}

static const char *read_count(const char *value, uint64_t max, uint64_t *count)
{
    return text_to_number(value, max, count) && *count > 0 ? NULL : "expected a whole number from 1 up";
}

static const char *copy_text(char *field, size_t size, const char *value)
{
    char *clean = text_cleaned(value, strlen(value));
    bool fits = (size_t)snprintf(field, size, "%s", clean) < size;
    free(clean);
    return fits ? NULL : "it is too long";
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
    options->batch = options->format_given = true;
    return choose(options, value, FORMAT_NAMES, FORMAT_COUNT, &options->format);
}

static const char *set_table(Options *options, const char *value)
{
    options->batch = options->table_given = true;
    return choose(options, value, TABLE_NAMES, TABLE_KIND_COUNT, &options->table);
}

static const char *set_output(Options *options, const char *value)
{
    options->batch = true;
    options->output = strcmp(value, "-") == 0 ? NULL : arena_string(&options->arena, value);
    return *value ? NULL : "expected a file name";
}

static const char *set_sort(Options *options, const char *value)
{
    options->settings.view.sort = column_named(value);
    return options->settings.view.sort ? NULL : "no such column; --list-columns names them";
}

static const char *add_pids(Options *options, const char *value)
{
    PidList *pids = &options->settings.view.filter.pids;
    char *rest = (char *)arena_string(&options->arena, value);
    bool any = false;
    for (const char *item = NULL; (item = strtok_r(rest, ", \t\r\n", &rest)); any = true) {
        uint64_t pid = 0;
        if (!text_to_number(item, MAX_PID, &pid) || pid == 0)
            return "expected process IDs, such as 829,854";
        if (!pid_list_has(*pids, (int32_t)pid))
            pid_list_add(&options->arena, pids, (int32_t)pid);
    }
    return any ? NULL : "expected process IDs, such as 829,854";
}

static const char *set_user(Options *options, const char *value)
{
    return !*value ? "expected a user's name or number"
                   : copy_text(options->settings.view.filter.user, MAX_FILTER_BYTES, value);
}

static const char *set_filter(Options *options, const char *value)
{
    return copy_text(options->settings.view.filter.text, MAX_FILTER_BYTES, value);
}

static const char *set_gpus(Options *options, const char *value)
{
    char *gpus = options->settings.view.filter.gpus;
    const char *problem = copy_text(gpus, MAX_GPU_LIST_BYTES, value);
    return problem || gpu_list_is_valid(gpus) ? problem : "expected GPU indices or UUIDs, such as 0,2";
}

static const char *set_columns(Options *options, const char *value)
{
    ColumnChoice *choice = &options->settings.view.columns;
    *choice = (ColumnChoice){.with_defaults = *value == '+'};
    char *rest = (char *)arena_string(&options->arena, value);
    for (const char *key = NULL; (key = strtok_r(rest, ", \t+", &rest));) {
        if (!column_named(key))
            return arena_printf(&options->arena, "there is no column '%s'; --list-columns names them", key);
        column_choice_add(choice, column_named(key));
    }
    return choice->count ? NULL : "expected columns, such as pid,gpu_mem or +pss";
}

static const char *set_group_by(Options *options, const char *value)
{
    return choose(options, value, GROUP_BY_NAMES, GROUP_BY_COUNT, &options->settings.view.group_by);
}

// As in a SIZE, M and MB mean MiB.
static const char *set_units(Options *options, const char *value)
{
    uint64_t unit = 0;
    if (!size_parse(arena_printf(&options->arena, "1 %s", value), &unit))
        for (unsigned units = UNITS_B; units < UNITS_COUNT; units++)
            value = unit == UINT64_C(1) << 10 * (units - UNITS_B) ? UNITS_NAMES[units] : value;
    return choose(options, value, UNITS_NAMES, UNITS_COUNT, &options->settings.view.units);
}

static const char *set_width(Options *options, const char *value)
{
    return read_count(value, WIDEST_TEXT, &options->width);
}

static const char *set_poll(Options *options, const char *value)
{
    options->poll_seconds = 0;
    return strcmp(value, "0") == 0
               ? NULL
               : clock_parse_interval(value, SHORTEST_POLL_SECONDS, &options->poll_seconds);
}

static const char *set_count(Options *options, const char *value)
{
    return read_count(value, INT32_MAX, &options->count);
}

static const char *set_timeout(Options *options, const char *value)
{
    return clock_parse_interval(value, SHORTEST_DELAY_SECONDS, &options->timeout_seconds);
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
    for (size_t i = 0; i < choice->count; i++)
        buffer_printf(value, "%s%s%s", i ? "," : "", choice->with_defaults ? "+" : "", choice->items[i]->key);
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

enum {
    WATCH = 1 << COMMAND_WATCH,
    EXPLAIN = 1 << COMMAND_EXPLAIN,
    FIT = 1 << COMMAND_FIT,
    PROBE = 1 << COMMAND_PROBE,
    RUN = 1 << COMMAND_RUN,
    VIEWS = WATCH | 1 << COMMAND_REPLAY,
    ALL = IN_SETTINGS - 1,
    SETTING = VIEWS | IN_SETTINGS,
};

#define VALUE(apply) apply, 0, NULL
#define SAVED(apply, save) apply, 0, save
#define FLAG(member) NULL, offsetof(Options, member), NULL

static const Option TABLE[] = {
    {"batch", 'b', NULL, "print samples instead of showing the live view", VIEWS, FLAG(batch)},
    {"iterations", 'n', "N", "print N samples, then stop", VIEWS, VALUE(set_iterations)},
    {"delay", 'd', "SECONDS", "between samples; 0.01 and up, default 1", SETTING,
     SAVED(set_delay, save_delay)},
    {"format", 0, "FORMAT", "text, csv, json or prometheus; implies -b", ALL, VALUE(set_format)},
    {"table", 0, "TABLE", "for CSV: processes, gpus, groups or host", VIEWS, VALUE(set_table)},
    {"output", 0, "FILE", "append there; for prometheus, replace it", ALL, VALUE(set_output)},
    {"sort", 'o', "KEY", "sort by this column; default gpu_mem", SETTING, SAVED(set_sort, save_sort)},
    {"reverse", 'r', NULL, "reverse the order", SETTING | SAVED_FLAG, FLAG(settings.view.reverse)},
    {"pid", 'p', "LIST", "only these processes, GPU or not", VIEWS, VALUE(add_pids)},
    {"user", 'u', "USER", "only this user's processes", SETTING, VALUE(set_user)},
    {"filter", 'F', "TEXT", "only with TEXT in command, user, PID or container", SETTING, VALUE(set_filter)},
    {"gpu", 'i', "LIST", "only these GPUs, by index or UUID", SETTING | FIT, VALUE(set_gpus)},
    {"all", 'a', NULL, "every process; for explain, every mapping", SETTING | SAVED_FLAG | EXPLAIN,
     FLAG(settings.view.filter.all)},
    {"columns", 0, "LIST", "these columns; +KEY adds to the default set", SETTING,
     SAVED(set_columns, save_columns)},
    {"tree", 't', NULL, "children under their parents", SETTING | SAVED_FLAG, FLAG(settings.view.tree)},
    {"group-by", 0, "WHAT", "totals by job, user or container", SETTING, SAVED(set_group_by, save_group_by)},
    {"units", 0, "UNIT", "auto, B, KiB, MiB or GiB", ALL | IN_SETTINGS, SAVED(set_units, save_units)},
    {"width", 'w', "N", "cut text to N columns", VIEWS | EXPLAIN, VALUE(set_width)},
    {"poll", 0, "SECONDS", "also read GPU memory between samples, for peaks", WATCH | RUN | IN_SETTINGS,
     VALUE(set_poll)},
    {"short-command", 0, NULL, "names without arguments, which may hold secrets",
     ALL | IN_SETTINGS | SAVED_FLAG, FLAG(settings.view.short_command)},
    {"count", 0, "N", "for fit: how many GPUs are needed", FIT, VALUE(set_count)},
    {"timeout", 0, "SECONDS", "for probe: the limit of each step; default 20", PROBE, VALUE(set_timeout)},
    {"readonly", 0, NULL, "send no signals", SETTING, FLAG(settings.readonly)},
    {"no-mouse", 0, NULL, "leave the mouse to the terminal", SETTING, FLAG(settings.no_mouse)},
    {"no-color", 0, NULL, "no colours; NO_COLOR does the same", ALL | IN_SETTINGS, FLAG(settings.no_color)},
    {"no-plots", 0, NULL, "start with the plots off", SETTING | SAVED_FLAG, FLAG(settings.no_plots)},
    {"ascii", 0, NULL, "draw with ASCII only", ALL | IN_SETTINGS, FLAG(settings.ascii)},
    {"config", 0, "FILE", "the live view's settings file", VIEWS, VALUE(set_config)},
    {"list-columns", 'O', NULL, "list the columns", ALL, FLAG(list_columns)},
    {"list-keys", 0, NULL, "list the live view's keys", ALL, FLAG(list_keys)},
    {"help", 'h', NULL, "show this help", ALL, FLAG(help)},
    {"version", 'V', NULL, "show the version", ALL, FLAG(version)},
};

const OptionTable OPTIONS = {TABLE, COUNT_OF(TABLE)};

const Option *option_named(const char *name)
{
    FOR_EACH (option, OPTIONS)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static const char *apply_flag(Options *options, const Option *option, const char *value)
{
    static const char *const ANSWERS[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    unsigned answer = 1;
    if (value && choose(options, value, ANSWERS, COUNT_OF(ANSWERS), &answer))
        return "expected yes or no";
    *(bool *)((char *)options + option->flag_offset) = answer % 2;
    return NULL;
}

const char *option_apply(Options *options, const Option *option, const char *value)
{
    if (option->argument && !value)
        return arena_printf(&options->arena, "--%s needs a value: %s", option->name, option->argument);
    // Spaces can be meant in a file name or a search text.
    bool verbatim = option->apply == set_filter || option->apply == set_output || option->apply == set_config;
    if (value && !verbatim)
        value = text_trim((char *)arena_string(&options->arena, value));
    const char *problem = option->apply ? option->apply(options, value) : apply_flag(options, option, value);
    return problem ? arena_printf(&options->arena, "--%s '%.60s': %s", option->name, value, problem) : NULL;
}

bool option_is_saved(const Option *option)
{
    return option->save || (option->commands & SAVED_FLAG);
}

void option_save(const Option *option, const Settings *settings, Buffer *out)
{
    Buffer value = {0};
    if (option->save && option->save(settings, &value))
        buffer_printf(out, "--%s=%s\n", option->name, value.bytes);
    if ((option->commands & SAVED_FLAG) &&
        *(const bool *)((const char *)settings + option->flag_offset - offsetof(Options, settings)))
        buffer_printf(out, "--%s\n", option->name);
    buffer_free(&value);
}
