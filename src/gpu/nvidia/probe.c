#include "gpumemtop/gpu/nvidia/probe.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/gpu/driver_link.h"
#include "gpumemtop/gpu/nvidia/cuda_helper.h"
#include "gpumemtop/model/gpu_list.h"

#include <string.h>
#include <sys/socket.h>

static const double EXIT_PATIENCE_SECONDS = 2;

typedef struct {
    Probe *probe;
    Helper helper;
    DriverLink driver;
    double timeout_seconds;
} Prober;

static bool receive(Prober *prober, void *record, size_t size, const char *step)
{
    Probe *probe = prober->probe;
    if (!clock_wait_readable(prober->helper.fd, clock_now() + prober->timeout_seconds))
        probe->error = arena_printf(&probe->arena, "%s timed out after %s; the driver may be hung", step,
                                    clock_duration_text(prober->timeout_seconds).text);
    else if (recv(prober->helper.fd, record, size, MSG_WAITALL) != (ssize_t)size)
        probe->error = arena_printf(&probe->arena, "the CUDA library crashed during %s", step);
    return !probe->error;
}

static void let_helper_go_on(const Prober *prober)
{
    send(prober->helper.fd, "", 1, MSG_NOSIGNAL);
}

// Fills in NVML's side from its latest report, and returns what is in use there.
static Figure find_in_report(const GpuReport *report, const char *bare_uuid, Arena *arena, ProbedGpu *gpu)
{
    FOR_EACH (instance, report->instances) {
        if (uuid_matches(instance->uuid, bare_uuid, strlen(bare_uuid))) {
            gpu->index = instance->gpu_index;
            gpu->uuid = arena_cleaned(arena, instance->uuid);
            gpu->nvml_free = instance->free;
            gpu->nvml_total = instance->total;
            return instance->used;
        }
    }
    FOR_EACH (device, report->devices) {
        if (uuid_matches(device->uuid, bare_uuid, strlen(bare_uuid))) {
            gpu->index = device->index;
            gpu->uuid = arena_cleaned(arena, device->uuid);
            gpu->nvml_free = device->free;
            gpu->nvml_total = device->total;
            gpu->nvml_reserved = device->reserved;
            return device->used;
        }
    }
    return FIGURE_UNKNOWN;
}

static bool read_nvml(Prober *prober)
{
    driver_link_ask(&prober->driver, ASK_MEMORY);
    return driver_link_wait(&prober->driver, clock_now() + DRIVER_START_SECONDS);
}

// The driver's figure for our helper is exact; the change in the GPU's use takes in whatever others did
// meanwhile.
static Figure context_cost(const Prober *prober, const ProbedGpu *gpu, Figure used_before, Figure used_now)
{
    FOR_EACH (usage, prober->driver.report.usages)
        if (usage->pid == prober->helper.pid && usage->gpu_index == gpu->index && usage->bytes.known)
            return usage->bytes;
    return used_before.known && used_now.bytes > used_before.bytes
               ? figure_of(used_now.bytes - used_before.bytes)
               : FIGURE_UNKNOWN;
}

static bool probe_device(Prober *prober, int ordinal)
{
    Arena *arena = &prober->probe->arena;
    CudaDevice device = {0};
    bool had_report = read_nvml(prober);
    let_helper_go_on(prober);
    if (!receive(prober, &device, sizeof device, "making a context"))
        return false;
    ProbedGpu *gpu = SPAN_PUSH(arena, prober->probe->gpus);
    *gpu = (ProbedGpu){.ordinal = ordinal,
                       .index = NO_ID,
                       .uuid = *device.uuid ? arena_printf(arena, "GPU-%s", device.uuid) : NULL,
                       .name = arena_cleaned(arena, device.name),
                       .error = arena_cleaned(arena, device.error),
                       .cuda_free = device.free,
                       .cuda_total = device.total,
                       .granularity = device.granularity};
    const GpuReport *report = &prober->driver.report;
    Figure used_before =
        had_report ? find_in_report(report, device.uuid, arena, &(ProbedGpu){0}) : FIGURE_UNKNOWN;
    if (read_nvml(prober)) {
        Figure used_now = find_in_report(report, device.uuid, arena, gpu);
        gpu->context = gpu->error ? FIGURE_UNKNOWN : context_cost(prober, gpu, used_before, used_now);
    }
    let_helper_go_on(prober);
    return true;
}

Probe probe_run(double timeout_seconds, Figure (*read_uva)(int32_t pid))
{
    Probe probe = {0};
    Prober prober = {.probe = &probe, .timeout_seconds = timeout_seconds};
    int error = helper_start(&prober.helper, CUDA_HELPER_ROLE, false);
    if (error) {
        probe.error = arena_printf(&probe.arena, "cannot start the probing process: %s", strerror(error));
        return probe;
    }
    driver_link_init(&prober.driver, NULL, NULL);
    CudaStart started = {0};
    if (receive(&prober, &started, sizeof started, "cuInit")) {
        probe.error = arena_cleaned(&probe.arena, started.error);
        if (!probe.error)
            probe.uva = read_uva(prober.helper.pid);
    }
    for (int ordinal = 0; !probe.error && ordinal < started.device_count && probe_device(&prober, ordinal);)
        ordinal++;
    // Its context is gone by the time we are, so that a job started next has the memory.
    helper_kill(&prober.helper);
    helper_reap(&prober.helper, EXIT_PATIENCE_SECONDS);
    driver_link_free(&prober.driver);
    return probe;
}
