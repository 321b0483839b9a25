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

// Reads from a regular file that is open only for appending, as by the shell's >>. A negative offset counts
// from the end.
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

bool output_open(Output *output, const char *path, int fallback_fd)
{
    *output = (Output){.fd = fallback_fd, .name = text_or(path, "the output")};
    if (path)
        output->fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (output->fd < 0) {
        report("cannot write to %s: %s", output->name, strerror(errno));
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
    size_t mark = text_bom_length(line, length);
    memmove(line, line + mark, length + 1 - mark);
    line[strcspn(line, "\r\n")] = '\0';
    return length > 0;
}

// EIO is a failure of a disk, but the hang-up of a terminal.
static bool reader_has_gone(int fd, int error)
{
    struct stat file;
    return error == EPIPE || error == ECONNRESET ||
           (error == EIO && fstat(fd, &file) == 0 && S_ISCHR(file.st_mode));
}

WriteResult output_write(Output *output, const Buffer *text)
{
    int error = output->needs_newline ? file_write_all(output->fd, "\n", 1) : 0;
    output->needs_newline = false;
    if (!error)
        error = file_write_all(output->fd, text->bytes, text->length);
    if (reader_has_gone(output->fd, error))
        return WRITE_CLOSED;
    if (error)
        report("cannot write to %s: %s", output->name, strerror(error));
    return error ? WRITE_FAILED : WRITE_OK;
}

// A network file system may report a failed write only now.
bool output_close(Output *output)
{
    bool closed = output->fd <= STDERR_FILENO || close(output->fd) == 0;
    if (!closed)
        report("cannot write to %s: %s", output->name, strerror(errno));
    return closed;
}

int output_result(const Options *options, Buffer *text, int status)
{
    Output output;
    bool written = output_open(&output, options->output, STDOUT_FILENO) &&
                   output_write(&output, text) != WRITE_FAILED && output_close(&output);
    buffer_free(text);
    return written ? status : STATUS_FAILURE;
}

int output_width(const Options *options)
{
    struct winsize size = {0};
    if (options->width)
        return (int)options->width;
    return !options->output && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                                           : UNLIMITED_WIDTH;
}
