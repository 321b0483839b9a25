#include "gpumemtop/host/procfs.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/vendor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DESCRIPTORS_SCANNED = 512, MAX_STATUS_BYTES = 1 << 20, MAX_ENVIRONMENT_BYTES = 4 << 20 };

enum { KERNEL_THREAD_FLAG = 0x00200000 };

// Fields of /proc/PID/stat, numbered as in proc(5).
enum {
    STAT_STATE = 3,
    STAT_PPID,
    STAT_FLAGS = 9,
    STAT_UTIME = 14,
    STAT_STIME,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_VIRT
};

ProcPath proc_path(ProcId id, const char *file)
{
    ProcPath path;
    if (id.live_thread)
        snprintf(path.text, sizeof path.text, "/proc/%d/task/%d/%s", id.pid, id.live_thread, file);
    else
        snprintf(path.text, sizeof path.text, "/proc/%d/%s", id.pid, file);
    return path;
}

static int32_t find_live_thread(int32_t pid)
{
    DIR *threads = opendir(proc_path((ProcId){pid, 0}, "task").text);
    if (!threads)
        return 0;
    uint64_t found = 0;
    for (const struct dirent *entry = NULL; !found && (entry = readdir(threads));)
        if (!text_to_number(entry->d_name, MAX_PID, &found) || (int32_t)found == pid)
            found = 0;
    closedir(threads);
    return (int32_t)found;
}

int proc_read_stat(int32_t pid, ProcStat *stat)
{
    char text[1024];
    int error = file_read_small(proc_path((ProcId){pid, 0}, "stat").text, text, sizeof text);
    // The name may hold anything, parentheses too.
    const char *name = strchr(text, '(');
    char *rest = strrchr(text, ')');
    if (error || !name || !rest || rest < name || strnlen(rest, 3) < 3)
        return error ? error : ESRCH;
    *stat = (ProcStat){.id.pid = pid, .zombie = rest[2] == 'Z' || rest[2] == 'X'};
    memcpy(stat->name, name + 1, MIN((size_t)(rest - name - 1), sizeof stat->name - 1));
    uint64_t fields[STAT_VIRT + 1] = {0};
    rest += 3;
    for (size_t i = STAT_PPID; i <= STAT_VIRT; i++)
        fields[i] = strtoull(rest, &rest, 10);
    stat->ppid = (int32_t)fields[STAT_PPID];
    stat->kernel_thread = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG;
    stat->cpu_seconds = proc_ticks_to_seconds(fields[STAT_UTIME] + fields[STAT_STIME]);
    stat->start_ticks = fields[STAT_START];
    stat->virt_bytes = fields[STAT_VIRT];
    if (stat->zombie && fields[STAT_THREADS] > 1) {
        stat->id.live_thread = find_live_thread(pid);
        stat->zombie = !stat->id.live_thread;
    }
    return 0;
}

int proc_read_statm(ProcId id, Figure *virt, Figure *rss)
{
    char text[160];
    int error = file_read_small(proc_path(id, "statm").text, text, sizeof text);
    uint64_t page_bytes = (uint64_t)getpagesize();
    char *after_virt = NULL;
    char *after_rss = NULL;
    uint64_t virt_pages = strtoull(text, &after_virt, 10);
    uint64_t rss_pages = strtoull(after_virt, &after_rss, 10);
    *virt = after_virt != text ? figure_of(virt_pages * page_bytes) : FIGURE_UNKNOWN;
    *rss = after_rss != after_virt ? figure_of(rss_pages * page_bytes) : FIGURE_UNKNOWN;
    return error;
}

int64_t proc_read_uid(int32_t pid)
{
    struct stat directory;
    return stat(proc_path((ProcId){pid, 0}, "").text, &directory) == 0 ? (int64_t)directory.st_uid : NO_ID;
}

static Figure number_after(const char *text, const char *key, uint64_t unit)
{
    const char *found = strstr(text, key);
    char *end = NULL;
    uint64_t number = found ? strtoull(found + strlen(key), &end, 10) : 0;
    return found && end != found + strlen(key) ? figure_of(number * unit) : FIGURE_UNKNOWN;
}

// The number after `key`, in a file of such lines.
static int read_keyed(ProcId id, const char *file, const char *key, uint64_t unit, Figure *figure)
{
    Buffer text = {0};
    int error = file_read(proc_path(id, file).text, &text, MAX_STATUS_BYTES);
    *figure = error ? FIGURE_UNKNOWN : number_after(buffer_text(&text), key, unit);
    buffer_free(&text);
    return error;
}

Figure proc_read_swap(ProcId id)
{
    Figure swap;
    read_keyed(id, "status", "\nVmSwap:", KIB, &swap);
    return swap;
}

Figure proc_read_virt_less_data(ProcId id)
{
    char text[4096];
    file_read_small(proc_path(id, "status").text, text, sizeof text);
    Figure virt = number_after(text, "\nVmSize:", KIB);
    Figure data = figure_sum(number_after(text, "\nVmData:", KIB), number_after(text, "\nVmStk:", KIB));
    return virt.known && data.known ? figure_of(virt.bytes - data.bytes) : FIGURE_UNKNOWN;
}

Figure proc_read_virt_limit(int32_t pid)
{
    Figure limit;
    read_keyed((ProcId){pid, 0}, "limits", "\nMax address space", 1, &limit);
    return limit;
}

int proc_read_pss(ProcId id, Figure *pss)
{
    return read_keyed(id, "smaps_rollup", "\nPss:", KIB, pss);
}

int proc_scan_descriptors(ProcId id, GpuSigns *signs)
{
    DIR *descriptors = opendir(proc_path(id, "fd").text);
    if (!descriptors)
        return errno;
    int error = 0;
    int count = 0;
    for (const struct dirent *entry = NULL; !error && (entry = readdir(descriptors));) {
        if (*entry->d_name == '.')
            continue;
        char target[64] = "";
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) < 0 && errno != ENOENT)
            error = errno;
        else if (++count > MAX_DESCRIPTORS_SCANNED)
            error = E2BIG;
        gpu_signs_add_file(signs, vendor_file_of(target));
    }
    closedir(descriptors);
    return error;
}

bool proc_is_same(int32_t pid, uint64_t start_ticks)
{
    ProcStat stat = {0};
    return proc_read_stat(pid, &stat) == 0 && stat.start_ticks == start_ticks && !stat.zombie;
}

bool proc_exists(int32_t pid)
{
    return kill(pid, 0) == 0 || errno != ESRCH;
}

static void note_progress(ReadProgress *progress, const MappingList *mappings, size_t from)
{
    for (size_t i = from; progress && i < mappings->count; i++)
        progress->bytes_covered += mapping_bytes(&mappings->items[i]);
}

int proc_read_mappings(ProcId id, const char *file, MappingList *mappings, ReadProgress *progress)
{
    int fd = open(proc_path(id, file).text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = proc_read_open_mappings(fd, mappings, progress);
    close(fd);
    return error;
}

int proc_read_open_mappings(int fd, MappingList *mappings, ReadProgress *progress)
{
    // The kernel gives a page at a time, and lets go of the process's lock in between.
    char chunk[8192];
    int error = 0;
    for (ssize_t length = 0; !error && (length = read(fd, chunk, sizeof chunk)) != 0;) {
        size_t count_before = mappings->count;
        if (length < 0)
            error = errno;
        else
            mappings_feed(mappings, chunk, (size_t)length);
        note_progress(progress, mappings, count_before);
        if (mappings->too_many)
            error = E2BIG;
        if (progress && progress->cancelled)
            error = ECANCELED;
    }
    mappings_finish(mappings);
    return error;
}

char *proc_read_command(ProcId id)
{
    Buffer raw = {0};
    char *command = NULL;
    if (file_read(proc_path(id, "cmdline").text, &raw, MAX_COMMAND_BYTES) == 0) {
        // A process that renames itself pads what is left of its arguments.
        while (raw.length && (raw.bytes[raw.length - 1] == '\0' || raw.bytes[raw.length - 1] == ' '))
            raw.length--;
        if (raw.length > MAX_COMMAND_BYTES) {
            buffer_truncate(&raw, MAX_COMMAND_BYTES);
            buffer_add(&raw, "...");
        }
        command = raw.length ? text_cleaned(raw.bytes, raw.length) : NULL;
    }
    buffer_free(&raw);
    return command;
}

char *proc_read_variable(ProcId id, const char *name)
{
    Buffer environment = {0};
    file_read(proc_path(id, "environ").text, &environment, MAX_ENVIRONMENT_BYTES);
    char *value = NULL;
    size_t length = strlen(name);
    for (size_t at = 0; !value && at < environment.length; at += strlen(environment.bytes + at) + 1) {
        const char *entry = environment.bytes + at;
        if (text_starts_with(entry, name) && entry[length] == '=')
            value = text_cleaned(entry + length + 1, strlen(entry + length + 1));
    }
    buffer_free(&environment);
    return value;
}

double proc_ticks_to_seconds(uint64_t ticks)
{
    return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

static int64_t boot_ms;

// Whole seconds, like ps, so that every run gives a process the same start time.
static void find_boot_time(void)
{
    boot_ms = (int64_t)(clock_seconds(CLOCK_REALTIME) - clock_seconds(CLOCK_BOOTTIME)) * 1000;
}

int64_t proc_start_ms(uint64_t start_ticks)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_boot_time);
    return start_ticks ? boot_ms + (int64_t)start_ticks * 1000 / sysconf(_SC_CLK_TCK) : NO_ID;
}

bool proc_is_ours(void)
{
    char self[16] = "";
    uint64_t pid = 0;
    if (readlink("/proc/self", self, sizeof self - 1) <= 0 || !text_to_number(self, MAX_PID, &pid))
        return false;
    return (pid_t)pid == getpid();
}
