// What gpumemtop prints about itself: --help, --version, --list-keys and --list-columns.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/output.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/ui/ui.h"

// Where the description of an option starts. No line may be longer than 80 columns.
enum { DESCRIPTION_COLUMN = 25 };

static const char USAGE[] =
    "Usage: gpumemtop [-b] [OPTIONS]            show GPU and host memory; -b prints\n"
    "       gpumemtop --hosts A,B,C             show several servers on one screen\n"
    "       gpumemtop explain PID               show what makes up its VIRT and RSS\n"
    "       gpumemtop fit [--count N] SIZE      find a GPU that has SIZE free\n"
    "       gpumemtop probe                     show CUDA's free memory and context\n"
    "       gpumemtop run [OPTIONS] -- COMMAND  run it, and report its peak memory\n"
    "       gpumemtop replay FILE...|-          view a JSON log, or print it with -b\n"
    "       gpumemtop report FILE...|-          sum up a log: use by user, and events\n";

static const char CLOSING[] =
    "In the live view, press h for the keys. The full reference is 'man gpumemtop'.\n"
    "Examples:\n"
    "  gpumemtop explain 829                   see why PID 829 has a VIRT of 28g\n"
    "  gpumemtop -d 10 --output gpu.log.zst    record a compressed log\n"
    "  gpumemtop report gpu.log* --since 12h   see what happened last night\n";

// The table describes the options as they work on samples. A few differ in the other commands.
static const char *description_of(const Option *option, Command command)
{
    if (command_shows_samples(command))
        return option->help;
    if (option == option_named("format") && command == COMMAND_REPORT)
        return "print text (the default), json or csv";
    if (option == option_named("table"))
        return "print users (the default), gpus, jobs or events as CSV";
    if (option == option_named("user"))
        return "count only these users";
    if (option == option_named("hosts"))
        return command == COMMAND_REPORT ? "count only these hosts of the log"
                                         : "choose among these hosts: a,b,c or gpu[1-8] or @FILE";
    if (option == option_named("all") && command == COMMAND_REPORT)
        return "show every job and event, not only a page of them";
    if (option == option_named("format"))
        return "print text (the default) or json";
    if (option == option_named("output") && command == COMMAND_RUN)
        return "append the report to FILE, not to standard error";
    if (option == option_named("output"))
        return "append the output to FILE";
    if (option == option_named("all"))
        return command == COMMAND_RUN ? "with --trace: show every process and site"
                                      : "show every mapping and site";
    if (option == option_named("poll"))
        return "time between readings of GPU memory (default 0.01)";
    return option->help;
}

static void add_option(const Option *option, Command command, Buffer *out)
{
    size_t line_start = out->length;
    if (option->letter)
        buffer_printf(out, "  -%c, --%s", option->letter, option->name);
    else
        buffer_printf(out, "      --%s", option->name);
    if (option->argument)
        buffer_printf(out, option->value_is_optional ? "[=%s]" : " %s", option->argument);
    buffer_repeat(out, ' ', MAX(size_minus(line_start + DESCRIPTION_COLUMN, out->length), 1));
    buffer_printf(out, "%s\n", description_of(option, command));
}

// After the name of a command, only that command's options are listed.
static void add_help(Command command, Buffer *out)
{
    buffer_add(out, USAGE);
    bool lists_all = command == COMMAND_WATCH;
    if (lists_all)
        buffer_add(out, "\nOptions:\n");
    else
        buffer_printf(out, "\nOptions of %s:\n", COMMAND_NAMES[command]);
    FOR_EACH (option, OPTIONS)
        if (lists_all || option_applies_to(option, command))
            add_option(option, command, out);
    buffer_printf(out, "\n%s", CLOSING);
}

static void add_columns(Buffer *out)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        buffer_printf(out, "%-11s %-11s %s\n", COLUMNS[i].key, COLUMNS[i].heading, COLUMNS[i].help);
}

int command_information(const Options *options)
{
    Buffer text = {0};
    if (options->help)
        add_help(options->command, &text);
    else if (options->version)
        buffer_add(&text, "gpumemtop " GPUMEMTOP_VERSION "\n");
    else if (options->list_keys)
        ui_list_keys(&text);
    if (options->list_columns)
        add_columns(&text);
    // This goes to standard output even if --output is given.
    return output_result(&(Options){0}, &text, STATUS_OK);
}
