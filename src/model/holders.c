#include "gpumemtop/model/holders.h"

#include "gpumemtop/model/ledger.h"

typedef ARRAY(const Process *) ProcessList;

typedef struct {
    Snapshot *snapshot;
    ProcessList live, dead; // the listed processes
    bool lists_whole;       // a process that is not listed surely has no GPU memory
} Scene;

static bool uses_gpu(const GpuSigns *signs, const Gpu *gpu)
{
    return !signs->minors || gpu->minor == NO_ID || (signs->minors >> gpu->minor & 1);
}

static bool inherited_context(const GpuSigns *signs)
{
    return signs->context && signs->managed_bytes == 0;
}

static void add_empty_share(Scene *scene, Process *process, int32_t index, int32_t instance)
{
    share_list_add(&scene->snapshot->arena, &process->gpus, (GpuShare){index, instance, process->gpu});
}

static void follow_gpus_of(Scene *scene, Process *process, const Process *owner)
{
    FOR_EACH (share, owner->gpus)
        add_empty_share(scene, process, share->index, share->instance);
}

static void follow_open_gpus(Scene *scene, Process *process)
{
    FOR_EACH (gpu, scene->snapshot->gpus)
        if (uses_gpu(&process->evidence.signs, gpu))
            add_empty_share(scene, process, gpu->index, NO_ID);
}

static bool shares_gpu(const Scene *scene, const Process *process, const Process *owner)
{
    FOR_EACH (gpu, scene->snapshot->gpus)
        if (process_is_on(owner, gpu->index) && uses_gpu(&process->evidence.signs, gpu))
            return true;
    return false;
}

static bool same_lineage(const Process *a, const Process *b)
{
    return a->evidence.signs.lineage && a->evidence.signs.lineage == b->evidence.signs.lineage;
}

// The owner may be hidden from us, or missing from the driver's list, yet be alive and have the context.
static bool has_owning_ancestor(const Scene *scene, const Process *process)
{
    for (int depth = 0; depth < DEEPEST_ANCESTRY; depth++) {
        process = snapshot_process(scene->snapshot, process->ppid);
        if (!process || process_is_dead(process) || process->state == STATE_FOREIGN)
            return false;
        if (process_is_listed(process) ||
            (process->evidence.signs.cuda && !inherited_context(&process->evidence.signs)))
            return true;
    }
    return false;
}

static const Process *find_owner(ProcessList owners, const Process *process)
{
    FOR_EACH (owner, owners)
        if ((*owner)->pid == process->evidence.owner && (*owner)->start_ms <= process->start_ms)
            return *owner;
    FOR_EACH (owner, owners)
        if (!process->evidence.owner && same_lineage(*owner, process) &&
            (*owner)->start_ms <= process->start_ms)
            return *owner;
    return NULL;
}

static void make_worker(Scene *scene, Process *process, const Process *owner)
{
    process->kind = KIND_WORKER;
    process->evidence.owner = owner->pid;
    follow_gpus_of(scene, process, owner);
}

static void hold_for(Scene *scene, Process *process, const Process *dead)
{
    process->kind = KIND_HOLDER;
    *SPAN_PUSH(&scene->snapshot->arena, process->holds_for) = dead->pid;
    follow_gpus_of(scene, process, dead);
}

static void hold_unattributed(Scene *scene, Process *process)
{
    FOR_EACH (gpu, scene->snapshot->gpus) {
        if (uses_gpu(&process->evidence.signs, gpu) && ledger_has_excess(scene->snapshot, gpu)) {
            process->kind = KIND_HOLDER;
            add_empty_share(scene, process, gpu->index, NO_ID);
        }
    }
}

static void place_orphan(Scene *scene, Process *process)
{
    const Process *live = find_owner(scene->live, process);
    const Process *dead = find_owner(scene->dead, process);
    if (live) {
        make_worker(scene, process, live);
    } else if (has_owning_ancestor(scene, process)) {
        process->kind = KIND_WORKER;
        follow_open_gpus(scene, process);
    } else if (dead) {
        hold_for(scene, process, dead);
        process->holder_certain = true;
    } else {
        // A dead process whose own libcuda lay elsewhere was not the one that forked this.
        FOR_EACH (owner, scene->dead)
            if (shares_gpu(scene, process, *owner) &&
                (!(*owner)->evidence.signs.lineage || same_lineage(*owner, process)))
                hold_for(scene, process, *owner);
        process->holder_certain = process->holds_for.count == 1 && !process->evidence.owner;
        if (process->kind == KIND_NONE)
            hold_unattributed(scene, process);
    }
}

static void place(Scene *scene, Process *process)
{
    const GpuSigns *signs = &process->evidence.signs;
    const Process *ancestor = snapshot_process(scene->snapshot, process->evidence.listed_ancestor);
    bool may_own_context = signs->inspected ? signs->cuda && !inherited_context(signs)
                                            : scene->snapshot->driver.state != DRIVER_MISSING;
    bool owns_context = signs->context && signs->managed_bytes;
    process->gpu = owns_context || (may_own_context && !scene->lists_whole) ? FIGURE_UNKNOWN : figure_of(0);
    if (process->state == STATE_ZOMBIE)
        return;

    // Everything on a desktop descends from a graphics process; only those with its mappings are its workers.
    if (ancestor && (ancestor->kind != KIND_GRAPHICS || inherited_context(signs))) {
        make_worker(scene, process, ancestor);
    } else if (inherited_context(signs) && signs->cuda) {
        place_orphan(scene, process);
    } else if (!signs->inspected && process->evidence.owner) {
        // Another user's process: remembered ancestry is all there is to go by.
        const Process *dead = find_owner(scene->dead, process);
        if (dead)
            hold_for(scene, process, dead);
    }
    if (process->kind == KIND_NONE && signs->cuda) {
        process->kind = KIND_ATTACHED;
        follow_open_gpus(scene, process);
    }
}

static bool is_unread(const Scene *scene, const GpuShare *share)
{
    const Gpu *gpu = snapshot_gpu(scene->snapshot, share->index);
    return gpu && !gpu->processes_listed;
}

// What the other GPUs list must not pass for all that it holds.
static void add_unread_share(Scene *scene, Process *process, int32_t index, int32_t instance)
{
    // One list of a GPU, or of one of its instances, may answer while another fails.
    FOR_EACH (share, process->gpus)
        if (share->index == index && (share->instance == instance || instance == NO_ID))
            return;
    process->gpu = FIGURE_UNKNOWN;
    add_empty_share(scene, process, index, instance);
    share_list_sort(process->gpus);
}

static void keep_unread_shares(Scene *scene, Process *process, const Snapshot *earlier)
{
    const Process *before = snapshot_same_process(earlier, process->pid, process->start_ms);
    if (!before || !process_is_listed(before))
        return;
    FOR_EACH (share, before->gpus)
        if (is_unread(scene, share))
            add_unread_share(scene, process, share->index, share->instance);
}

static bool has_context_on(const Scene *scene, const GpuSigns *signs, const Gpu *gpu)
{
    uint64_t minors = signs->context ? signs->minors : 0;
    if (gpu->minor != NO_ID)
        return minors >> gpu->minor & 1;
    // A lost GPU does not say which device file is its own; it is the one left when all others have said.
    FOR_EACH (other, scene->snapshot->gpus)
        if (other != gpu)
            minors &= other->minor == NO_ID ? 0 : ~(UINT64_C(1) << other->minor);
    return minors != 0;
}

static void find_unread_shares(Scene *scene, Process *process)
{
    FOR_EACH (gpu, scene->snapshot->gpus)
        if (!gpu->processes_listed && has_context_on(scene, &process->evidence.signs, gpu))
            add_unread_share(scene, process, gpu->index, NO_ID);
}

// Of another user's process only the driver knows, and a list that can't be read is no sign that it has left.
static void keep_on_unread_gpus(Scene *scene, Process *process, const Process *before)
{
    FOR_EACH (share, before->gpus)
        if (is_unread(scene, share))
            add_empty_share(scene, process, share->index, share->instance);
    if (process->gpus.count || (before->kind != KIND_NONE && scene->snapshot->driver.state == DRIVER_ERROR))
        process->kind = before->kind == KIND_WORKER ? KIND_WORKER : KIND_ATTACHED;
}

// Forks of one process share its lineage. Where a guess has put two families with one dead process, at least
// one of them is wrong.
static void doubt_rival_guesses(Snapshot *snapshot, const Process *dead)
{
    const Process *first = NULL;
    bool rivals = false;
    FOR_EACH (process, snapshot->processes) {
        if (pid_list_has(process->holds_for, dead->pid)) {
            first = first ? first : process;
            rivals |= process != first && !same_lineage(first, process);
        }
    }
    FOR_EACH (process, snapshot->processes)
        if (rivals && pid_list_has(process->holds_for, dead->pid) && process->evidence.owner != dead->pid &&
            !same_lineage(dead, process))
            process->holder_certain = false;
}

void holders_assign(Snapshot *snapshot, const Snapshot *previous, const Snapshot *last_with_lists)
{
    bool has_all_lists = snapshot_has_all_lists(snapshot);
    Scene scene = {.snapshot = snapshot, .lists_whole = has_all_lists};
    FOR_EACH (process, snapshot->processes) {
        scene.lists_whole &= process->state != STATE_FOREIGN;
        if (!process_is_listed(process))
            continue;
        if (!has_all_lists) {
            keep_unread_shares(&scene, process, previous);
            keep_unread_shares(&scene, process, last_with_lists);
            find_unread_shares(&scene, process);
        }
        ProcessList *list = process_is_dead(process) ? &scene.dead : &scene.live;
        *ARRAY_PUSH(*list) = process;
    }
    FOR_EACH (process, snapshot->processes) {
        if (process_is_listed(process))
            continue;
        const Process *before = snapshot_same_process(previous, process->pid, process->start_ms);
        process->evidence.owner = before ? before->evidence.owner : 0;
        place(&scene, process);
        if (before && process->kind == KIND_NONE && process->state == STATE_ALIVE &&
            !process->evidence.signs.inspected)
            keep_on_unread_gpus(&scene, process, before);
    }
    FOR_EACH (dead, scene.dead)
        doubt_rival_guesses(snapshot, *dead);
    ARRAY_FREE(scene.live);
    ARRAY_FREE(scene.dead);
}
