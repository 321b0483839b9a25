// Opens each file once, puts them in order, and points out those that seem to be forgotten.
#include "gpumemtop/app/log_operands.h"

#include "gpumemtop/app/log_period.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file_identity.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/log/log_merge.h"
#include "gpumemtop/log/log_rotation.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    const char *name;
    struct stat identity;
} OpenFile;

typedef ARRAY(OpenFile) OpenFiles;

static const OpenFile *find_file(const OpenFiles *files, const struct stat *identity)
{
    FOR_EACH (file, *files)
        if (file_is_same(&file->identity, identity))
            return file;
    return NULL;
}

// All files are open at once, and a month of a cluster's logs is more than the usual 1024.
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static int report_unreadable(const char *name, int error)
{
    TypedTime time;
    bool is_time =
        error == ENOENT && strchr(name, ':') && !typed_time_parse(name, clock_calendar_ms(), &time);
    report("cannot read %s: %s%s", name, strerror(error),
           is_time ? "; a date and its time need quotes, as in --since 'yesterday 03:00'" : "");
    return STATUS_FAILURE;
}

static int add_operand(const Options *options, const char *path, LogSet *set, OpenFiles *files)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    OpenFile file = {.name = is_standard_input ? "standard input" : path};
    int result = is_standard_input ? fstat(STDIN_FILENO, &file.identity) : stat(path, &file.identity);
    if (result < 0)
        return report_unreadable(file.name, errno);
    if (find_file(files, &file.identity))
        return STATUS_OK;
    *ARRAY_PUSH(*files) = file;
    int fd = is_standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && isatty(fd)) {
        report("%s needs a file or a pipe, and this is a terminal", COMMAND_NAMES[options->command]);
        return STATUS_USAGE;
    }
    int error = fd < 0 ? errno : log_set_add(set, fd, file.name);
    return error ? report_unreadable(file.name, error) : STATUS_OK;
}

// Appending to the log that we are reading would never end, and replacing it would destroy it.
static int check_output(const Options *options, const OpenFiles *files)
{
    struct stat output;
    int result = options->output ? stat(options->output, &output) : fstat(STDOUT_FILENO, &output);
    const OpenFile *file = result == 0 && S_ISREG(output.st_mode) ? find_file(files, &output) : NULL;
    if (!file)
        return STATUS_OK;
    report("%s is also the output; print to another file", file->name);
    return STATUS_USAGE;
}

// Counts the files that --keep has set aside from `path`, that reach `since_ms`, and that are not open.
static size_t count_forgotten_files(const char *path, int64_t since_ms, const OpenFiles *files)
{
    EarlierFiles earlier = log_rotation_list(path);
    size_t count = 0;
    FOR_EACH (file, earlier) {
        struct stat identity;
        if (file->end_ms > since_ms && stat(file->path, &identity) == 0 && !find_file(files, &identity))
            count++;
    }
    log_rotation_free_list(&earlier);
    return count;
}

// Whoever records gpu.log.zst with --keep 30d may well take that one file for the whole month.
static void point_out_forgotten_files(const LogSet *set, const OpenFiles *files)
{
    const char *path = set->parts.items[set->parts.count - 1].name;
    if (!output_path_is_compressed(path))
        return;
    size_t count = count_forgotten_files(path, set->period.since_ms, files);
    int stem_length = (int)(strlen(path) - strlen(ZSTD_SUFFIX));
    if (count > 0)
        report("%s has %zu earlier file%s beside it; to read the whole log, give %.*s.*zst", path, count,
               count > 1 ? "s" : "", stem_length, path);
}

int log_operands_open(const Options *options, LogSet *set)
{
    *set = (LogSet){0};
    if (!options->operands[0]) {
        report("%s takes one or more files, or - for standard input", COMMAND_NAMES[options->command]);
        return STATUS_USAGE;
    }
    allow_many_files();
    OpenFiles files = {0};
    int status = STATUS_OK;
    for (char **path = options->operands; *path && status == STATUS_OK; path++)
        status = add_operand(options, *path, set, &files);
    if (status == STATUS_OK)
        status = check_output(options, &files);
    if (status == STATUS_OK) {
        log_set_sort(set);
        log_merge_assign_tracks(set);
        status = log_period_choose(options, set);
    }
    if (status == STATUS_OK)
        point_out_forgotten_files(set, &files);
    else
        log_set_free(set);
    ARRAY_FREE(files);
    return status;
}
