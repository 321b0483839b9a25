// Reads, writes and replaces files.
#include "gpumemtop/base/file.h"

#include "gpumemtop/base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int file_reread_small(int fd, char *text, size_t size)
{
    ssize_t length = pread(fd, text, size - 1, 0);
    text[length < 0 ? 0 : length] = '\0';
    return length < 0 ? errno : 0;
}

int file_read_small(const char *path, char *text, size_t size)
{
    *text = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno;
    ssize_t length = read(fd, text, size - 1);
    int error = length < 0 ? errno : 0;
    close(fd);
    if (!error)
        text[length] = '\0';
    return error;
}

static int read_to_end(int fd, Buffer *text, size_t limit)
{
    char chunk[4096];
    while (text->length <= limit) {
        ssize_t length = read(fd, chunk, sizeof chunk);
        if (length <= 0)
            return length < 0 ? errno : 0;
        buffer_append(text, chunk, (size_t)length);
    }
    return 0;
}

int file_read(const char *path, Buffer *text, size_t limit)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = read_to_end(fd, text, limit);
    close(fd);
    return error;
}

static int read_regular_file(int fd, Buffer *text, size_t limit)
{
    struct stat file;
    if (fstat(fd, &file) < 0)
        return errno;
    if (!S_ISREG(file.st_mode))
        return ENOTSUP;
    if ((size_t)file.st_size > limit)
        return EFBIG;
    int error = read_to_end(fd, text, limit);
    bool has_grown_too_long = text->length > limit;
    return has_grown_too_long ? EFBIG : error;
}

int file_read_untrusted(const char *path, Buffer *text, size_t limit)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);
    if (fd < 0)
        return errno;
    int error = read_regular_file(fd, text, limit);
    close(fd);
    return error;
}

static void wait_until_writable(int fd)
{
    struct pollfd waited = {.fd = fd, .events = POLLOUT};
    poll(&waited, 1, -1);
}

int file_write_all(int fd, const void *bytes, size_t length)
{
    size_t done = 0;
    while (done < length) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN) // another program that shares the pipe has made it non-blocking
            wait_until_writable(fd);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int file_write_at(int fd, const void *bytes, size_t length, off_t offset)
{
    return lseek(fd, offset, SEEK_SET) < 0 ? errno : file_write_all(fd, bytes, length);
}

int file_read_at(int fd, Buffer *bytes, size_t length, off_t offset)
{
    buffer_truncate(bytes, 0);
    ssize_t read_length = pread(fd, buffer_make_room(bytes, length), length, offset);
    int error = read_length < 0 ? errno : 0;
    buffer_truncate(bytes, error ? 0 : (size_t)read_length);
    return !error && bytes->length < length ? ENODATA : error;
}

static int write_and_rename(char *temporary, const char *path, const Buffer *text, mode_t mode)
{
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = fchmod(fd, mode) < 0 ? errno : file_write_all(fd, buffer_text(text), text->length);
    if (close(fd) < 0 && !error)
        error = errno;
    if (!error && rename(temporary, path) < 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

int file_replace(const char *path, const Buffer *text, unsigned mode)
{
    struct stat old;
    // Renaming over /dev/null, /dev/stdout or a pipe would destroy it.
    if (lstat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return S_ISDIR(old.st_mode) ? EISDIR : ENOTSUP;
    Buffer temporary = {0};
    buffer_printf(&temporary, "%s.XXXXXX", path);
    // A signal that ends us meanwhile would leave the temporary file behind.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int error = write_and_rename(temporary.bytes, path, text, mode);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    buffer_free(&temporary);
    return error;
}

const char *file_replace_cause(int error)
{
    return error == ENOTSUP ? "not a regular file" : strerror(error);
}
