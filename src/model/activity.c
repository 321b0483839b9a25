// The driver misses light and bursty work, so its silence does not prove that a process is idle. But all work
// on a GPU is started by some thread. So a process is idle only if the driver, its GPU memory and its threads
// all show no sign of work.
#include "gpumemtop/model/activity.h"

#include "gpumemtop/model/draft.h"

#include <math.h>

// A process that has paused and then worked again is not idle in a pause of up to twice that length.
static const double PAUSE_FACTOR = 2;
static const double LONGEST_EXCUSED_PAUSE_SECONDS = 60;

// CUDA's own threads take 0.1% of a core in a process that sleeps. Much more than that is work.
static const double WORKING_PROCESS_SHARE = 0.02;
static const double CPU_NOISE_SECONDS = 0.002;
// The threads that keep a notebook's connections alive take up to 0.016% of a core each.
static const double WORKING_THREAD_SHARE = 0.0003;
// A main thread that only sleeps in a loop wakes seldom, and for less time than any call to CUDA takes.
static const double MOST_IDLE_WAKEUPS_PER_SECOND = 1.5;
static const double LONGEST_IDLE_WAKEUP_SECONDS = 0.00012;

// Of several GPUs, the highest.
static GpuActivity activity_of(KnownShares shares)
{
    GpuActivity highest = {.percent = 0};
    bool all_known = true;
    FOR_EACH (share, shares) {
        all_known &= !isnan(share->activity.percent);
        highest.percent = fmax(highest.percent, share->activity.percent);
        highest.has_run |= share->activity.has_run;
    }
    if (!all_known)
        highest.percent = NAN;
    return highest;
}

static bool threads_have_worked(const ThreadActivity *threads)
{
    double seconds = threads->until - threads->since;
    double wakeups = (double)threads->main_wakeups;
    if (wakeups > MOST_IDLE_WAKEUPS_PER_SECOND * seconds)
        return true;
    if (threads->main_seconds > LONGEST_IDLE_WAKEUP_SECONDS * fmax(wakeups, 1))
        return true;
    return threads->busiest_other_seconds > WORKING_THREAD_SHARE * seconds;
}

static bool has_worked_since(const Process *process, const Process *before, double seconds)
{
    bool sizes_are_known = process->gpu.known && before->gpu.known;
    if (sizes_are_known && process->gpu.bytes != before->gpu.bytes)
        return true;
    return process->cpu_seconds - before->cpu_seconds > CPU_NOISE_SECONDS + WORKING_PROCESS_SHARE * seconds;
}

static void note_work(IdleWatch *watch, double moment)
{
    watch->longest_pause = fmax(watch->longest_pause, moment - watch->quiet_since);
    watch->quiet_since = fmax(watch->quiet_since, moment);
    watch->has_worked = true;
}

static bool is_proven_idle(const Process *process, const ThreadActivity *threads, double now)
{
    const IdleWatch *watch = &process->remembered.idle_watch;
    double excused_seconds = fmin(PAUSE_FACTOR * watch->longest_pause, LONGEST_EXCUSED_PAUSE_SECONDS);
    if (now - watch->quiet_since < fmax(excused_seconds, SHORTEST_IDLE_SECONDS))
        return false;
    // A PID that we never saw alive may be a live process outside our container.
    if (process_is_dead(process))
        return process->start_ms != NO_ID;
    return threads->known && threads->since >= watch->quiet_since;
}

static void judge_listed_process(Process *process, const RuleInput *input)
{
    double now = input->readings->monotonic_seconds;
    GpuActivity activity = activity_of(share_table_of_pid(input->shares, process->pid));
    if (process->gpu.stale || isnan(activity.percent))
        activity = GPU_ACTIVITY_UNKNOWN;

    IdleWatch *watch = &process->remembered.idle_watch;
    *watch = (IdleWatch){.quiet_since = now};
    bool is_working = activity.has_run;
    const Process *before = rule_input_last_row(input, process);
    if (before && before->remembered.idle_watch.is_started) {
        *watch = before->remembered.idle_watch;
        is_working |= has_worked_since(process, before, now - watch->sampled_at);
    }
    if (is_working)
        note_work(watch, now);
    const ThreadActivity *threads = &readings_of_row(input->readings, process)->threads;
    if (threads->known && threads_have_worked(threads))
        note_work(watch, threads->until);
    watch->is_started = true;
    watch->sampled_at = now;
    // The threads are still watched while the driver is silent, so that a hang need not restart the idle
    // time.
    bool gpu_is_quiet = process->gpu.stale ? watch->needs_threads : activity.percent == 0;
    watch->needs_threads = !is_working && gpu_is_quiet;

    process->gpu_percent = activity.percent;
    if (isnan(activity.percent))
        return;
    if (is_proven_idle(process, threads, now))
        process->idle_seconds = now - watch->quiet_since;
    else if (watch->has_worked)
        process->idle_seconds = 0;
}

void activity_assign(Snapshot *draft, const RuleInput *input)
{
    FOR_EACH (process, draft_processes(draft)) {
        if (process_is_listed(process))
            judge_listed_process(process, input);
        else if (figure_current(process->gpu).known)
            process->gpu_percent = 0;
    }
}
