// Takes a copy of each process from under the polling thread, names its sites, and makes its splits.
#include "gpumemtop/sample/trace_meter.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/host/user_names.h"
#include "gpumemtop/sample/site_namer.h"
#include "gpumemtop/sample/trace_slots.h"

#include <pthread.h>
#include <string.h>

static const double USER_NAME_WAIT_SECONDS = 0.5;

struct TraceMeter {
    const char *refusal;
    pthread_mutex_t slots_lock;
    TraceSlots slots;

    pthread_mutex_t lock; // guards the rest; taken first
    Arena arena;          // for names, and for `ended`
    Addr2line addr2line;
    UserNames users;
    SiteNamer namers[TRACE_MOST_PROCESSES];
    RunTrace ended; // of the processes whose slots are free again
};

// These need the driver's injection for themselves, and ncu refuses to run if it is taken.
static bool is_profiler(const char *program)
{
    static const char *const PROFILERS[] = {"ncu", "nsys", "nvprof", "compute-sanitizer"};
    for (size_t i = 0; i < COUNT_OF(PROFILERS); i++)
        if (text_equal(text_base_name(program), PROFILERS[i]))
            return true;
    return false;
}

static const char *open_file(TraceMeter *meter, char **command)
{
    if (is_profiler(command[0]))
        return "it is a profiler, and the driver serves only one such tool; trace the program without it";
    const char *other = getenv(TRACE_LIBRARY_VARIABLE);
    if (other && *other)
        return arena_printf(&meter->arena,
                            "%s is set, to %s, and the driver takes only one such library; unset it",
                            TRACE_LIBRARY_VARIABLE, arena_cleaned(&meter->arena, other));
    int error = trace_file_open(&meter->slots.file);
    if (error)
        return arena_printf(&meter->arena, "cannot make its files in memory: %s; see ulimit -f and -n",
                            strerror(error));
    return NULL;
}

TraceMeter *trace_meter_new(char **command)
{
    TraceMeter *meter = alloc_zeroed(1, sizeof *meter);
    pthread_mutex_init(&meter->slots_lock, NULL);
    pthread_mutex_init(&meter->lock, NULL);
    meter->slots.file = (TraceFile){.library = -1, .records = -1};
    meter->users.pool = task_pool_new();
    meter->refusal = open_file(meter, command);
    addr2line_start(&meter->addr2line);
    return meter;
}

void trace_meter_export(const TraceMeter *meter)
{
    if (!meter->refusal)
        trace_file_export(&meter->slots.file);
}

void trace_meter_free(TraceMeter *meter)
{
    if (!meter)
        return;
    addr2line_stop(&meter->addr2line);
    user_names_free(&meter->users);
    task_pool_close(meter->users.pool);
    for (size_t slot = 0; slot < TRACE_MOST_PROCESSES; slot++)
        site_namer_free(&meter->namers[slot]);
    trace_slots_free(&meter->slots);
    arena_free(&meter->arena);
    pthread_mutex_destroy(&meter->slots_lock);
    pthread_mutex_destroy(&meter->lock);
    free(meter);
}

void trace_meter_note_question(TraceMeter *meter)
{
    pthread_mutex_lock(&meter->slots_lock);
    trace_slots_note_question(&meter->slots);
    pthread_mutex_unlock(&meter->slots_lock);
}

void trace_meter_take_answer(TraceMeter *meter, const GpuReport *answer, PidList command)
{
    pthread_mutex_lock(&meter->slots_lock);
    trace_slots_take_answer(&meter->slots, answer, command);
    pthread_mutex_unlock(&meter->slots_lock);
}

static void name_neighbors_users(TraceMeter *meter, TracedProcess *process)
{
    for (size_t i = 0; i < TRACE_MOST_FAILURES; i++) {
        FOR_EACH (neighbor, process->failures[i].neighbors) {
            user_names_ask(&meter->users, neighbor->uid, clock_now());
            task_pool_wait(meter->users.pool, clock_now() + USER_NAME_WAIT_SECONDS);
            neighbor->user = user_names_get(&meter->users, neighbor->uid);
        }
    }
}

// NULL for a free slot. The caller frees it.
static TracedProcess *take_named_copy(TraceMeter *meter, unsigned slot)
{
    pthread_mutex_lock(&meter->slots_lock);
    const TracedProcess *original = meter->slots.processes[slot];
    TracedProcess *process = original ? traced_process_clone(original) : NULL;
    pthread_mutex_unlock(&meter->slots_lock);
    if (!process)
        return NULL;
    SiteNamer *namer = &meter->namers[slot];
    if (!namer->file)
        *namer = (SiteNamer){
            .file = &meter->slots.file, .slot = slot, .tool = &meter->addr2line, .arena = &meter->arena};
    site_namer_catch_up(namer, &process->copy);
    name_neighbors_users(meter, process);
    return process;
}

static void add_problem(const TracedProcess *process, Arena *arena, RunTrace *trace)
{
    Untraced untraced;
    if (traced_process_find_problem(process, &untraced))
        SPAN_APPEND(arena, trace->untraced, untraced);
}

static void add_to_result(const TracedProcess *process, const NamedSites *sites, Arena *arena,
                          RunTrace *trace)
{
    traced_process_add_splits(process, sites, true, clock_now(), arena, &trace->splits);
    add_problem(process, arena, trace);
}

static void retire(TraceMeter *meter, unsigned slot, const TracedProcess *process)
{
    add_to_result(process, &meter->namers[slot].sites, &meter->arena, &meter->ended);
    site_namer_free(&meter->namers[slot]);
    meter->namers[slot] = (SiteNamer){0};
    pthread_mutex_lock(&meter->slots_lock);
    trace_slots_release(&meter->slots, slot);
    pthread_mutex_unlock(&meter->slots_lock);
}

// Brings the slots up to date. The result has the problems of the processes that hold none.
static RunTrace start_result(TraceMeter *meter, Arena *arena)
{
    RunTrace trace = {.refusal = meter->refusal};
    FOR_EACH (untraced, meter->ended.untraced)
        SPAN_APPEND(arena, trace.untraced, *untraced);
    pthread_mutex_lock(&meter->slots_lock);
    trace_slots_refresh(&meter->slots);
    FOR_EACH (pid, meter->slots.without_record)
        *SPAN_PUSH(arena, trace.untraced) = (Untraced){.pid = *pid, .state = TRACE_STARTING};
    pthread_mutex_unlock(&meter->slots_lock);
    return trace;
}

RunTrace trace_meter_present(TraceMeter *meter, Arena *arena)
{
    pthread_mutex_lock(&meter->lock);
    RunTrace trace = start_result(meter, arena);
    for (unsigned slot = 0; slot < TRACE_MOST_PROCESSES; slot++) {
        TracedProcess *process = take_named_copy(meter, slot);
        if (!process)
            continue;
        NamedSites *sites = &meter->namers[slot].sites;
        bool has_left_gpu = process->was_listed && !process->is_listed;
        if (!process->has_ended)
            named_sites_track_growth(sites, &process->copy, clock_now());
        if (!process->has_ended && !has_left_gpu)
            traced_process_add_splits(process, sites, false, clock_now(), arena, &trace.splits);
        add_problem(process, arena, &trace);
        // Until the driver drops it, a reading may still tell the context of a short-lived process.
        if (process->has_ended && !process->is_listed)
            retire(meter, slot, process);
        traced_process_free(process);
    }
    pthread_mutex_unlock(&meter->lock);
    return trace;
}

RunTrace trace_meter_result(TraceMeter *meter, Arena *arena)
{
    pthread_mutex_lock(&meter->lock);
    RunTrace trace = start_result(meter, arena);
    FOR_EACH (split, meter->ended.splits)
        SPAN_APPEND(arena, trace.splits, *split);
    for (unsigned slot = 0; slot < TRACE_MOST_PROCESSES; slot++) {
        TracedProcess *process = take_named_copy(meter, slot);
        if (process)
            add_to_result(process, &meter->namers[slot].sites, arena, &trace);
        traced_process_free(process);
    }
    trace.lacks_addr2line = meter->addr2line.is_missing;
    pthread_mutex_unlock(&meter->lock);
    return trace;
}
