// Names, seals and removes the earlier files of a log.
#include "gpumemtop/log/log_rotation.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/log/log_reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAMP_FORMAT ".%Y%m%dT%H%M%SZ" ZSTD_SUFFIX
enum { FILES_PER_KEPT_TIME = 10, DAY_SECONDS = 86400 };

int64_t log_rotation_interval_ms(double keep_seconds)
{
    // The names count whole seconds.
    return (int64_t)(1000 * fmax(fmin(keep_seconds / FILES_PER_KEPT_TIME, DAY_SECONDS), 1));
}

static void add_seal(Buffer *out, const char *name)
{
    Buffer content = {0};
    buffer_printf(&content, "gpumemtop may remove %s", name);
    frame_add_skippable(out, &content);
    buffer_free(&content);
}

// The path's length without ".zst". A link of that name may lead to a file that lacks it.
static size_t stem_length(const char *path)
{
    return strlen(path) - (text_ends_with(path, ZSTD_SUFFIX) ? strlen(ZSTD_SUFFIX) : 0);
}

// If the name is taken, as after the clock was set back, it takes a later second's.
static void find_free_name(const char *path, int64_t last_ms, Buffer *new_path)
{
    struct stat taken;
    time_t seconds = last_ms / 1000;
    do {
        struct tm parts = {0};
        gmtime_r(&seconds, &parts);
        seconds++;
        ShortText stamp;
        strftime(stamp.text, sizeof stamp.text, STAMP_FORMAT, &parts);
        buffer_truncate(new_path, 0);
        buffer_printf(new_path, "%.*s%s", (int)stem_length(path), path, stamp.text);
    } while (lstat(new_path->bytes, &taken) == 0);
}

int log_rotation_set_aside(ZstdWriter *writer, int fd, const char *path)
{
    Period recorded = log_recorded_period(fd);
    Buffer new_path = {0};
    find_free_name(path, period_is_empty(recorded) ? clock_calendar_ms() : recorded.until_ms, &new_path);
    Buffer seal = {0};
    add_seal(&seal, text_base_name(new_path.bytes));
    int error = zstd_writer_finish(writer, fd, &seal);
    if (!error && (fdatasync(fd) < 0 || rename(path, new_path.bytes) < 0))
        error = errno;
    buffer_free(&seal);
    buffer_free(&new_path);
    return error;
}

// The second of its last sample, if `name` is that of a file that was set aside from `own_name`; else NO_ID.
static int64_t time_in_name(const char *name, const char *own_name)
{
    size_t stem = stem_length(own_name);
    if (strncmp(name, own_name, stem) != 0)
        return NO_ID;
    struct tm parts = {0};
    const char *rest = strptime(name + stem, STAMP_FORMAT, &parts);
    return rest && !*rest ? (int64_t)timegm(&parts) * 1000 : NO_ID;
}

EarlierFiles log_rotation_list(const char *path)
{
    EarlierFiles files = {0};
    const char *own_name = text_base_name(path);
    char *folder_path = alloc_checked(strndup(path, (size_t)(own_name - path)));
    DIR *folder = opendir(*folder_path ? folder_path : ".");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int64_t second_ms = time_in_name(entry->d_name, own_name);
        if (second_ms == NO_ID)
            continue;
        Buffer earlier_path = {0};
        buffer_printf(&earlier_path, "%s%s", folder_path, entry->d_name);
        *ARRAY_PUSH(files) = (EarlierFile){earlier_path.bytes, second_ms + 1000};
    }
    if (folder)
        closedir(folder);
    free(folder_path);
    return files;
}

void log_rotation_free_list(EarlierFiles *files)
{
    FOR_EACH (file, *files)
        free(file->path);
    ARRAY_FREE(*files);
}

static bool is_sealed(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    Buffer seal = {0};
    add_seal(&seal, text_base_name(path));
    Buffer end = {0};
    struct stat file;
    bool has_seal = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
                    file_read_at(fd, &end, seal.length, file.st_size - (off_t)seal.length) == 0 &&
                    memcmp(end.bytes, seal.bytes, seal.length) == 0;
    buffer_free(&end);
    buffer_free(&seal);
    close(fd);
    return has_seal;
}

void log_rotation_remove_old(const char *path, int64_t before_ms)
{
    EarlierFiles files = log_rotation_list(path);
    FOR_EACH (file, files)
        if (file->end_ms <= before_ms && is_sealed(file->path))
            unlink(file->path);
    log_rotation_free_list(&files);
}
