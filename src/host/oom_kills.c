// Finds the line oom_kill of /proc/vmstat.
#include "gpumemtop/host/oom_kills.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// About four times as much as comes before the line.
enum { VMSTAT_BYTES = 16384 };

int oom_kills_open(void)
{
    return open("/proc/vmstat", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

// Unknown unless the whole line is there: a read may end within the number.
static Figure parse_count(const char *vmstat)
{
    static const char LINE_START[] = "\noom_kill ";
    const char *line = strstr(vmstat, LINE_START);
    if (!line)
        return FIGURE_UNKNOWN;
    const char *number = line + strlen(LINE_START);
    number += strspn(number, " ");
    size_t digits = strspn(number, "0123456789");
    return digits > 0 && number[digits] == '\n' ? figure_of(strtoull(number, NULL, 10)) : FIGURE_UNKNOWN;
}

Figure oom_kills_read(int fd)
{
    char text[VMSTAT_BYTES];
    size_t length = 0;
    Figure count = FIGURE_UNKNOWN;
    // A read gives at most a page, which usually has the line. For each read, the kernel adds up the counters
    // of all CPUs again, so stop as soon as we can.
    while (fd >= 0 && !count.known && length < sizeof text - 1) {
        ssize_t added = pread(fd, text + length, sizeof text - 1 - length, (off_t)length);
        if (added <= 0)
            break;
        length += (size_t)added;
        text[length] = '\0';
        count = parse_count(text);
    }
    return count;
}
