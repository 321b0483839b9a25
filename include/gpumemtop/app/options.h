// The table of options. The command line, the settings file and --help all derive from it.
#pragma once

#include "gpumemtop/base/period.h"
#include "gpumemtop/format/format.h"
#include "gpumemtop/format/report_format.h"
#include "gpumemtop/ui/ui.h" // for Settings

static const double DEFAULT_DELAY_SECONDS = 1;
// Without persistence mode the driver takes up to 3 seconds to start each GPU, and a server may have 16.
static const double DEFAULT_TIMEOUT_SECONDS = 60;

typedef enum {
    COMMAND_WATCH, // no command was named: the live view or batch mode
    COMMAND_EXPLAIN,
    COMMAND_FIT,
    COMMAND_PROBE,
    COMMAND_RUN,
    COMMAND_REPLAY,
    COMMAND_REPORT,
    COMMAND_COUNT
} Command;
extern const char *const COMMAND_NAMES[COMMAND_COUNT];

typedef enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_PROMETHEUS, FORMAT_COUNT } Format;
extern const char *const FORMAT_NAMES[FORMAT_COUNT];

// What the user has asked for. A number that was not given is 0, and a path that was not given is NULL.
typedef struct {
    Arena arena;
    Command command;
    char **operands; // the arguments after the command's name; terminated by NULL
    bool help, version, list_columns, list_keys;
    Settings settings;
    bool batch, format_given;
    // The lists that have been given so far. Given again, a list grows; but the command line starts afresh,
    // so that it overrides the settings file.
    struct {
        bool gpus, users, hosts;
    } started_lists;
    // The values of --hosts. They become `settings.hosts` only at the end, because a file that they name may
    // be a pipe, which can be read only once.
    SPAN(const char *) host_lists;
    const char *remote_command;
    bool idle_only, print_indices;
    bool trace;
    Figure max_gpu, max_unfreed; // unknown if not given
    Format format;
    const char *table_name; // options_choose_table makes one of the next two of it
    CsvTable table;
    ReportTable report_table;
    TypedTime since, until;
    uint64_t iterations, count, width;
    double poll_seconds, timeout_seconds, keep_seconds;
    double wait_seconds; // INFINITY for --wait without a time
    const char *output, *log, *config;
} Options;

// What an option has to do with the live view's settings file.
typedef enum {
    NOT_A_SETTING,
    SETTING,       // the file may have it
    SAVED_SETTING, // the file may have it, and the key W writes it there
} SettingKind;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order in which the table reads best
typedef struct {
    const char *name;
    char letter;          // 0 if it has none
    const char *argument; // what --help calls its value; NULL for a flag
    const char *help;     // one line
    unsigned commands;    // a bit for each command that takes it
    SettingKind setting;
    // For a flag: where its bool is in Options.
    size_t flag_offset;
    // For an option with a value: stores the value. Returns NULL, or what is wrong with it.
    const char *(*apply)(Options *options, const char *value);
    bool keeps_spaces;      // spaces around the value are part of it, as in a file name
    bool value_is_optional; // then `apply` gets NULL if there is none, and a value must follow an equals sign
    // For a saved setting with a value: appends the value, and returns whether it differs from the default.
    bool (*save)(const Settings *settings, Buffer *value);
} Option;

typedef struct {
    const Option *items;
    size_t count;
} OptionTable;
extern const OptionTable OPTIONS;

// Whether the command is the live view, batch mode or replay.
bool command_shows_samples(Command command);

// Whether a file of this name is written compressed. The path may be NULL.
bool output_path_is_compressed(const char *path);
// Which tables there are depends on the command. Returns NULL, or what is wrong with --table.
const char *options_choose_table(Options *options);

// NULL if there is no such option.
const Option *option_named(const char *name);
bool option_applies_to(const Option *option, Command command);
// `value` is NULL if none was given. Returns NULL, or a message that names the option and what is wrong.
const char *option_apply(Options *options, const Option *option, const char *value);
// Appends the option's line of the settings file, if it is a saved setting and is not at its default.
void option_save(const Option *option, const Settings *settings, Buffer *out);
