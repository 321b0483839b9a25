// A workload is all the processes on one GPU that have the same user, name and container.
#include "gpumemtop/format/metrics.h"

#include "gpumemtop/base/text.h"

#include <math.h>
#include <string.h>

// Each figure is NAN or unknown if that of any of the processes is.
typedef struct {
    char *labels;
    Figure bytes, idle_bytes;
    double highest_percent, shortest_idle_seconds, earliest_start_seconds;
} Workload;
typedef ARRAY(Workload) WorkloadList;

// The PID is not a label, because every run of a job would start a new series. Nor are the command's
// arguments, which may hold secrets.
static char *workload_labels(const Gpu *gpu, const Process *process)
{
    static const Container NO_CONTAINER = {0};
    const Container *container = process->container ? process->container : &NO_CONTAINER;
    Buffer labels = metric_gpu_labels(gpu, gpu->uuid);
    metric_add_label(&labels, "user", process->user);
    metric_add_label(&labels, "name", process->name);
    metric_add_label(&labels, "container", text_or(container->name, container->id));
    metric_add_label(&labels, "pod", container->pod);
    metric_add_label(&labels, "namespace", container->pod_namespace);
    return buffer_take(&labels);
}

static Workload workload_of(const Gpu *gpu, const Process *process, Figure bytes)
{
    Workload workload = {.labels = workload_labels(gpu, process),
                         .bytes = bytes,
                         .highest_percent = process->gpu_percent,
                         .shortest_idle_seconds = process->idle_seconds,
                         .earliest_start_seconds =
                             process->start_ms == NO_ID ? NAN : (double)process->start_ms / 1000};
    if (!isnan(process->idle_seconds))
        workload.idle_bytes = process_is_idle(process) ? bytes : figure_of(0);
    return workload;
}

// Unlike fmin and fmax, these give NAN if either number is NAN.
static double least(double a, double b)
{
    return isunordered(a, b) ? NAN : fmin(a, b);
}

static double greatest(double a, double b)
{
    return isunordered(a, b) ? NAN : fmax(a, b);
}

static void merge(Workload *into, const Workload *other)
{
    into->bytes = figure_sum(into->bytes, other->bytes);
    into->idle_bytes = figure_sum(into->idle_bytes, other->idle_bytes);
    into->highest_percent = greatest(into->highest_percent, other->highest_percent);
    into->shortest_idle_seconds = least(into->shortest_idle_seconds, other->shortest_idle_seconds);
    into->earliest_start_seconds = least(into->earliest_start_seconds, other->earliest_start_seconds);
}

static int by_labels(const void *a, const void *b)
{
    return strcmp(((const Workload *)a)->labels, ((const Workload *)b)->labels);
}

static void add_workload(WorkloadList *workloads, Workload workload)
{
    IndexRange found = ARRAY_FIND(*workloads, &workload, by_labels);
    if (found.count == 0) {
        *ARRAY_INSERT(*workloads, found.first) = workload;
        return;
    }
    merge(&workloads->items[found.first], &workload);
    free(workload.labels);
}

// The labels name a whole GPU. So all of a process's memory on that GPU counts, even if the filter shows only
// one of the GPU's MIG instances.
static WorkloadList find_workloads(const Report *report)
{
    WorkloadList workloads = {0};
    FOR_EACH (row, report->rows->rows) {
        if (!process_is_listed(row->process))
            continue;
        FOR_EACH (share, row->process->gpus) {
            const Gpu *gpu = snapshot_gpu(report->snapshot, share->index);
            if (gpu && filter_shows_gpu(&report->view->filter, gpu))
                add_workload(&workloads, workload_of(gpu, row->process, share->bytes));
        }
    }
    return workloads;
}

void metrics_add_workloads(Buffer *out, const Report *report)
{
    WorkloadList workloads = find_workloads(report);

    const char *name = "workload_gpu_memory_bytes";
    metric_start(out, name, "GPU memory of all the processes that have these labels.");
    FOR_EACH (workload, workloads)
        metric_add(out, name, workload->labels, workload->bytes);

    name = "workload_idle_gpu_memory_bytes";
    metric_start(out, name, "GPU memory of those of them that are idle.");
    FOR_EACH (workload, workloads)
        metric_add(out, name, workload->labels, workload->idle_bytes);

    name = "workload_gpu_idle_seconds";
    metric_start(out, name, "For at least this long, all of them have been idle.");
    FOR_EACH (workload, workloads)
        metric_add_real(out, name, workload->labels, workload->shortest_idle_seconds);

    name = "workload_gpu_utilization_ratio";
    metric_start(out, name, "The highest share of a GPU's time that one of them has.");
    FOR_EACH (workload, workloads)
        metric_add_real(out, name, workload->labels, workload->highest_percent / 100);

    name = "workload_start_time_seconds";
    metric_start(out, name, "When the oldest of them started, as Unix time.");
    FOR_EACH (workload, workloads)
        metric_add_real(out, name, workload->labels, workload->earliest_start_seconds);

    FOR_EACH (workload, workloads)
        free(workload->labels);
    ARRAY_FREE(workloads);
}
