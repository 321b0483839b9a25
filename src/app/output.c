// Appends text to a file or a stream, and follows a file through its rotations.
#include "gpumemtop/app/output.h"

#include "gpumemtop/app/output_content.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/format/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

// logrotate renames a log and then creates the new one. If we create it in between, logrotate moves ours
// aside and reports an error.
static const double ROTATION_SECONDS = 0.1;

static void report_failure(const Output *output, int error)
{
    report("cannot write to %s: %s", output->name, strerror(error));
}

static bool replaces_file(const Options *options)
{
    return options && options->format == FORMAT_PROMETHEUS && options->output;
}

static int append_flags(const Output *output)
{
    return (output->is_compressed ? O_RDWR : O_WRONLY | O_APPEND) | O_CREAT | O_CLOEXEC;
}

static ContentCheck check_content(const Output *output, int fd)
{
    if (output->is_compressed) {
        const char *problem = compressed_output_check(fd);
        ContentCheck check = {.would_damage = problem != NULL};
        text_copy_start(check.message, sizeof check.message, problem);
        return check;
    }
    ContentCheck check = output_content_check(fd, output->options->format, buffer_text(&output->csv_header));
    // A standard stream is never refused: it may be a job's log, in which anything can come before us.
    if (!output->options->output)
        return (ContentCheck){.needs_csv_header = check.needs_csv_header};
    return check;
}

// Finds out how to go on from what the file holds. Returns false if we must not.
static bool take_up_file(Output *output)
{
    ContentCheck check = check_content(output, output->fd);
    if (*check.message && !output->is_failing)
        report("%s %s", output->name, check.message);
    if (check.would_damage) {
        // So that the next write checks it again.
        output->file.st_size = 0;
        return false;
    }
    output->needs_csv_header = check.needs_csv_header;
    if (output->is_compressed)
        compressed_output_take_up(&output->compressed, output->fd);
    else
        output_check_line_end(output);
    fstat(output->fd, &output->file);
    return true;
}

// We read gzip, so it is natural to expect that we write it.
static void warn_of_misleading_name(const Output *output)
{
    static const char *const SUFFIXES[] = {".gz", ".xz", ".bz2", ".zstd"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        if (text_ends_with(output->name, SUFFIXES[i]))
            report("%s will not be compressed; only a JSON log whose name ends in .zst is", output->name);
}

bool output_open(Output *output, const Options *options, int default_fd)
{
    const char *path = options->output;
    *output = (Output){.fd = default_fd,
                       .name = text_or(path, "the output"),
                       .options = options,
                       .is_compressed = output_path_is_compressed(path)};
    // A file that will be replaced is opened only to see what it holds, and need not exist.
    if (path)
        output->fd =
            open(path, replaces_file(options) ? O_PATH | O_CLOEXEC : append_flags(output), DEFFILEMODE);
    if (output->fd < 0 && !replaces_file(options)) {
        report_failure(output, errno);
        return false;
    }
    if (options->format == FORMAT_CSV && options->command == COMMAND_REPORT)
        format_report_csv_header(options->report_table, &output->csv_header);
    else if (options->format == FORMAT_CSV)
        format_csv_header(&options->settings.view, options->table, &output->csv_header);
    if (!take_up_file(output)) {
        output_close(output);
        return false;
    }
    output->path = file_path_of(output->fd);
    warn_of_misleading_name(output);
    return true;
}

void output_check_line_end(Output *output)
{
    output->needs_newline = output_content_ends_in_mid_line(output->fd);
}

// Puts the file of `fd` in the place of the old one, whose disk space is not freed while we hold it open.
static void switch_to(const Output *output, int fd)
{
    struct stat errors;
    if (fstat(STDERR_FILENO, &errors) == 0 && file_is_same(&errors, &output->file))
        dup2(fd, STDERR_FILENO);
    dup3(fd, output->fd, output->fd > STDERR_FILENO ? O_CLOEXEC : 0);
}

// Returns false, and appends the cause to `problem`, if the path can't be used.
static bool open_again(const Output *output, double wait_seconds, Buffer *problem)
{
    const char *path = output->path.text;
    if (!output->has_reported_rotation && access(path, F_OK) < 0)
        clock_wait_readable(-1, clock_now() + wait_seconds);
    // The folder may be another user's, so a link or a pipe in the log's place is not trusted. A new file is
    // as private as the old one.
    int fd = open(path, append_flags(output) | O_NOFOLLOW | O_NONBLOCK, output->file.st_mode & DEFFILEMODE);
    if (fd < 0) {
        buffer_printf(problem, "cannot be opened: %s", errno == ELOOP ? "it is a link" : strerror(errno));
        return false;
    }
    ContentCheck check = check_content(output, fd);
    if (check.would_damage)
        buffer_add(problem, check.message);
    else
        switch_to(output, fd);
    close(fd);
    return !check.would_damage;
}

// For a path that no longer leads to our file. Returns false if what we write would be lost.
static bool follow_path(Output *output, double wait_seconds)
{
    Buffer problem = {0};
    if (open_again(output, wait_seconds, &problem)) {
        output->has_reported_rotation = false;
        return take_up_file(output);
    }
    struct stat old;
    bool is_deleted = fstat(output->fd, &old) < 0 || old.st_nlink == 0;
    if (is_deleted && !output->is_failing)
        report("%s was deleted, and now %s", output->path.text, problem.bytes);
    else if (!is_deleted && !output->has_reported_rotation)
        report("still writing to the old file: %s was renamed, and now %s", output->path.text, problem.bytes);
    output->has_reported_rotation = true;
    buffer_free(&problem);
    return !is_deleted;
}

// Deals with what has happened to a regular file since we last looked. Returns false if we must not write.
static bool follow_file(Output *output)
{
    struct stat now;
    if (*output->path.text) {
        bool is_in_place = stat(output->path.text, &now) == 0 && file_is_same(&now, &output->file);
        if (!is_in_place)
            return follow_path(output, ROTATION_SECONDS);
    } else if (fstat(output->fd, &now) < 0) {
        return true;
    }
    bool was_empty = output->file.st_size == 0;
    bool has_shrunk = now.st_size < output->file.st_size;
    output->file = now;
    // Without O_APPEND, the next write would leave NULs in the place of what was cut away.
    if (has_shrunk)
        lseek(output->fd, 0, SEEK_END);
    // Another program may have begun to fill a file that was empty.
    return was_empty || has_shrunk ? take_up_file(output) : true;
}

// For --keep. Returns false if we must not write.
static bool rotate_if_due(Output *output)
{
    if (!output->is_compressed || output->options->keep_seconds == 0 ||
        !file_is_at(output->fd, output->path.text))
        return true;
    bool is_set_aside = compressed_output_rotate(&output->compressed, output->fd, output->path.text,
                                                 output->options->keep_seconds);
    return !is_set_aside || follow_path(output, 0);
}

static bool reader_has_gone(int fd, int error)
{
    if (error == EPIPE || error == ECONNRESET)
        return true;
    // From a terminal, EIO means that it has hung up. From a disk, it is a real error.
    struct stat file;
    return error == EIO && fstat(fd, &file) == 0 && S_ISCHR(file.st_mode);
}

// Returns 0 or an errno value.
static int append(Output *output, const Buffer *text)
{
    if (output->is_compressed)
        return compressed_output_append(&output->compressed, output->fd, text, output->options);
    if (!output->needs_newline && !output->needs_csv_header)
        return file_write_all(output->fd, text->bytes, text->length);
    // One write, so that a rotation can't come between a header and its rows.
    Buffer whole = {0};
    buffer_add(&whole, output->needs_newline ? "\n" : "");
    buffer_add(&whole, output->needs_csv_header ? buffer_text(&output->csv_header) : "");
    buffer_append(&whole, text->bytes, text->length);
    output->needs_newline = output->needs_csv_header = false;
    int error = file_write_all(output->fd, whole.bytes, whole.length);
    buffer_free(&whole);
    return error;
}

static WriteResult replace_file(const char *path, const Buffer *text)
{
    int error = file_replace(path, text, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    if (!error)
        return WRITE_OK;
    report("cannot replace %s: %s", path, file_replace_cause(error));
    return WRITE_FAILED;
}

static WriteResult follow_and_append(Output *output, const Buffer *text)
{
    bool is_file = S_ISREG(output->file.st_mode);
    if (is_file && !follow_file(output))
        return WRITE_FAILED;
    if (!rotate_if_due(output))
        return WRITE_FAILED;
    int error = append(output, text);
    // So that we notice if it is empty again at the next write.
    if (is_file && output->file.st_size == 0)
        fstat(output->fd, &output->file);
    if (!error)
        return WRITE_OK;
    if (reader_has_gone(output->fd, error))
        return WRITE_CLOSED;
    if (!output->is_failing)
        report_failure(output, error);
    // A part of the text may have been written.
    if (!output->is_compressed)
        output_check_line_end(output);
    return WRITE_FAILED;
}

WriteResult output_write(Output *output, const Buffer *text)
{
    if (replaces_file(output->options))
        return replace_file(output->options->output, text);
    WriteResult result = follow_and_append(output, text);
    output->is_failing = result == WRITE_FAILED;
    return result;
}

bool output_close(Output *output)
{
    buffer_free(&output->csv_header);
    compressed_output_close(&output->compressed, output->fd);
    bool is_ours = output->fd > STDERR_FILENO;
    if (!is_ours || close(output->fd) == 0)
        return true;
    // A network file system may report a failed write only when the file is closed.
    report_failure(output, errno);
    return false;
}

static bool write_once(const Options *options, const Buffer *text)
{
    Output output;
    if (!output_open(&output, options, STDOUT_FILENO))
        return false;
    WriteResult result = output_write(&output, text);
    return output_close(&output) && result != WRITE_FAILED;
}

int output_result(const Options *options, Buffer *text, int status)
{
    bool written = write_once(options, text);
    buffer_free(text);
    return written ? status : STATUS_FAILURE;
}

int output_width(const Options *options)
{
    if (options->width > 0)
        return (int)options->width;
    struct winsize terminal = {0};
    int fd = options->command == COMMAND_RUN ? STDERR_FILENO : STDOUT_FILENO;
    bool is_terminal = !options->output && ioctl(fd, TIOCGWINSZ, &terminal) == 0;
    return is_terminal && terminal.ws_col > 0 ? terminal.ws_col : UNLIMITED_WIDTH;
}
