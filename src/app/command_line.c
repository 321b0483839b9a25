#include "gpumemtop/app/command_line.h"

#include "gpumemtop/base/text.h"

#include <getopt.h>
#include <pwd.h>
#include <string.h>

enum { MAX_OPTIONS = 64, FIRST_LONG_CODE = 256, OPERAND_CODE = 1, HELP_COLUMN = 25 };

typedef struct {
    struct option longs[MAX_OPTIONS + 1];
    char shorts[2 * MAX_OPTIONS + 3];
} GetoptTables;

static void fill_tables(GetoptTables *tables)
{
    // "-" gives operands in their order, and ":" leaves the messages to us.
    char *letter = stpcpy(tables->shorts, "-:");
    for (size_t i = 0; i < OPTIONS.count; i++) {
        const Option *option = &OPTIONS.items[i];
        tables->longs[i] =
            (struct option){option->name, option->argument ? required_argument : optional_argument, NULL,
                            FIRST_LONG_CODE + (int)i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->argument)
            *letter++ = ':';
    }
}

static const Option *option_of(int code)
{
    FOR_EACH (option, OPTIONS)
        if (code && (option->letter == code || option - OPTIONS.items == code - FIRST_LONG_CODE))
            return option;
    return NULL;
}

static const char *take_command(Options *options, const char *word)
{
    if (strcmp(word, "help") == 0) {
        options->help = true;
        return NULL;
    }
    for (unsigned command = COMMAND_WATCH + 1; command < COMMAND_COUNT; command++) {
        if (strcmp(word, COMMAND_NAMES[command]) == 0) {
            options->command = command;
            return NULL;
        }
    }
    return arena_printf(&options->arena,
                        "unknown command '%.60s'; the commands are explain, fit, probe, run and replay",
                        word);
}

static const char *take_option(Options *options, int code, const char *argument, bool given[MAX_OPTIONS])
{
    const Option *option = option_of(code == ':' ? optopt : code);
    if (!option && optopt > 0 && optopt < FIRST_LONG_CODE)
        return arena_printf(&options->arena, "unknown option '-%c'; see --help", optopt);
    if (!option)
        return arena_printf(&options->arena, "unknown option '%.60s'; see --help", argument);
    given[option - OPTIONS.items] = true;
    return option_apply(options, option, code == ':' ? NULL : optarg);
}

static const char *check_combination(Options *options, const bool given[MAX_OPTIONS])
{
    const char *command = text_or(COMMAND_NAMES[options->command], "the live view or batch mode");
    FOR_EACH (option, OPTIONS)
        if (given[option - OPTIONS.items] && !(option->commands & 1U << options->command))
            return arena_printf(&options->arena, "--%s does not apply to %s", option->name, command);
    if (options->table_given && !options->format_given)
        options->format = FORMAT_CSV;
    bool shows_samples = options->command == COMMAND_WATCH || options->command == COMMAND_REPLAY;
    if (!shows_samples && options->format != FORMAT_TEXT && options->format != FORMAT_JSON)
        return arena_printf(&options->arena, "the formats of %s are text and json", command);
    if (options->table_given && options->format != FORMAT_CSV)
        return "--table applies only to --format csv";
    if (options->command == COMMAND_REPLAY && options->batch && options->settings.delay_seconds > 0)
        return "--delay does not apply to a printed log, which keeps its samples";
    View *view = &options->settings.view;
    if (options->table == TABLE_GROUPS && view->group_by == GROUP_NONE)
        view->group_by = GROUP_JOB;
    if (!options->table_given && view->group_by != GROUP_NONE)
        options->table = TABLE_GROUPS;
    // A recording's users are another machine's.
    uint64_t uid = 0;
    const char *user = view->filter.user;
    if (*user && options->command == COMMAND_WATCH && !text_to_number(user, UINT32_MAX, &uid) &&
        !getpwnam(user))
        return arena_printf(&options->arena, "--user '%s': no such user", user);
    return NULL;
}

const char *command_line_apply(Options *options, int argc, char **argv)
{
    GetoptTables tables = {0};
    fill_tables(&tables);
    bool given[MAX_OPTIONS] = {0};
    char **operand = options->operands = arena_zeroed(&options->arena, (size_t)argc + 1, sizeof(char *));
    const char *problem = NULL;
    optind = 0;
    for (int code = 0; (code = getopt_long(argc, argv, tables.shorts, tables.longs, NULL)) != -1;) {
        if (code != OPERAND_CODE) {
            problem = text_or(problem, take_option(options, code, argv[optind - 1], given));
        } else if (options->command == COMMAND_WATCH) {
            problem = text_or(problem, take_command(options, optarg));
        } else {
            *operand++ = optarg;
            // From the name of the command to run, all is that command's.
            if (options->command == COMMAND_RUN)
                break;
        }
    }
    while (optind < argc)
        *operand++ = argv[optind++];
    if (!problem && *options->operands &&
        (options->command == COMMAND_WATCH || options->command == COMMAND_PROBE))
        problem = arena_printf(&options->arena, "unexpected argument '%.60s'", *options->operands);
    return problem ? problem : check_combination(options, given);
}

// The table's own lines are written for the live view and batch mode.
static const char *help_for(const Option *option, Command command)
{
    if (command == COMMAND_WATCH || command == COMMAND_REPLAY)
        return option->help;
    if (option == option_named("format"))
        return "text or json";
    if (option == option_named("output"))
        return command == COMMAND_RUN ? "append the report there, not to stderr" : "append there";
    return option == option_named("poll") ? "between readings of GPU memory; default 0.01" : option->help;
}

void command_line_help(Command command, Buffer *out)
{
    buffer_add(out, "Usage: gpumemtop [OPTIONS]                 the live view of GPU and host memory\n"
                    "       gpumemtop -b [OPTIONS]              batch mode, for logs\n"
                    "       gpumemtop explain PID               what its VIRT and RSS are made of\n"
                    "       gpumemtop fit [--count N] SIZE      the GPUs with SIZE, such as 20G, free\n"
                    "       gpumemtop probe                     what a CUDA program sees and pays\n"
                    "       gpumemtop run [OPTIONS] -- COMMAND  run it and report its peaks\n"
                    "       gpumemtop replay FILE|-             view a JSON log; -b prints it\n");
    bool all = command == COMMAND_WATCH;
    buffer_printf(out, "\nOptions%s%s:\n", all ? "" : " of ", text_or(COMMAND_NAMES[command], ""));
    FOR_EACH (option, OPTIONS) {
        if (!all && !(option->commands & 1U << command))
            continue;
        size_t start = out->length;
        if (option->letter)
            buffer_printf(out, "  -%c, ", option->letter);
        buffer_printf(out, "%s--%s %s", option->letter ? "" : "      ", option->name,
                      text_or(option->argument, ""));
        buffer_repeat(out, ' ', size_minus(start + HELP_COLUMN, out->length));
        buffer_printf(out, "%s\n", help_for(option, command));
    }
    buffer_add(out, "\nIn the live view, h lists the keys. The full reference is man gpumemtop.\n"
                    "\nExamples:\n"
                    "  gpumemtop --group-by job                     whose job holds what\n"
                    "  gpumemtop explain 829                        why its VIRT is 28g\n"
                    "  gpumemtop run -- python3 train.py            how much it needs at most\n"
                    "  gpumemtop fit 20G                            the GPU that has room\n"
                    "  gpumemtop --format json --output gpu.log     record, and later:\n"
                    "  gpumemtop replay gpu.log\n");
}
