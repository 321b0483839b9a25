// The table of options. The command line, the settings file and --help all derive from it.
#pragma once

#include "gpumemtop/format/format.h"
#include "gpumemtop/ui/ui.h"

static const double DEFAULT_DELAY_SECONDS = 1;

typedef enum {
    COMMAND_WATCH,
    COMMAND_EXPLAIN,
    COMMAND_FIT,
    COMMAND_PROBE,
    COMMAND_RUN,
    COMMAND_REPLAY,
    COMMAND_COUNT
} Command;
typedef enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_PROMETHEUS, FORMAT_COUNT } Format;

typedef struct {
    Arena arena;
    Command command;
    char **operands; // after the command's name; terminated by NULL
    bool help, version, list_columns, list_keys;
    Settings settings; // its delay is 0 and its sort NULL unless they were given
    bool batch, format_given, table_given;
    Format format;
    CsvTable table;
    uint64_t iterations; // 0: for ever
    uint64_t count, width;
    double poll_seconds, timeout_seconds;
    const char *output, *config;
} Options;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order in which the table reads best
typedef struct {
    const char *name;
    char letter;
    const char *argument; // NULL for a flag
    const char *help;
    unsigned commands; // a bit for each command that takes it, and IN_SETTINGS
    // Returns NULL, or what is wrong with the value. A plain flag has `flag_offset` instead.
    const char *(*apply)(Options *options, const char *value);
    size_t flag_offset;
    // For those that W saves: appends the value, and returns whether it differs from the default.
    bool (*save)(const Settings *settings, Buffer *value);
} Option;

enum { IN_SETTINGS = 1 << COMMAND_COUNT, SAVED_FLAG = IN_SETTINGS << 1 };

typedef struct {
    const Option *items;
    size_t count;
} OptionTable;
extern const OptionTable OPTIONS;
extern const char *const COMMAND_NAMES[COMMAND_COUNT];
extern const char *const FORMAT_NAMES[FORMAT_COUNT];

const Option *option_named(const char *name);
// `value` is NULL if none was given. Returns NULL, or a sentence that names the option and the cause.
const char *option_apply(Options *options, const Option *option, const char *value);
// For W: whether the option is one that it saves, and its line unless that would only say the default.
bool option_is_saved(const Option *option);
void option_save(const Option *option, const Settings *settings, Buffer *out);
