// Posts the board, and finds another process's.
#include "gpumemtop/host/trace_board.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/file_identity.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/host/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BOARD_NAME "gpumemtop-trace"

static const size_t LARGEST_BOARD_BYTES = 4 * MIB;
// `run` has far fewer. An ancestor such as a server may have very many.
enum { MOST_DESCRIPTORS_SEARCHED = 2048 };

void trace_board_post(int *board, const Buffer *text)
{
    int draft = memfd_create(BOARD_NAME, MFD_CLOEXEC);
    if (draft < 0)
        return;
    bool is_written = fchmod(draft, S_IRUSR) == 0 && file_write_all(draft, text->bytes, text->length) == 0;
    if (is_written && *board < 0)
        *board = fcntl(draft, F_DUPFD_CLOEXEC, 0);
    else if (is_written)
        dup3(draft, *board, O_CLOEXEC);
    close(draft);
}

static bool is_board(int folder, const char *link)
{
    char target[64] = "";
    return readlinkat(folder, link, target, sizeof target - 1) > 0 &&
           text_equal(target, "/memfd:" BOARD_NAME " (deleted)");
}

// The owner can swap the descriptor for a device or a pipe. So the file is pinned, and checked, before it is
// opened.
static bool read_board(int folder, const char *link, Buffer *text)
{
    int pinned = openat(folder, link, O_PATH | O_CLOEXEC);
    if (pinned < 0)
        return false;
    FilePath path = file_link_of(pinned);
    struct stat file;
    bool is_read = is_board(AT_FDCWD, path.text) && fstat(pinned, &file) == 0 && S_ISREG(file.st_mode) &&
                   file_read(path.text, text, LARGEST_BOARD_BYTES) == 0;
    close(pinned);
    return is_read;
}

static bool read_board_of(int32_t pid, Buffer *text)
{
    DIR *descriptors = opendir(proc_path((ProcId){.pid = pid}, "fd").text);
    if (!descriptors)
        return false;
    bool is_read = false;
    for (int count = 0; !is_read && count < MOST_DESCRIPTORS_SEARCHED; count++) {
        const struct dirent *entry = readdir(descriptors);
        if (!entry)
            break;
        buffer_truncate(text, 0);
        is_read = is_board(dirfd(descriptors), entry->d_name) &&
                  read_board(dirfd(descriptors), entry->d_name, text);
    }
    closedir(descriptors);
    return is_read;
}

bool trace_board_read(const Origin *origin, Buffer *text)
{
    FOR_EACH (ancestor, origin->ancestors)
        if (read_board_of(ancestor->pid, text))
            return true;
    return false;
}

int32_t trace_board_pid(int32_t pid)
{
    static const char KEY[] = "\nNSpid:";
    Buffer status = {0};
    file_read(proc_path((ProcId){.pid = pid}, "status").text, &status, MIB);
    // The line has a PID for each namespace, from ours inwards.
    const char *line = strstr(buffer_text(&status), KEY);
    const char *last = line ? memrchr(line + 1, '\t', strcspn(line + 1, "\n")) : NULL;
    if (last)
        pid = (int32_t)strtol(last, NULL, 10);
    buffer_free(&status);
    return pid;
}
