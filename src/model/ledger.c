#include "gpumemtop/model/ledger.h"

#include "gpumemtop/base/size.h"
#include "gpumemtop/base/text.h"

// About 9 MiB goes unattributed for each context; a display takes some more.
#define NORMAL_BYTES (128 * MIB)
#define NORMAL_BYTES_PER_PROCESS (16 * MIB)
// Where the driver does not tell its reservation apart, it was at most this.
#define LARGEST_RESERVATION GIB
// Every context maps 2 MiB of nvidia-uvm for itself.
#define SUSPECT_MANAGED_BYTES (64 * MIB)

typedef struct {
    uint64_t listed_bytes, orphaned_bytes;
    size_t process_count;
    bool all_known;
} Listed;

static Listed sum_listed(const Snapshot *snapshot, const Gpu *gpu)
{
    Listed sum = {.all_known = gpu->processes_listed};
    FOR_EACH (process, snapshot->processes) {
        FOR_EACH (share, process->gpus) {
            if (share->index != gpu->index || !process_is_listed(process))
                continue;
            sum.process_count++;
            sum.all_known &= share->bytes.known;
            sum.listed_bytes += share->bytes.bytes;
            sum.orphaned_bytes += process_is_dead(process) ? share->bytes.bytes : 0;
        }
    }
    return sum;
}

static void close_shared(Gpu *gpu, const Host *host, Listed listed)
{
    gpu->total = host->total;
    gpu->free = host->available;
    gpu->reserved = figure_of(0);
    gpu->used = gpu->unattributed = FIGURE_UNKNOWN;
    if (!listed.all_known || !host->total.known || !host->available.known)
        return;
    gpu->used = figure_of(listed.listed_bytes);
    gpu->unattributed = figure_of(0);
    gpu->other_host = figure_of(size_minus(host->total.bytes, host->available.bytes + listed.listed_bytes));
}

void ledger_close(Snapshot *snapshot)
{
    FOR_EACH (gpu, snapshot->gpus) {
        Listed listed = sum_listed(snapshot, gpu);
        // An old list can't say whether a process that has died since left anything behind.
        if (gpu->processes_listed && !(snapshot_is_stale(snapshot) && listed.orphaned_bytes))
            gpu->orphaned = figure_of(listed.orphaned_bytes);
        if (gpu->shared_with_host) {
            close_shared(gpu, &snapshot->host, listed);
            continue;
        }
        gpu->other_host = figure_of(0);
        if (gpu->used.known && listed.listed_bytes <= gpu->used.bytes)
            gpu->unattributed = figure_of(gpu->used.bytes - listed.listed_bytes);
        else if (gpu->used.known)
            gpu->message =
                text_or(gpu->message, "its processes add up to more than is used; they may share buffers");
    }
}

bool ledger_has_excess(const Snapshot *snapshot, const Gpu *gpu)
{
    uint64_t normal = NORMAL_BYTES + (gpu->reserved.known ? 0 : LARGEST_RESERVATION);
    return gpu->unattributed.bytes > normal &&
           gpu->unattributed.bytes >
               normal + NORMAL_BYTES_PER_PROCESS * sum_listed(snapshot, gpu).process_count;
}

static bool is_suspect(const Process *process, const Gpu *gpu, UnattributedCause cause)
{
    if (!process_is_on(process, gpu->index))
        return false;
    if (cause == CAUSE_HOLDERS)
        return process->kind == KIND_HOLDER && process->holds_for.count == 0;
    if (cause == CAUSE_MANAGED)
        return process->evidence.signs.managed_bytes >= SUSPECT_MANAGED_BYTES;
    return !process->gpu.known;
}

void ledger_find_suspects(Snapshot *snapshot)
{
    static const UnattributedCause BY_LIKELIHOOD[] = {CAUSE_HOLDERS, CAUSE_MANAGED, CAUSE_UNREPORTED};
    FOR_EACH (gpu, snapshot->gpus) {
        if (!ledger_has_excess(snapshot, gpu))
            continue;
        for (size_t i = 0; i < COUNT_OF(BY_LIKELIHOOD); i++) {
            FOR_EACH (process, snapshot->processes) {
                if (!is_suspect(process, gpu, BY_LIKELIHOOD[i]) || pid_list_has(gpu->suspects, process->pid))
                    continue;
                *SPAN_PUSH(&snapshot->arena, gpu->suspects) = process->pid;
                if (gpu->cause == CAUSE_NONE)
                    gpu->cause = BY_LIKELIHOOD[i];
            }
        }
        if (gpu->cause == CAUSE_NONE && !gpu->processes_listed)
            gpu->cause = CAUSE_UNREPORTED;
        if (gpu->cause == CAUSE_NONE)
            gpu->cause = snapshot->in_pid_namespace ? CAUSE_OTHER_NAMESPACE : CAUSE_UNKNOWN;
    }
}
