// Decides what each unlisted process has to do with the GPUs. docs/uva.md has the measurements behind this.
#include "gpumemtop/model/holders.h"

#include "gpumemtop/model/draft.h"
#include "gpumemtop/model/ledger.h"

typedef ARRAY(const Process *) ProcessList;

typedef struct {
    Snapshot *draft;
    const RuleInput *input;
    // An owner is a process that has shares of its own, by the driver's account.
    ProcessList live_owners, dead_owners;
    bool unlisted_means_empty; // a process that is not listed surely has no GPU memory
} Search;

static const GpuSigns *signs_of(const Search *search, const Process *process)
{
    return &readings_of_row(search->input->readings, process)->signs;
}

// True also if we can't tell which GPUs it uses.
static bool may_use_gpu(const GpuSigns *signs, const Gpu *gpu)
{
    if (signs->minors == 0 || gpu->minor == NO_ID)
        return true;
    return signs->minors >> gpu->minor & 1;
}

// Whether it has started CUDA itself, rather than inherited a context through fork.
static bool started_cuda_itself(const GpuSigns *signs)
{
    return signs->cuda && !gpu_signs_inherited_context(signs);
}

static bool are_forks_of_one_process(const Process *a, const Process *b)
{
    return a->remembered.cuda_address != 0 && a->remembered.cuda_address == b->remembered.cuda_address;
}

// The share only says where the process is. Its size is that of the process: none, or unknown.
static void put_on_gpu(Search *search, Process *process, int32_t index, int32_t instance)
{
    share_list_add(&search->draft->arena, &process->gpus, (GpuShare){index, instance, process->gpu});
}

static void put_on_gpus_of(Search *search, Process *process, const Process *owner)
{
    FOR_EACH (share, owner->gpus)
        put_on_gpu(search, process, share->index, share->instance);
}

static void put_on_gpus_that_it_has_open(Search *search, Process *process)
{
    const GpuSigns *signs = signs_of(search, process);
    FOR_EACH (gpu, search->draft->gpus)
        if (may_use_gpu(signs, gpu))
            put_on_gpu(search, process, gpu->index, NO_ID);
}

static bool may_share_a_gpu(const Search *search, const Process *process, const Process *owner)
{
    const GpuSigns *signs = signs_of(search, process);
    FOR_EACH (gpu, search->draft->gpus)
        if (process_is_on(owner, gpu->index) && may_use_gpu(signs, gpu))
            return true;
    return false;
}

// The nearest ancestor that is a live owner. `listed_ancestor` only has a PID that is in the driver's list.
// If the driver meant another process with that PID, the search goes on from there.
static const Process *find_owning_ancestor(const Search *search, const ProcessReading *reading)
{
    for (int depth = 0; reading && reading->listed_ancestor && depth < DEEPEST_ANCESTRY; depth++) {
        FOR_EACH (owner, search->live_owners)
            if ((*owner)->pid == reading->listed_ancestor && (*owner)->state == STATE_ALIVE)
                return *owner;
        reading = readings_process(search->input->readings, reading->listed_ancestor);
    }
    return NULL;
}

// The process whose context this one inherited can be alive without being a live owner that we could match:
// it may be hidden, or missing from the driver's list.
static bool has_living_ancestor_with_context(const Search *search, const Process *process)
{
    for (int depth = 0; depth < DEEPEST_ANCESTRY; depth++) {
        process = snapshot_process(search->draft, process->ppid);
        if (!process || process_is_dead(process) || process->state == STATE_FOREIGN)
            return false;
        if (process_is_listed(process) || started_cuda_itself(signs_of(search, process)))
            return true;
    }
    return false;
}

// The owner that this process was forked from: the one that we saw it descend from, or else one that has
// libcuda at the same address.
static const Process *find_origin(ProcessList owners, const Process *process)
{
    int32_t seen_owner = process->remembered.owner_pid;
    FOR_EACH (owner, owners) {
        bool matches = seen_owner ? (*owner)->pid == seen_owner : are_forks_of_one_process(*owner, process);
        if (matches && (*owner)->start_ms <= process->start_ms)
            return *owner;
    }
    return NULL;
}

static void make_worker(Search *search, Process *process, const Process *owner)
{
    process->kind = KIND_WORKER;
    process->remembered.owner_pid = owner->pid;
    put_on_gpus_of(search, process, owner);
}

static void make_holder(Search *search, Process *process, const Process *dead)
{
    process->kind = KIND_HOLDER;
    pid_list_add(&search->draft->arena, &process->holds_for, dead->pid);
    put_on_gpus_of(search, process, dead);
}

// Nothing ties the process to one dead owner, so it is a candidate for each that it could have come from.
static void guess_dead_owners(Search *search, Process *process)
{
    FOR_EACH (dead, search->dead_owners) {
        bool forked_from_another =
            (*dead)->remembered.cuda_address != 0 && !are_forks_of_one_process(*dead, process);
        if (!forked_from_another && may_share_a_gpu(search, process, *dead))
            make_holder(search, process, *dead);
    }
    // If we saw it descend from an owner, it would have been matched with that one.
    process->holder_certain = process->holds_for.count == 1 && process->remembered.owner_pid == 0;
}

// Some drivers drop a dead process from their list, and its memory then shows as unattributed.
static void hold_unattributed_memory(Search *search, Process *process)
{
    const GpuSigns *signs = signs_of(search, process);
    FOR_EACH (gpu, search->draft->gpus) {
        if (may_use_gpu(signs, gpu) && ledger_has_excess(search->draft, gpu)) {
            process->kind = KIND_HOLDER;
            put_on_gpu(search, process, gpu->index, NO_ID);
        }
    }
}

// For a process that has inherited a context, but has no live owner among its ancestors.
static void classify_orphan(Search *search, Process *process)
{
    const Process *live = find_origin(search->live_owners, process);
    if (live) {
        make_worker(search, process, live);
        return;
    }
    if (has_living_ancestor_with_context(search, process)) {
        process->kind = KIND_WORKER;
        put_on_gpus_that_it_has_open(search, process);
        return;
    }
    const Process *dead = find_origin(search->dead_owners, process);
    if (dead) {
        make_holder(search, process, dead);
        process->holder_certain = true;
        return;
    }
    guess_dead_owners(search, process);
    if (!process_uses_gpu(process))
        hold_unattributed_memory(search, process);
}

// For another user's process, whose mappings we can't read: the owner that we saw it descend from is all
// there is to go by.
static void classify_uninspected(Search *search, Process *process)
{
    const Process *dead = find_origin(search->dead_owners, process);
    if (dead) {
        make_holder(search, process, dead);
        return;
    }
    // While its owner's GPU is unread, it may be a holder.
    KnownShares shares = share_table_of_pid(search->input->shares, process->remembered.owner_pid);
    FOR_EACH (share, shares) {
        if (!share->unread)
            continue;
        process->kind = KIND_ATTACHED;
        if (share->gpu_index != NO_ID)
            put_on_gpu(search, process, share->gpu_index, share->instance);
    }
}

// The GPU memory of a process that the driver does not list: none, unless the driver may have left it out.
static Figure unlisted_gpu_memory(const Search *search, const GpuSigns *signs)
{
    if (gpu_signs_own_context(signs))
        return FIGURE_UNKNOWN;
    if (search->unlisted_means_empty)
        return figure_of(0);
    bool has_driver = search->draft->driver.state != DRIVER_MISSING;
    // An open device file is enough: a graphics program has GPU memory, but no sign of CUDA.
    bool opened_gpu_itself = signs->has_device && !gpu_signs_inherited_context(signs);
    bool may_have_memory = signs->inspected ? opened_gpu_itself : has_driver;
    return may_have_memory ? FIGURE_UNKNOWN : figure_of(0);
}

// Everything on a desktop descends from its compositor, but only a process with its mappings is its worker.
static bool is_worker_of(const Search *search, const GpuSigns *signs, const Process *ancestor)
{
    KnownShares shares = share_table_of_pid(search->input->shares, ancestor->pid);
    return !known_shares_are_graphics_only(shares) || gpu_signs_inherited_context(signs);
}

static void classify(Search *search, Process *process)
{
    const ProcessReading *reading = readings_of_row(search->input->readings, process);
    const GpuSigns *signs = &reading->signs;
    process->gpu = unlisted_gpu_memory(search, signs);
    if (process->state == STATE_ZOMBIE)
        return;

    const Process *ancestor = find_owning_ancestor(search, reading);
    if (ancestor && is_worker_of(search, signs, ancestor))
        make_worker(search, process, ancestor);
    else if (signs->cuda && gpu_signs_inherited_context(signs))
        classify_orphan(search, process);
    else if (!signs->inspected && process->remembered.owner_pid != 0)
        classify_uninspected(search, process);

    if (!process_uses_gpu(process) && signs->cuda) {
        process->kind = KIND_ATTACHED;
        put_on_gpus_that_it_has_open(search, process);
    }
}

static bool has_unrelated_holders(const Snapshot *draft, const Process *dead)
{
    const Process *first = NULL;
    FOR_EACH (process, draft->processes) {
        if (!pid_list_has(process->holds_for, dead->pid))
            continue;
        if (!first)
            first = process;
        else if (!are_forks_of_one_process(first, process))
            return true;
    }
    return false;
}

// All true holders of a process are its forks. If unrelated processes were matched with it, some guess is
// wrong, so only those with evidence stay certain.
static void doubt_conflicting_guesses(Snapshot *draft, const Process *dead)
{
    if (!has_unrelated_holders(draft, dead))
        return;
    FOR_EACH (process, draft_processes(draft)) {
        bool has_evidence =
            process->remembered.owner_pid == dead->pid || are_forks_of_one_process(dead, process);
        if (!has_evidence && pid_list_has(process->holds_for, dead->pid))
            process->holder_certain = false;
    }
}

void holders_assign(Snapshot *draft, const RuleInput *input)
{
    Search search = {.draft = draft, .input = input};
    search.unlisted_means_empty = snapshot_unlisted_gpu_memory(draft).known;
    FOR_EACH (process, draft->processes) {
        // A foreign PID could stand for any process of ours.
        if (process->state == STATE_FOREIGN)
            search.unlisted_means_empty = false;
        if (!process_uses_gpu(process))
            continue;
        ProcessList *owners = process_is_dead(process) ? &search.dead_owners : &search.live_owners;
        *ARRAY_PUSH(*owners) = process;
    }
    FOR_EACH (process, draft_processes(draft)) {
        if (process_uses_gpu(process))
            process->remembered.owner_pid = 0;
        else
            classify(&search, process);
    }
    FOR_EACH (dead, search.dead_owners)
        doubt_conflicting_guesses(draft, *dead);
    ARRAY_FREE(search.live_owners);
    ARRAY_FREE(search.dead_owners);
}
