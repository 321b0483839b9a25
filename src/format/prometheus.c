#include "gpumemtop/format/format.h"

#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *name, *help;
    size_t offset;
} Gauge;

static const Gauge GPU_GAUGES[] = {
    {"gpu_memory_total_bytes", "Memory of the GPU.", offsetof(Gpu, total)},
    {"gpu_memory_reserved_bytes", "Memory that the driver keeps for itself.", offsetof(Gpu, reserved)},
    {"gpu_memory_used_bytes", "Memory in use.", offsetof(Gpu, used)},
    {"gpu_memory_free_bytes", "Memory that is free.", offsetof(Gpu, free)},
    {"gpu_memory_unattributed_bytes", "Used memory that is listed under no process.",
     offsetof(Gpu, unattributed)},
    {"gpu_memory_orphaned_bytes", "Used memory that is listed under dead processes.",
     offsetof(Gpu, orphaned)},
};

static const Gauge LIKELY_ORPHANED = {"gpu_memory_likely_orphaned_bytes",
                                      "Unattributed memory that forks of a dead process likely keep.",
                                      offsetof(Gpu, unattributed)};
static const Gauge GPU_UP = {.name = "gpu_up", .help = "1 if the GPU answers, else 0."};

static const Gauge INSTANCE_GAUGES[] = {
    {"mig_memory_total_bytes", "Memory of the MIG instance.", offsetof(MigInstance, total)},
    {"mig_memory_used_bytes", "Memory in use on the MIG instance.", offsetof(MigInstance, used)},
    {"mig_memory_free_bytes", "Memory that is free on the MIG instance.", offsetof(MigInstance, free)},
};

typedef struct {
    char *labels;
    Figure bytes;
} Workload;

static void add_label(Buffer *labels, const char *name, const char *value)
{
    buffer_printf(labels, "%s%s=\"", labels->length ? "," : "", name);
    for (value = text_or(value, ""); *value; value++) {
        buffer_add(labels, *value == '"' || *value == '\\' ? "\\" : "");
        buffer_append(labels, value, 1);
    }
    buffer_add(labels, "\"");
}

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

// An unknown or stale figure is no sample at all.
static void add_sample(Buffer *out, const char *name, const char *labels, Figure value)
{
    if (figure_current(value).known)
        buffer_printf(out, "gpumemtop_%s%s%s%s %" PRIu64 "\n", name, *labels ? "{" : "", labels,
                      *labels ? "}" : "", value.bytes);
}

static Figure figure_in(const void *record, const Gauge *gauge)
{
    Figure figure;
    memcpy(&figure, (const char *)record + gauge->offset, sizeof figure);
    return figure;
}

static Figure gpu_figure(const Gpu *gpu, const Gauge *gauge)
{
    return figure_in(gpu, gauge);
}

static void add_gpu_gauge(Buffer *out, const Report *report, const Gauge *gauge,
                          Figure (*value)(const Gpu *, const Gauge *))
{
    start_metric(out, gauge->name, gauge->help);
    FOR_EACH (gpu, report->snapshot->gpus) {
        Buffer labels = gpu_labels(gpu, gpu->uuid);
        if (filter_shows_gpu(&report->view->filter, gpu))
            add_sample(out, gauge->name, labels.bytes, value(gpu, gauge));
        buffer_free(&labels);
    }
}

static void add_instance_gauge(Buffer *out, const Report *report, const Gauge *gauge)
{
    bool started = false;
    FOR_EACH (gpu, report->snapshot->gpus) {
        for (size_t i = 0; !gpu->stale && i < gpu->instances.count; i++) {
            const MigInstance *instance = &gpu->instances.items[i];
            if (!filter_shows_instance(&report->view->filter, gpu, instance->id))
                continue;
            if (!started)
                start_metric(out, gauge->name, gauge->help);
            started = true;
            Buffer labels = gpu_labels(gpu, instance->uuid);
            buffer_printf(&labels, ",instance_id=\"%d\"", instance->id);
            add_sample(out, gauge->name, labels.bytes, figure_in(instance, gauge));
            buffer_free(&labels);
        }
    }
}

// Where the driver has dropped the dead process from its list, only its forks tell of it.
static Figure likely_orphaned(const Gpu *gpu, const Gauge *gauge)
{
    Figure unattributed = figure_current(gpu_figure(gpu, gauge));
    return unattributed.known && gpu->cause != CAUSE_HOLDERS ? figure_of(0) : unattributed;
}

static Figure is_up(const Gpu *gpu, const Gauge *gauge)
{
    (void)gauge;
    return figure_of(gpu->state == GPU_OK && !gpu->stale);
}

// No PID, which would make a new series of every run, and no arguments, which may hold secrets.
static char *workload_labels(const Gpu *gpu, const Process *process)
{
    const Container *container = process->container;
    Buffer labels = gpu_labels(gpu, gpu->uuid);
    add_label(&labels, "user", process->user);
    add_label(&labels, "name", process->name);
    add_label(&labels, "container", container ? text_or(container->name, container->id) : NULL);
    add_label(&labels, "pod", container ? container->pod : NULL);
    add_label(&labels, "namespace", container ? container->pod_namespace : NULL);
    return buffer_take(&labels);
}

static int by_labels(const void *a, const void *b)
{
    return strcmp(((const Workload *)a)->labels, ((const Workload *)b)->labels);
}

static void add_workloads(Buffer *out, const Report *report)
{
    static const char NAME[] = "workload_gpu_memory_bytes";
    ARRAY(Workload) workloads = {0};
    FOR_EACH (row, report->rows->rows) {
        FOR_EACH (share, row->process->gpus) {
            const Gpu *gpu = snapshot_gpu(report->snapshot, share->index);
            if (process_is_listed(row->process) &&
                filter_shows_share(&report->view->filter, report->snapshot, share))
                *ARRAY_PUSH(workloads) = (Workload){workload_labels(gpu, row->process), share->bytes};
        }
    }
    ARRAY_SORT(workloads, by_labels);
    start_metric(out, NAME, "GPU memory of the processes with these labels.");
    FOR_EACH (workload, workloads) {
        Workload *next = workload + 1;
        if (next < workloads.items + workloads.count && by_labels(workload, next) == 0)
            next->bytes = figure_sum(next->bytes, workload->bytes);
        else
            add_sample(out, NAME, workload->labels, workload->bytes);
        free(workload->labels);
    }
    ARRAY_FREE(workloads);
}

static void add_single(Buffer *out, const char *name, const char *help, Figure value)
{
    start_metric(out, name, help);
    add_sample(out, name, "", value);
}

void format_prometheus(const Report *report, Buffer *out)
{
    const Snapshot *snapshot = report->snapshot;
    for (size_t i = 0; i < COUNT_OF(GPU_GAUGES); i++)
        add_gpu_gauge(out, report, &GPU_GAUGES[i], gpu_figure);
    for (size_t i = 0; i < COUNT_OF(INSTANCE_GAUGES); i++)
        add_instance_gauge(out, report, &INSTANCE_GAUGES[i]);
    add_gpu_gauge(out, report, &LIKELY_ORPHANED, likely_orphaned);
    add_gpu_gauge(out, report, &GPU_UP, is_up);
    add_workloads(out, report);
    add_single(out, "host_memory_total_bytes", "RAM of the host.", snapshot->host.total);
    add_single(out, "host_memory_available_bytes", "RAM that is available without swapping.",
               snapshot->host.available);
    add_single(out, "driver_up", "1 if the GPU driver answers, else 0.",
               figure_of(snapshot->driver.state == DRIVER_OK));
    start_metric(out, "sample_timestamp_seconds", "When the sample was taken.");
    buffer_printf(out, "gpumemtop_sample_timestamp_seconds %.3f\n", (double)snapshot->time_ms / 1000);
}
