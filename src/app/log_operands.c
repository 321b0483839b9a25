// Opens each file once, puts them in order, and places a time such as 03:00 within the log.
#include "gpumemtop/app/log_operands.h"

#include "gpumemtop/app/read_progress.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file_identity.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/log/log_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// NULL unless the set has this regular file.
static const LogPart *part_that_is(const LogSet *set, const struct stat *file)
{
    FOR_EACH (part, set->parts) {
        struct stat own;
        if (!part->is_stream && fstat(part->fd, &own) == 0 && file_is_same(&own, file))
            return part;
    }
    return NULL;
}

static int add_operand(const Options *options, const char *path, LogSet *set)
{
    struct stat file;
    if (stat(path, &file) == 0 && part_that_is(set, &file))
        return STATUS_OK;
    bool is_standard_input = strcmp(path, "-") == 0;
    const char *name = is_standard_input ? "standard input" : path;
    int fd = is_standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && isatty(fd)) {
        report("%s needs a file or a pipe, and this is a terminal", COMMAND_NAMES[options->command]);
        return STATUS_USAGE;
    }
    int error = fd < 0 ? errno : log_set_add(set, fd, name);
    if (error)
        report("cannot read %s: %s", name, strerror(error));
    return error ? STATUS_FAILURE : STATUS_OK;
}

// Appending to the log that we are reading would never end, and replacing it would destroy it.
static int check_output(const Options *options, const LogSet *set)
{
    struct stat output;
    int result = options->output ? stat(options->output, &output) : fstat(STDOUT_FILENO, &output);
    const LogPart *part = result == 0 ? part_that_is(set, &output) : NULL;
    if (!part)
        return STATUS_OK;
    report("%s is also the output; print to another file", part->name);
    return STATUS_USAGE;
}

// It takes reading the whole file. What is wrong with that is left for the next reader to say.
static Period period_of_file(LogPart file)
{
    const LogSet set = {.parts = {.items = &file, .count = 1}, .period = ALL_TIME};
    LogReader reader;
    log_reader_open(&reader, &set);
    ReadProgress progress = read_progress_start("seeking the end");
    for (ReaderState state = READER_HAS_PIECE; state != READER_AT_END;) {
        read_progress_show(&progress, &reader);
        state = log_reader_next(&reader, &(LogPiece){0});
        if (state == READER_NEEDS_FILLING)
            log_reader_fill(&reader);
    }
    read_progress_clear(&progress);
    Period period = reader.recorded;
    log_reader_free(&reader);
    return period;
}

// We can't look ahead in a pipe, so it is taken to hold the last day.
static Period recorded_period(const LogSet *set)
{
    int64_t now_ms = clock_calendar_ms();
    const LogPart *last = &set->parts.items[set->parts.count - 1];
    Period period = last->is_stream ? NO_TIME : period_of_file(*last);
    if (period_is_empty(period))
        return (Period){clock_days_later(now_ms, -1), now_ms};
    FOR_EACH (part, set->parts) {
        int64_t first_ms = log_first_time(part->fd);
        if (first_ms != NO_ID)
            return period_with(period, first_ms);
    }
    return period;
}

static int choose_period(const Options *options, LogSet *set)
{
    bool needs_log = options->since.kind == TIME_OF_DAY ||
                     (options->until.kind == TIME_OF_DAY && options->since.kind == TIME_NOT_GIVEN);
    set->period = period_between(options->since, options->until, needs_log ? recorded_period(set) : ALL_TIME);
    if (!period_is_empty(set->period))
        return STATUS_OK;
    report("--since is %s, which is after --until, %s", clock_local_text(set->period.since_ms, true).text,
           clock_local_text(set->period.until_ms, true).text);
    return STATUS_USAGE;
}

int log_operands_open(const Options *options, LogSet *set)
{
    *set = (LogSet){0};
    if (!options->operands[0]) {
        report("%s takes one or more files, or - for standard input", COMMAND_NAMES[options->command]);
        return STATUS_USAGE;
    }
    int status = STATUS_OK;
    for (char **path = options->operands; *path && status == STATUS_OK; path++)
        status = add_operand(options, *path, set);
    if (status == STATUS_OK)
        status = check_output(options, set);
    if (status == STATUS_OK) {
        log_set_sort(set);
        status = choose_period(options, set);
    }
    if (status != STATUS_OK)
        log_set_free(set);
    return status;
}
