// Parses the arguments with getopt_long, and checks that they make sense together.
#include "gpumemtop/app/command_line.h"

#include "gpumemtop/base/text.h"

#include <getopt.h>
#include <string.h>

enum { MAX_OPTIONS = 64 };
// What getopt_long returns, apart from the letter of a short option.
enum {
    CODE_END = -1,
    CODE_OPERAND = 1,
    CODE_MISSING_VALUE = ':',
    CODE_FIRST_LONG = 256, // plus the option's position in the table
};

typedef struct {
    struct option longs[MAX_OPTIONS + 1];
    char shorts[2 * MAX_OPTIONS + 3];
} GetoptTables;

typedef struct {
    Options *options;
    bool given[MAX_OPTIONS]; // by position in the table
    size_t operand_count;
    const char *problem; // the first that was found
} Parser;

static void fill_tables(GetoptTables *tables)
{
    // "-" makes getopt return the operands in their order, and ":" leaves the error messages to us.
    char *letter = stpcpy(tables->shorts, "-:");
    for (size_t i = 0; i < OPTIONS.count; i++) {
        const Option *option = &OPTIONS.items[i];
        // A flag may have a value too, as in --tree=no.
        int has_arg = option->argument && !option->value_is_optional ? required_argument : optional_argument;
        tables->longs[i] = (struct option){option->name, has_arg, NULL, CODE_FIRST_LONG + (int)i};
        if (!option->letter)
            continue;
        *letter++ = option->letter;
        if (option->argument)
            *letter++ = ':';
    }
}

static const Option *option_of_code(int code)
{
    if (code >= CODE_FIRST_LONG)
        return &OPTIONS.items[code - CODE_FIRST_LONG];
    FOR_EACH (option, OPTIONS)
        if (option->letter && option->letter == code)
            return option;
    return NULL;
}

static const char *take_command(Options *options, const char *word)
{
    if (strcmp(word, "help") == 0) {
        options->help = true;
        return NULL;
    }
    for (Command command = 0; command < COMMAND_COUNT; command++) {
        if (text_equal(word, COMMAND_NAMES[command])) {
            options->command = command;
            return NULL;
        }
    }
    if (options->started_lists.hosts)
        return arena_printf(
            &options->arena,
            "unknown command '%.60s'; if it is a host, join the hosts with commas, as in a,b,c", word);
    return arena_printf(
        &options->arena,
        "unknown command '%.60s'; the commands are explain, fit, probe, run, replay and report", word);
}

// `word` is the argument that getopt has just read.
static const char *take_option(Parser *parser, int code, const char *word)
{
    Options *options = parser->options;
    bool lacks_value = code == CODE_MISSING_VALUE;
    const Option *option = option_of_code(lacks_value ? optopt : code);
    if (option) {
        parser->given[option - OPTIONS.items] = true;
        return option_apply(options, option, lacks_value ? NULL : optarg);
    }
    bool is_letter = optopt > 0 && optopt < CODE_FIRST_LONG;
    if (is_letter)
        return arena_printf(&options->arena, "unknown option '-%c'; see --help", optopt);
    return arena_printf(&options->arena, "unknown option '%.60s'; see --help", word);
}

static void take_operand(Parser *parser, char *word)
{
    parser->options->operands[parser->operand_count++] = word;
}

// It goes on after a mistake, to find out which command was meant.
static void parse(Parser *parser, int argc, char **argv)
{
    Options *options = parser->options;
    GetoptTables tables = {0};
    fill_tables(&tables);
    optind = 0;
    for (;;) {
        int code = getopt_long(argc, argv, tables.shorts, tables.longs, NULL);
        if (code == CODE_END)
            break;
        if (code != CODE_OPERAND) {
            parser->problem = text_or(parser->problem, take_option(parser, code, argv[optind - 1]));
        } else if (options->command == COMMAND_WATCH) {
            parser->problem = text_or(parser->problem, take_command(options, optarg));
        } else {
            take_operand(parser, optarg);
            // This is the program to run, and all that follows are that program's arguments.
            if (options->command == COMMAND_RUN)
                break;
        }
    }
    for (int i = optind; i < argc; i++)
        take_operand(parser, argv[i]);
}

static const char *command_title(Command command)
{
    return text_or(COMMAND_NAMES[command], "the live view or batch mode");
}

// Whether the command takes each operand and option that it was given.
static const char *check_arguments(const Parser *parser)
{
    Options *options = parser->options;
    bool takes_operands = options->command != COMMAND_WATCH && options->command != COMMAND_PROBE;
    if (!takes_operands && parser->operand_count > 0)
        return arena_printf(&options->arena, "unexpected argument '%.60s'", options->operands[0]);
    FOR_EACH (option, OPTIONS)
        if (parser->given[option - OPTIONS.items] && !option_applies_to(option, options->command))
            return arena_printf(&options->arena, "--%s does not apply to %s", option->name,
                                command_title(options->command));
    return NULL;
}

static void add_implied_options(Options *options)
{
    if (options->table_name && !options->format_given)
        options->format = FORMAT_CSV;
    else if (output_path_is_compressed(options->output) && !options->format_given)
        options->format = FORMAT_JSON;
    View *view = &options->settings.view;
    if (options->table == TABLE_GROUPS && view->group_by == GROUP_NONE)
        view->group_by = GROUP_JOB;
    if (!options->table_name && view->group_by != GROUP_NONE)
        options->table = TABLE_GROUPS;
}

static const char *check_log_options(const Options *options)
{
    bool writes_samples = command_shows_samples(options->command) && options->format == FORMAT_JSON;
    if (output_path_is_compressed(options->output) && !writes_samples)
        return "only a JSON log can be compressed; for other output, use a name that does not end in .zst";
    if (options->keep_seconds > 0 && !output_path_is_compressed(text_or(options->log, options->output)))
        return options->log ? "--keep needs a compressed log, such as --log gpu.log.zst"
                            : "--keep needs a compressed log, such as --output gpu.log.zst";
    return NULL;
}

static const char *check_host_options(const Options *options)
{
    if (options->format == FORMAT_PROMETHEUS)
        return "--hosts gives no metrics; write them on each host, for its node_exporter to serve";
    if (options->settings.view.filter.pids.count > 0)
        return "--pid does not apply with --hosts, because each host has its own PIDs; try --filter";
    return NULL;
}

static const char *check_combination(Options *options)
{
    const char *problem = check_log_options(options);
    if (problem)
        return problem;
    bool is_report = options->command == COMMAND_REPORT;
    if (is_report && options->format == FORMAT_PROMETHEUS)
        return "report supports only the formats text, json and csv";
    bool is_text_or_json = options->format == FORMAT_TEXT || options->format == FORMAT_JSON;
    if (!is_text_or_json && !is_report && !command_shows_samples(options->command))
        return arena_printf(&options->arena, "%s supports only the formats text and json",
                            command_title(options->command));
    if (options->table_name && options->format != FORMAT_CSV)
        return "--table applies only to --format csv";
    bool prints_log = options->command == COMMAND_REPLAY && options->batch;
    if (prints_log && options->settings.delay_seconds > 0)
        return "--delay does not apply when a log is printed, because its samples are printed as recorded";
    return options->host_lists.count > 0 ? check_host_options(options) : NULL;
}

const char *command_line_apply(Options *options, int argc, char **argv)
{
    Parser parser = {.options = options};
    options->operands = arena_zeroed(&options->arena, (size_t)argc + 1, sizeof(char *));
    memset(&options->started_lists, 0, sizeof options->started_lists);
    parse(&parser, argc, argv);
    if (parser.problem)
        return parser.problem;
    const char *problem = check_arguments(&parser);
    if (!problem)
        problem = options_choose_table(options);
    if (problem)
        return problem;
    add_implied_options(options);
    return check_combination(options);
}
