// Parses a process's stat, statm, status and limits, and goes through its descriptors.
#include "gpumemtop/host/procfs.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/vendor.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DESCRIPTORS_SCANNED = 512, MAX_KEYED_FILE_BYTES = MIB };

// The kernel's PF_FORKNOEXEC and PF_KTHREAD, in the flags field of stat.
enum { FORK_WITHOUT_EXEC_FLAG = 0x00000040, KERNEL_THREAD_FLAG = 0x00200000 };

// Fields of /proc/PID/stat, numbered as in proc(5).
enum {
    STAT_PPID = 4,
    STAT_FLAGS = 9,
    STAT_UTIME = 14,
    STAT_STIME = 15,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_VIRT = 23,
};

// Fields of /proc/PID/statm, counted from 0.
enum { STATM_VIRT = 0, STATM_RSS = 1, STATM_DATA_AND_STACK = 5, STATM_FIELD_COUNT };

ProcPath proc_path(ProcId id, const char *file)
{
    ProcPath path;
    if (id.live_thread)
        snprintf(path.text, sizeof path.text, "/proc/%d/task/%d/%s", id.pid, id.live_thread, file);
    else
        snprintf(path.text, sizeof path.text, "/proc/%d/%s", id.pid, file);
    return path;
}

// Any thread but the first, or 0 if there is none.
static int32_t find_live_thread(int32_t pid)
{
    DIR *threads = opendir(proc_path((ProcId){.pid = pid}, "task").text);
    if (!threads)
        return 0;
    int32_t found = 0;
    for (const struct dirent *entry = readdir(threads); entry; entry = readdir(threads)) {
        uint64_t thread = 0;
        if (text_to_number(entry->d_name, MAX_PID, &thread) && (int32_t)thread != pid) {
            found = (int32_t)thread;
            break;
        }
    }
    closedir(threads);
    return found;
}

static double ticks_to_seconds(uint64_t ticks)
{
    return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

// The file reads "PID (NAME) STATE", and then numbers.
int proc_read_stat(int32_t pid, ProcStat *stat)
{
    char text[1024];
    int error = file_read_small(proc_path((ProcId){.pid = pid}, "stat").text, text, sizeof text);
    if (error)
        return error;
    // The name may hold anything, even parentheses, so it ends at the last one.
    const char *opening = strchr(text, '(');
    char *closing = strrchr(text, ')');
    if (!opening || !closing || closing < opening)
        return ESRCH;
    bool has_state = closing[1] != '\0' && closing[2] != '\0';
    if (!has_state)
        return ESRCH;
    char *state = closing + strlen(") ");

    uint64_t fields[STAT_VIRT + 1] = {0};
    char *next_number = state + 1;
    for (size_t i = STAT_PPID; i <= STAT_VIRT; i++)
        fields[i] = strtoull(next_number, &next_number, 10);
    *stat = (ProcStat){.id.pid = pid,
                       .ppid = (int32_t)fields[STAT_PPID],
                       .zombie = *state == 'Z' || *state == 'X',
                       .kernel_thread = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG,
                       .is_fork = fields[STAT_FLAGS] & FORK_WITHOUT_EXEC_FLAG,
                       .start_ticks = fields[STAT_START],
                       .virt_bytes = fields[STAT_VIRT],
                       .cpu_seconds = ticks_to_seconds(fields[STAT_UTIME] + fields[STAT_STIME])};
    const char *name = opening + 1;
    memcpy(stat->name, name, MIN((size_t)(closing - name), sizeof stat->name - 1));

    // The state is that of the first thread. While another thread runs, the process is alive.
    if (stat->zombie && fields[STAT_THREADS] > 1) {
        stat->id.live_thread = find_live_thread(pid);
        stat->zombie = stat->id.live_thread == 0;
    }
    return 0;
}

typedef struct {
    char text[160];
} StatmText;

static StatmText read_statm_text(ProcId id)
{
    StatmText statm;
    file_read_small(proc_path(id, "statm").text, statm.text, sizeof statm.text);
    return statm;
}

// Gives each field in bytes. A field that could not be read is unknown.
static void parse_statm(StatmText statm, Figure fields[STATM_FIELD_COUNT])
{
    char *end = statm.text;
    for (size_t i = 0; i < STATM_FIELD_COUNT; i++) {
        const char *start = end;
        uint64_t pages = strtoull(start, &end, 10);
        fields[i] = end != start ? figure_of(pages * (uint64_t)getpagesize()) : FIGURE_UNKNOWN;
    }
}

void proc_read_statm(ProcId id, Figure *virt, Figure *rss)
{
    Figure fields[STATM_FIELD_COUNT];
    parse_statm(read_statm_text(id), fields);
    *virt = fields[STATM_VIRT];
    *rss = fields[STATM_RSS];
}

void proc_reread_statm(int fd, Figure *virt, Figure *rss)
{
    StatmText statm;
    file_reread_small(fd, statm.text, sizeof statm.text);
    Figure fields[STATM_FIELD_COUNT];
    parse_statm(statm, fields);
    *virt = fields[STATM_VIRT];
    *rss = fields[STATM_RSS];
}

Figure proc_read_virt_less_data(ProcId id)
{
    Figure fields[STATM_FIELD_COUNT];
    parse_statm(read_statm_text(id), fields);
    return figure_difference(fields[STATM_VIRT], fields[STATM_DATA_AND_STACK]);
}

int64_t proc_read_uid(int32_t pid)
{
    // The directory belongs to the process's user even when the files in it belong to root.
    struct stat directory;
    if (stat(proc_path((ProcId){.pid = pid}, "").text, &directory) != 0)
        return NO_ID;
    return directory.st_uid;
}

static Figure figure_after(const char *text, const char *key, uint64_t unit)
{
    const char *found = strstr(text, key);
    if (!found)
        return FIGURE_UNKNOWN;
    const char *value = found + strlen(key);
    char *end = NULL;
    uint64_t number = strtoull(value, &end, 10);
    return end != value ? figure_of(number * unit) : FIGURE_UNKNOWN;
}

int proc_read_keyed_figure(ProcId id, const char *file, const char *key, uint64_t unit, Figure *figure)
{
    Buffer text = {0};
    int error = file_read(proc_path(id, file).text, &text, MAX_KEYED_FILE_BYTES);
    *figure = error ? FIGURE_UNKNOWN : figure_after(buffer_text(&text), key, unit);
    buffer_free(&text);
    return error;
}

Figure proc_read_swap(ProcId id)
{
    Figure swap = FIGURE_UNKNOWN;
    proc_read_keyed_figure(id, "status", "\nVmSwap:", KIB, &swap);
    return swap;
}

Figure proc_read_virt_limit(int32_t pid)
{
    Figure limit = FIGURE_UNKNOWN;
    proc_read_keyed_figure((ProcId){.pid = pid}, "limits", "\nMax address space", 1, &limit);
    return limit;
}

static int scan_open_descriptors(DIR *descriptors, GpuSigns *signs)
{
    int count = 0;
    for (const struct dirent *entry = readdir(descriptors); entry; entry = readdir(descriptors)) {
        if (*entry->d_name == '.')
            continue;
        // The paths of device files are short, so it does not matter that a long path is cut.
        char target[64] = "";
        ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1);
        // ENOENT only means that the process has just closed this descriptor.
        if (length < 0 && errno != ENOENT)
            return errno;
        gpu_signs_add_file(signs, vendor_file_of(target));
        count++;
        if (count > MAX_DESCRIPTORS_SCANNED)
            return E2BIG;
    }
    return 0;
}

int proc_scan_descriptors(ProcId id, GpuSigns *signs)
{
    DIR *descriptors = opendir(proc_path(id, "fd").text);
    if (!descriptors)
        return errno;
    int error = scan_open_descriptors(descriptors, signs);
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

static int64_t boot_ms;

// It is cut to whole seconds, as ps does, so that every run of ours gives a process the same start time.
static void find_boot_time(void)
{
    boot_ms = (int64_t)(clock_seconds(CLOCK_REALTIME) - clock_seconds(CLOCK_BOOTTIME)) * 1000;
}

int64_t proc_start_ms(uint64_t start_ticks)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_boot_time);
    if (start_ticks == 0)
        return NO_ID;
    return boot_ms + (int64_t)start_ticks * 1000 / sysconf(_SC_CLK_TCK);
}

int32_t proc_own_pid(void)
{
    char self[16] = "";
    uint64_t pid = 0;
    if (readlink("/proc/self", self, sizeof self - 1) <= 0 || !text_to_number(self, MAX_PID, &pid))
        return NO_ID;
    return (int32_t)pid;
}

bool proc_is_ours(void)
{
    return proc_own_pid() == getpid();
}
