// A sample as metrics, in Prometheus's text format.
#include "gpumemtop/format/format.h"

#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <string.h>

// A metric of each GPU, or of each MIG instance.
typedef struct {
    const char *name, *help;
    size_t offset;                     // of its Figure in the Gpu or the MigInstance
    Figure (*compute)(const Gpu *gpu); // instead of the offset
} Gauge;

// A driver may drop a dead process from its list although its forked children keep its memory. That memory
// then shows as unattributed, not as orphaned.
static Figure likely_orphaned(const Gpu *gpu)
{
    Figure unattributed = figure_current(gpu->unattributed);
    if (!unattributed.known)
        return FIGURE_UNKNOWN;
    return gpu->cause == CAUSE_HOLDERS ? unattributed : figure_of(0);
}

static Figure one_if(bool condition)
{
    return figure_of(condition ? 1 : 0);
}

static Figure gpu_is_up(const Gpu *gpu)
{
    return one_if(gpu->state == GPU_OK && !gpu->stale);
}

static const Gauge GPU_GAUGES[] = {
    {"gpu_memory_total_bytes", "Total memory of the GPU.", .offset = offsetof(Gpu, total)},
    {"gpu_memory_reserved_bytes", "GPU memory that the driver keeps for itself.",
     .offset = offsetof(Gpu, reserved)},
    {"gpu_memory_used_bytes", "GPU memory in use.", .offset = offsetof(Gpu, used)},
    {"gpu_memory_free_bytes", "GPU memory that is free.", .offset = offsetof(Gpu, free)},
    {"gpu_memory_unattributed_bytes", "Used GPU memory that the driver lists under no process.",
     .offset = offsetof(Gpu, unattributed)},
    {"gpu_memory_orphaned_bytes", "Used GPU memory that the driver lists under dead processes.",
     .offset = offsetof(Gpu, orphaned)},
};

static const Gauge INSTANCE_GAUGES[] = {
    {"mig_memory_total_bytes", "Total memory of the MIG instance.", .offset = offsetof(MigInstance, total)},
    {"mig_memory_used_bytes", "Memory in use on the MIG instance.", .offset = offsetof(MigInstance, used)},
    {"mig_memory_free_bytes", "Memory that is free on the MIG instance.",
     .offset = offsetof(MigInstance, free)},
};

static const Gauge COMPUTED_GPU_GAUGES[] = {
    {"gpu_memory_likely_orphaned_bytes",
     "Unattributed GPU memory that is probably kept in use by the forked children of a dead process.",
     .compute = likely_orphaned},
    {"gpu_up", "1 if the GPU answers, and otherwise 0.", .compute = gpu_is_up},
};

// The memory that one process has on one GPU.
typedef struct {
    char *labels;
    Figure bytes;
} Workload;

typedef ARRAY(Workload) WorkloadList;

// The value is clean text, so it has no newline to escape.
static void add_label(Buffer *labels, const char *name, const char *value)
{
    buffer_printf(labels, ",%s=\"", name);
    for (const char *byte = text_or(value, ""); *byte; byte++) {
        if (*byte == '"' || *byte == '\\')
            buffer_add(labels, "\\");
        buffer_append(labels, byte, 1);
    }
    buffer_add(labels, "\"");
}

// Every list of labels starts with these.
static Buffer gpu_labels(const Gpu *gpu, const char *uuid)
{
    Buffer labels = {0};
    buffer_printf(&labels, "gpu=\"%d\"", gpu->index);
    add_label(&labels, "uuid", uuid);
    return labels;
}

static void start_metric(Buffer *out, const char *name, const char *help)
{
    buffer_printf(out, "# HELP gpumemtop_%s %s\n# TYPE gpumemtop_%s gauge\n", name, help, name);
}

// An unknown or stale figure is left out. `labels` may be NULL.
static void add_value(Buffer *out, const char *name, const char *labels, Figure value)
{
    if (!figure_current(value).known)
        return;
    if (labels)
        buffer_printf(out, "gpumemtop_%s{%s} %" PRIu64 "\n", name, labels, value.bytes);
    else
        buffer_printf(out, "gpumemtop_%s %" PRIu64 "\n", name, value.bytes);
}

static Figure figure_at(const void *record, size_t offset)
{
    Figure figure;
    memcpy(&figure, (const char *)record + offset, sizeof figure);
    return figure;
}

static void add_gpu_gauge(Buffer *out, const Report *report, const Gauge *gauge)
{
    start_metric(out, gauge->name, gauge->help);
    FOR_EACH (gpu, report->snapshot->gpus) {
        if (!filter_shows_gpu(&report->view->filter, gpu))
            continue;
        Figure value = gauge->compute ? gauge->compute(gpu) : figure_at(gpu, gauge->offset);
        Buffer labels = gpu_labels(gpu, gpu->uuid);
        add_value(out, gauge->name, labels.bytes, value);
        buffer_free(&labels);
    }
}

// If there is no instance to show, even the metric's HELP and TYPE lines are left out.
static void add_instance_gauge(Buffer *out, const Report *report, const Gauge *gauge)
{
    bool is_started = false;
    FOR_EACH (gpu, report->snapshot->gpus) {
        FOR_EACH (instance, gpu->instances) {
            if (gpu->stale || !filter_shows_instance(&report->view->filter, gpu, instance->id))
                continue;
            if (!is_started)
                start_metric(out, gauge->name, gauge->help);
            is_started = true;
            Buffer labels = gpu_labels(gpu, instance->uuid);
            buffer_printf(&labels, ",instance_id=\"%d\"", instance->id);
            add_value(out, gauge->name, labels.bytes, figure_at(instance, gauge->offset));
            buffer_free(&labels);
        }
    }
}

// The PID is not a label, because every run of a job would start a new series. Nor are the command's
// arguments, which may hold secrets.
static char *workload_labels(const Gpu *gpu, const Process *process)
{
    static const Container NO_CONTAINER = {0};
    const Container *container = process->container ? process->container : &NO_CONTAINER;
    Buffer labels = gpu_labels(gpu, gpu->uuid);
    add_label(&labels, "user", process->user);
    add_label(&labels, "name", process->name);
    add_label(&labels, "container", text_or(container->name, container->id));
    add_label(&labels, "pod", container->pod);
    add_label(&labels, "namespace", container->pod_namespace);
    return buffer_take(&labels);
}

static int by_labels(const void *a, const void *b)
{
    const Workload *first = a;
    const Workload *second = b;
    return strcmp(first->labels, second->labels);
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
                *ARRAY_PUSH(workloads) = (Workload){workload_labels(gpu, row->process), share->bytes};
        }
    }
    return workloads;
}

// Workloads with the same labels make one value, which is their sum.
static void add_workloads(Buffer *out, const Report *report)
{
    static const char NAME[] = "workload_gpu_memory_bytes";
    start_metric(out, NAME, "GPU memory of all the processes that have these labels.");
    WorkloadList workloads = find_workloads(report);
    ARRAY_SORT(workloads, by_labels);
    Figure sum = figure_of(0);
    for (size_t i = 0; i < workloads.count; i++) {
        Workload *workload = &workloads.items[i];
        sum = figure_sum(sum, workload->bytes);
        bool next_has_same_labels = i + 1 < workloads.count && by_labels(workload, workload + 1) == 0;
        if (!next_has_same_labels) {
            add_value(out, NAME, workload->labels, sum);
            sum = figure_of(0);
        }
        free(workload->labels);
    }
    ARRAY_FREE(workloads);
}

static void add_unlabelled(Buffer *out, const char *name, const char *help, Figure value)
{
    start_metric(out, name, help);
    add_value(out, name, NULL, value);
}

void format_prometheus(const Report *report, Buffer *out)
{
    const Snapshot *snapshot = report->snapshot;
    for (size_t i = 0; i < COUNT_OF(GPU_GAUGES); i++)
        add_gpu_gauge(out, report, &GPU_GAUGES[i]);
    for (size_t i = 0; i < COUNT_OF(INSTANCE_GAUGES); i++)
        add_instance_gauge(out, report, &INSTANCE_GAUGES[i]);
    for (size_t i = 0; i < COUNT_OF(COMPUTED_GPU_GAUGES); i++)
        add_gpu_gauge(out, report, &COMPUTED_GPU_GAUGES[i]);
    add_workloads(out, report);
    add_unlabelled(out, "host_memory_total_bytes", "Total RAM of the host.", snapshot->host.total);
    add_unlabelled(out, "host_memory_available_bytes", "RAM that programs can still get without swapping.",
                   snapshot->host.available);
    add_unlabelled(out, "driver_up", "1 if the GPU driver answers, and otherwise 0.",
                   one_if(snapshot->driver.state == DRIVER_OK));
    start_metric(out, "sample_timestamp_seconds", "When the sample was taken, as Unix time.");
    buffer_printf(out, "gpumemtop_sample_timestamp_seconds %.3f\n", (double)snapshot->time_ms / 1000);
}
