// Reads each thread's schedstat, which counts in nanoseconds. stat counts in ticks, which light work never
// fills.
#include "gpumemtop/host/thread_times.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/vendor.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>

// A thread that has woken less often than this is not worth the read of its name.
enum { FEWEST_WAKEUPS_OF_DRIVERS_THREAD = 10 };

// The file has the time on a CPU, the time waiting for one, and how often the thread got one.
// Returns false if the thread has ended, or the kernel keeps no such figures.
static bool read_thread(ProcId id, ThreadTime *thread)
{
    char text[96];
    file_read_small(proc_path(id, "schedstat").text, text, sizeof text);
    char *next = text;
    thread->run_nanoseconds = strtoull(next, &next, 10);
    (void)strtoull(next, &next, 10);
    thread->wakeups = strtoull(next, &next, 10);

    if (thread->wakeups >= FEWEST_WAKEUPS_OF_DRIVERS_THREAD) {
        file_read_small(proc_path(id, "comm").text, text, sizeof text);
        thread->is_drivers = vendor_owns_thread(text);
    }
    return thread->wakeups > 0;
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const ThreadTime *)a)->id, ((const ThreadTime *)b)->id);
}

int thread_times_read(ProcId id, ThreadTimes *times)
{
    *times = (ThreadTimes){.read_at = clock_now()};
    DIR *folder = opendir(proc_path((ProcId){.pid = id.pid}, "task").text);
    if (!folder)
        return errno;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        uint64_t number = 0;
        if (!text_to_number(entry->d_name, MAX_PID, &number))
            continue;
        ThreadTime thread = {.id = (int32_t)number};
        if (read_thread((ProcId){.pid = id.pid, .live_thread = thread.id}, &thread))
            *ARRAY_PUSH(times->threads) = thread;
    }
    closedir(folder);
    ARRAY_SORT(times->threads, by_id);
    return times->threads.count > 0 ? 0 : ENOTSUP;
}

ThreadActivity thread_times_compare(int32_t pid, const ThreadTimes *earlier, const ThreadTimes *later)
{
    if (earlier->threads.count == 0 || later->threads.count == 0)
        return (ThreadActivity){0};

    ThreadActivity activity = {.known = true, .since = earlier->read_at, .until = later->read_at};
    FOR_EACH (thread, later->threads) {
        IndexRange found = ARRAY_FIND(earlier->threads, thread, by_id);
        ThreadTime before = found.count ? earlier->threads.items[found.first] : (ThreadTime){0};
        double seconds = (double)size_minus(thread->run_nanoseconds, before.run_nanoseconds) / 1e9;
        if (thread->id == pid) {
            activity.main_seconds = seconds;
            activity.main_wakeups = size_minus(thread->wakeups, before.wakeups);
        } else if (!thread->is_drivers) {
            activity.busiest_other_seconds = fmax(activity.busiest_other_seconds, seconds);
        }
    }
    return activity;
}
