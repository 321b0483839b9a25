// Appends text to a file or a stream, and starts on a new line if the last one there is unfinished.
#include "gpumemtop/app/output.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

// Reads from a regular file through a second descriptor, because `fd` may be open only for appending. A
// negative offset counts from the end. Returns the number of bytes read, which is 0 for any other kind of
// file.
static size_t peek(int fd, off_t offset, char *bytes, size_t size)
{
    struct stat file;
    if (fstat(fd, &file) < 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return 0;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int reader = open(path, O_RDONLY | O_CLOEXEC);
    if (reader < 0)
        return 0;
    ssize_t length = pread(reader, bytes, size, offset < 0 ? file.st_size + offset : offset);
    close(reader);
    return length > 0 ? (size_t)length : 0;
}

static void report_failure(const Output *output, int error)
{
    report("cannot write to %s: %s", output->name, strerror(error));
}

bool output_open(Output *output, const char *path, int default_fd)
{
    *output = (Output){.fd = default_fd, .name = text_or(path, "the output")};
    if (path)
        output->fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (output->fd < 0) {
        report_failure(output, errno);
        return false;
    }
    output_check_line_end(output);
    return true;
}

void output_check_line_end(Output *output)
{
    char last = '\n';
    peek(output->fd, -1, &last, 1);
    output->needs_newline = last != '\n';
}

bool output_first_line(const Output *output, char *line, size_t size)
{
    size_t length = peek(output->fd, 0, line, size - 1);
    line[length] = '\0';
    size_t bom_length = text_bom_length(line, length);
    memmove(line, line + bom_length, length + 1 - bom_length);
    line[strcspn(line, "\r\n")] = '\0';
    return length > 0;
}

static bool reader_has_gone(int fd, int error)
{
    if (error == EPIPE || error == ECONNRESET)
        return true;
    // From a terminal, EIO means that it has hung up. From a disk, it is a real error.
    struct stat file;
    return error == EIO && fstat(fd, &file) == 0 && S_ISCHR(file.st_mode);
}

WriteResult output_write(Output *output, const Buffer *text)
{
    int error = output->needs_newline ? file_write_all(output->fd, "\n", 1) : 0;
    output->needs_newline = false;
    if (!error)
        error = file_write_all(output->fd, text->bytes, text->length);
    if (!error)
        return WRITE_OK;
    if (reader_has_gone(output->fd, error))
        return WRITE_CLOSED;
    report_failure(output, error);
    return WRITE_FAILED;
}

bool output_close(Output *output)
{
    bool is_standard_stream = output->fd <= STDERR_FILENO;
    if (is_standard_stream || close(output->fd) == 0)
        return true;
    // A network file system may report a failed write only when the file is closed.
    report_failure(output, errno);
    return false;
}

static bool write_once(const char *path, const Buffer *text)
{
    Output output;
    if (!output_open(&output, path, STDOUT_FILENO))
        return false;
    return output_write(&output, text) != WRITE_FAILED && output_close(&output);
}

int output_result(const Options *options, Buffer *text, int status)
{
    bool written = write_once(options->output, text);
    buffer_free(text);
    return written ? status : STATUS_FAILURE;
}

int output_width(const Options *options)
{
    if (options->width > 0)
        return (int)options->width;
    struct winsize terminal = {0};
    bool is_terminal = !options->output && ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0;
    return is_terminal && terminal.ws_col > 0 ? terminal.ws_col : UNLIMITED_WIDTH;
}
