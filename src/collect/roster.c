#include "gpumemtop/collect/roster.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/collect/process_watch.h"
#include "gpumemtop/collect/task_pool.h"
#include "gpumemtop/model/columns.h"

#include <math.h>
#include <string.h>

typedef struct {
    Roster *roster;
    const RosterRequest *request;
    Snapshot *snapshot;
    bool pids_are_ours, refresh;
    uint64_t oldest_listed_start;
    ARRAY(ProcessEntry *) chosen;
} Sample;

void roster_init(Roster *roster)
{
    *roster = (Roster){0};
    process_table_init(&roster->table, process_watch_free);
}

void roster_free(Roster *roster)
{
    process_table_free(&roster->table);
    container_cache_sweep(&roster->containers);
    ARRAY_FREE(roster->containers.records);
    user_names_free(&roster->users);
}

static UsageList usages_of(const Sample *sample, const ProcessEntry *entry)
{
    return sample->pids_are_ours ? gpu_join_usages_of(sample->request->report, entry->stat.id.pid)
                                 : (UsageList){0};
}

static const Process *row_before(const Sample *sample, const ProcessEntry *entry)
{
    return snapshot_same_process(sample->request->previous, entry->stat.id.pid,
                                 proc_start_ms(entry->stat.start_ticks));
}

static ProcessState listed_state(const Sample *sample, int32_t pid, const ProcessEntry *entry)
{
    return sample->pids_are_ours ? gpu_join_state(sample->snapshot, pid, entry,
                                                  snapshot_process(sample->request->previous, pid))
                                 : STATE_FOREIGN;
}

static const ProcessEntry *listed_ancestor(const Sample *sample, const ProcessEntry *entry)
{
    for (int depth = 0; depth < DEEPEST_ANCESTRY; depth++) {
        if (entry->stat.start_ticks < sample->oldest_listed_start)
            return NULL;
        entry = process_table_parent(&sample->roster->table, entry);
        if (!entry)
            return NULL;
        if (usages_of(sample, entry).count && listed_state(sample, entry->stat.id.pid, entry) == STATE_ALIVE)
            return entry;
    }
    return NULL;
}

// A desktop descends from its compositor; that makes it no GPU job.
static bool descends_from_job(const Sample *sample, const ProcessEntry *entry)
{
    const ProcessEntry *ancestor = listed_ancestor(sample, entry);
    return ancestor && usages_of(sample, ancestor).items[0].lists != LIST_GRAPHICS;
}

static bool may_use_gpu(const Sample *sample, const ProcessEntry *entry)
{
    const Process *before = entry->watch ? row_before(sample, entry) : NULL;
    return (before && before->kind != KIND_NONE) || (entry->watch && process_watch_signs(entry).cuda) ||
           descends_from_job(sample, entry);
}

static void read_named_pids(Sample *sample)
{
    ProcessTable *table = &sample->roster->table;
    sample->oldest_listed_start = UINT64_MAX;
    int32_t last_pid = 0;
    FOR_EACH (usage, sample->request->report->usages) {
        const ProcessEntry *entry =
            sample->pids_are_ours && usage->pid != last_pid ? process_table_read(table, usage->pid) : NULL;
        if (entry && entry->stat.start_ticks < sample->oldest_listed_start)
            sample->oldest_listed_start = entry->stat.start_ticks;
        last_pid = usage->pid;
    }
    FOR_EACH (pid, sample->request->filter->pids)
        process_table_read(table, *pid);
}

static void choose(Sample *sample, ProcessEntry *entry)
{
    *ARRAY_PUSH(sample->chosen) = entry;
    process_watch_ask_identity(entry, &sample->roster->containers, sample->refresh);
    user_names_get(&sample->roster->users, entry->uid);
}

// Returns whether the entry's maps were asked for though it has no row.
static bool consider(Sample *sample, ProcessEntry *entry)
{
    const Filter *filter = sample->request->filter;
    ProcessTable *table = &sample->roster->table;
    UsageList usages = usages_of(sample, entry);
    bool named = usages.count || pid_list_has(filter->pids, entry->stat.id.pid);
    bool followed = named || may_use_gpu(sample, entry);
    bool has_row = followed || (filter->all && !filter->pids.count);
    if (!named && has_row && !process_table_read_lightly(table, entry))
        return false;
    bool examined = entry->maps_wanted;
    process_watch_ask_maps(entry, followed, gpu_join_total(usages).bytes, sample->roster->samples);
    if (has_row)
        choose(sample, entry);
    return examined && !has_row;
}

static void collect_reads(const Sample *sample)
{
    task_wait_all(clock_now() + sample->request->read_seconds);
    FOR_EACH (entry, sample->roster->table.entries)
        if ((*entry)->watch)
            process_watch_collect(*entry);
}

static void choose_and_read(Sample *sample)
{
    ProcessTable *table = &sample->roster->table;
    ARRAY(ProcessEntry *) examined = {0};
    read_named_pids(sample);
    FOR_EACH (entry, table->entries)
        if (!(*entry)->ended && consider(sample, *entry))
            *ARRAY_PUSH(examined) = *entry;
    collect_reads(sample);
    // Those whose maps have just given them away get their row at once.
    FOR_EACH (entry, examined)
        if (process_watch_signs(*entry).cuda && process_table_read(table, (*entry)->stat.id.pid))
            choose(sample, *entry);
    if (examined.count)
        collect_reads(sample);
    ARRAY_FREE(examined);
}

static void fill_evidence(const Sample *sample, const ProcessEntry *entry, Process *process)
{
    const ProcessEntry *ancestor = listed_ancestor(sample, entry);
    Evidence *evidence = &process->evidence;
    evidence->signs = process_watch_signs(entry);
    evidence->listed_ancestor = ancestor ? ancestor->stat.id.pid : 0;
    bool might_be_job = evidence->signs.cuda || usages_of(sample, entry).count;
    const ProcessEntry *parent = might_be_job ? process_table_parent(&sample->roster->table, entry) : NULL;
    if (parent) {
        evidence->parent_name = arena_cleaned(&sample->snapshot->arena, parent->stat.name);
        evidence->parent_uid = parent->uid;
    }
}

static Process *add_row(Snapshot *snapshot, int32_t pid)
{
    Process *process = &snapshot->processes.items[snapshot->processes.count++];
    *process = process_blank(pid);
    return process;
}

static void add_entry_row(const Sample *sample, const ProcessEntry *entry)
{
    Snapshot *snapshot = sample->snapshot;
    Process *process = add_row(snapshot, entry->stat.id.pid);
    process->ppid = entry->stat.ppid;
    process->start_ms = proc_start_ms(entry->stat.start_ticks);
    process->uid = entry->uid;
    process->user = arena_string(&snapshot->arena, user_names_get(&sample->roster->users, entry->uid));
    process->state = entry->stat.zombie ? STATE_ZOMBIE : STATE_ALIVE;
    process->rss = entry->rss;
    process->virt = entry->virt;
    process->cpu_seconds = entry->cpu_seconds;
    if (sample->request->needs & NEED_SWAP)
        process->swap = proc_has_memory(&entry->stat) ? proc_read_swap(entry->stat.id) : figure_of(0);
    process_watch_fill_identity(entry, snapshot, process);
    fill_evidence(sample, entry, process);
    UsageList usages = usages_of(sample, entry);
    if (usages.count && listed_state(sample, process->pid, entry) == process->state)
        gpu_join_fill(snapshot, process, usages);
    // A zombie has no mappings left, but its forks are still known by them.
    const Process *before =
        entry->stat.zombie || process_entry_is_exiting(entry) ? row_before(sample, entry) : NULL;
    if (before)
        process->evidence.signs.lineage = before->evidence.signs.lineage;
}

// What was true of a process while it lived still says whose memory this is.
static void remember(Snapshot *snapshot, Process *process, const Process *before)
{
    process->ppid = before->ppid;
    process->start_ms = before->start_ms;
    process->uid = before->uid;
    process->user = arena_string(&snapshot->arena, before->user);
    process->name = arena_string(&snapshot->arena, before->name);
    process->command = arena_string(&snapshot->arena, before->command);
    process->evidence.signs.lineage = before->evidence.signs.lineage;
    if (before->container) {
        Container container = *before->container;
        container.limit = container.used = FIGURE_UNKNOWN;
        process->container = container_copy(&snapshot->arena, &container);
    }
}

static void add_rows_without_entry(const Sample *sample)
{
    const GpuReport *report = sample->request->report;
    Snapshot *snapshot = sample->snapshot;
    for (size_t next = 0; next < report->usages.count;) {
        int32_t pid = report->usages.items[next].pid;
        UsageList usages = gpu_join_usages_of(report, pid);
        next += usages.count;
        ProcessState state = listed_state(sample, pid, process_table_find(&sample->roster->table, pid));
        if (state == STATE_ALIVE || state == STATE_ZOMBIE)
            continue;
        Process *process = add_row(snapshot, pid);
        const Process *before = snapshot_process(sample->request->previous, pid);
        if (!before)
            before = snapshot_process(sample->request->last_with_lists, pid);
        process->state = state;
        if (state == STATE_GONE && before && before->kind != KIND_NONE)
            remember(snapshot, process, before);
        gpu_join_fill(snapshot, process, usages);
    }
    FOR_EACH (pid, sample->request->filter->pids)
        if (!process_table_find(&sample->roster->table, *pid) && !gpu_join_usages_of(report, *pid).count &&
            proc_exists(*pid))
            add_row(snapshot, *pid)->state = STATE_HIDDEN;
}

void roster_fill(Roster *roster, const RosterRequest *request, Snapshot *snapshot)
{
    Sample sample = {.roster = roster,
                     .request = request,
                     .snapshot = snapshot,
                     .pids_are_ours =
                         gpu_join_pids_are_ours(request->report, &roster->table, snapshot->in_pid_namespace),
                     .refresh = ++roster->samples % SAMPLES_PER_REFRESH == 0};
    choose_and_read(&sample);
    size_t most = sample.chosen.count + request->report->usages.count + request->filter->pids.count;
    snapshot->processes.items = arena_zeroed(&snapshot->arena, most, sizeof(Process));
    FOR_EACH (entry, sample.chosen)
        add_entry_row(&sample, *entry);
    add_rows_without_entry(&sample);
    ARRAY_SORT(snapshot->processes, process_compare);
    FOR_EACH (entry, roster->table.entries)
        snapshot->uninspected_processes += (*entry)->denied && !(*entry)->ended;
    container_cache_sweep(&roster->containers);
    ARRAY_FREE(sample.chosen);
}

static ProcessEntry *entry_of(const Roster *roster, const Process *process)
{
    bool has_entry = process->state == STATE_ALIVE || process->state == STATE_ZOMBIE;
    return has_entry ? process_table_find(&roster->table, process->pid) : NULL;
}

static void ask_dear_reads(Roster *roster, const RosterRequest *request, const Snapshot *snapshot)
{
    FOR_EACH (process, snapshot->processes) {
        bool wants_smaps = (request->needs & NEED_UVA) && process->evidence.signs.lineage;
        bool wants_pss = request->needs & NEED_PSS;
        ProcessEntry *entry = wants_smaps || wants_pss ? entry_of(roster, process) : NULL;
        if (!entry || !filter_shows_process(request->filter, snapshot, process))
            continue;
        const Process *relative =
            snapshot_process(snapshot, process->evidence.owner ? process->evidence.owner : process->ppid);
        bool relative_shown = relative && filter_shows_process(request->filter, snapshot, relative);
        if (wants_smaps)
            process_watch_ask_smaps(entry, relative_shown ? entry_of(roster, relative) : NULL);
        if (wants_pss)
            process_watch_ask_pss(entry);
    }
}

void roster_measure(Roster *roster, const RosterRequest *request, Snapshot *snapshot)
{
    double deadline = clock_now() + request->read_seconds;
    // In the second round, forks learn from what the first one read of their parents.
    for (int round = 0; round < 2; round++) {
        ask_dear_reads(roster, request, snapshot);
        if (!task_wait_all(deadline))
            break;
        FOR_EACH (entry, roster->table.entries)
            process_watch_collect(*entry);
    }
    FOR_EACH (process, snapshot->processes) {
        const ProcessEntry *entry = entry_of(roster, process);
        if (entry)
            process_watch_fill_memory(entry, request->needs & NEED_PSS, process);
        double driver_age = process->kind != KIND_NONE ? snapshot->driver.age_seconds : 0;
        process->age_seconds = fmax(driver_age, fmax(process->uva_age_seconds, process->pss_age_seconds));
    }
}
