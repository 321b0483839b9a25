// The tables of the log's keys, one for each type of record.
#include "gpumemtop/log/log_schema.h"

// Each table defines RECORD_TYPE as the type whose members it lists.
#define SCHEMA(fields, Type, blank)                                                                          \
    {                                                                                                        \
        fields, COUNT_OF(fields), sizeof(Type), blank                                                        \
    }
#define PLAIN(key, type, member)                                                                             \
    {                                                                                                        \
        key, FIELD_##type, offsetof(RECORD_TYPE, member), NULL, NULL                                         \
    }
#define NAMED(key, names, member)                                                                            \
    {                                                                                                        \
        key, FIELD_NAME, offsetof(RECORD_TYPE, member), NULL, &(names)                                       \
    }
#define NESTED(key, type, schema, member)                                                                    \
    {                                                                                                        \
        key, FIELD_##type, offsetof(RECORD_TYPE, member), &(schema), NULL                                    \
    }

#define RECORD_TYPE Driver
static const Field DRIVER_FIELDS[] = {
    NAMED("state", DRIVER_STATES, state),
    PLAIN("version", TEXT, version),
    PLAIN("message", TEXT, message),
    PLAIN("age_seconds", REAL, age_seconds),
};
static const RecordSchema DRIVER_SCHEMA = SCHEMA(DRIVER_FIELDS, RECORD_TYPE, NULL);
#undef RECORD_TYPE

#define RECORD_TYPE Host
static const Field HOST_FIELDS[] = {
    PLAIN("total_bytes", FIGURE, total),
    PLAIN("available_bytes", FIGURE, available),
    PLAIN("free_bytes", FIGURE, free),
    PLAIN("zfs_cache_bytes", FIGURE, zfs_cache),
    PLAIN("huge_pages_bytes", FIGURE, huge_pages),
    PLAIN("swap_total_bytes", FIGURE, swap_total),
    PLAIN("swap_free_bytes", FIGURE, swap_free),
    PLAIN("limit_bytes", FIGURE, limit),
    PLAIN("limit_used_bytes", FIGURE, limit_used),
    PLAIN("oom_kills", FIGURE, oom_kills),
};
static const RecordSchema HOST_SCHEMA = SCHEMA(HOST_FIELDS, RECORD_TYPE, NULL);
#undef RECORD_TYPE

static void blank_compute_instance(void *record)
{
    *(ComputeInstance *)record = (ComputeInstance){.id = NO_ID};
}

#define RECORD_TYPE ComputeInstance
static const Field COMPUTE_INSTANCE_FIELDS[] = {
    PLAIN("id", ID, id),
    PLAIN("uuid", TEXT, uuid),
};
static const RecordSchema COMPUTE_INSTANCE_SCHEMA =
    SCHEMA(COMPUTE_INSTANCE_FIELDS, RECORD_TYPE, blank_compute_instance);
#undef RECORD_TYPE

#define RECORD_TYPE MigInstance
static const Field INSTANCE_FIELDS[] = {
    PLAIN("id", ID, id),
    PLAIN("uuid", TEXT, uuid),
    PLAIN("name", TEXT, name),
    PLAIN("total_bytes", FIGURE, total),
    PLAIN("used_bytes", FIGURE, used),
    PLAIN("free_bytes", FIGURE, free),
    NESTED("compute_instances", LIST, COMPUTE_INSTANCE_SCHEMA, compute_instances),
};
static const RecordSchema INSTANCE_SCHEMA = SCHEMA(INSTANCE_FIELDS, RECORD_TYPE, NULL);
#undef RECORD_TYPE

static void blank_gpu(void *record)
{
    Gpu *gpu = record;
    *gpu = gpu_blank(NO_ID);
    gpu->processes_listed = true;
}

#define RECORD_TYPE Gpu
static const Field GPU_FIELDS[] = {
    PLAIN("index", ID, index),
    PLAIN("uuid", TEXT, uuid),
    PLAIN("pci_bus_id", TEXT, pci_bus_id),
    PLAIN("name", TEXT, name),
    NAMED("state", GPU_STATES, state),
    PLAIN("message", TEXT, message),
    NAMED("compute_mode", COMPUTE_MODES, compute_mode),
    NAMED("recovery_action", RECOVERY_ACTIONS, recovery_action),
    PLAIN("usable", FACT, usable),
    NAMED("unusable_reason", OBSTACLES, obstacle),
    PLAIN("shared_with_host", FLAG, shared_with_host),
    PLAIN("mig_enabled", FLAG, mig_enabled),
    PLAIN("processes_listed", FLAG, processes_listed),
    PLAIN("instances_listed", FACT, instances_listed),
    PLAIN("total_bytes", FIGURE, total),
    PLAIN("reserved_bytes", FIGURE, reserved),
    PLAIN("used_bytes", FIGURE, used),
    PLAIN("free_bytes", FIGURE, free),
    PLAIN("unattributed_bytes", FIGURE, unattributed),
    NAMED("unattributed_cause", UNATTRIBUTED_CAUSES, cause),
    PLAIN("suspects", PIDS, suspects),
    PLAIN("file_cache_bytes", FIGURE, file_cache),
    PLAIN("orphaned_bytes", FIGURE, orphaned),
    PLAIN("other_host_bytes", FIGURE, other_host),
    PLAIN("peak_used_bytes", FIGURE, peak_used),
    PLAIN("interval_peak_used_bytes", FIGURE, interval_peak_used),
    PLAIN("growth_bytes_per_second", REAL, growth.bytes_per_second),
    PLAIN("growth_window_seconds", REAL, growth.window_seconds),
    PLAIN("seconds_to_full", REAL, seconds_to_full),
    PLAIN("utilization_percent", REAL, utilization_percent),
    PLAIN("temperature_celsius", REAL, temperature_celsius),
    PLAIN("power_watts", REAL, power_watts),
    NESTED("instances", LIST, INSTANCE_SCHEMA, instances),
};
static const RecordSchema GPU_SCHEMA = SCHEMA(GPU_FIELDS, RECORD_TYPE, blank_gpu);
#undef RECORD_TYPE

static void blank_share(void *record)
{
    *(GpuShare *)record = (GpuShare){.index = NO_ID, .instance = NO_ID};
}

#define RECORD_TYPE GpuShare
static const Field SHARE_FIELDS[] = {
    PLAIN("index", ID, index),
    PLAIN("instance", ID, instance),
    PLAIN("bytes", FIGURE, bytes),
};
const RecordSchema SHARE_SCHEMA = SCHEMA(SHARE_FIELDS, RECORD_TYPE, blank_share);
#undef RECORD_TYPE

#define RECORD_TYPE Container
static const Field CONTAINER_FIELDS[] = {
    PLAIN("kind", TEXT, kind),
    PLAIN("id", TEXT, id),
    PLAIN("name", TEXT, name),
    PLAIN("pod", TEXT, pod),
    PLAIN("namespace", TEXT, pod_namespace),
    PLAIN("pod_uid", TEXT, pod_uid),
    PLAIN("limit_bytes", FIGURE, limit),
    PLAIN("used_bytes", FIGURE, used),
};
static const RecordSchema CONTAINER_SCHEMA = SCHEMA(CONTAINER_FIELDS, RECORD_TYPE, NULL);
#undef RECORD_TYPE

static void blank_process(void *record)
{
    *(Process *)record = process_blank(NO_ID);
}

#define RECORD_TYPE Process
static const Field PROCESS_FIELDS[] = {
    PLAIN("pid", ID, pid),
    PLAIN("ppid", ID, ppid),
    PLAIN("start_time", TIME, start_ms),
    PLAIN("uid", COUNT, uid),
    PLAIN("user", TEXT, user),
    PLAIN("name", TEXT, name),
    PLAIN("command", TEXT, command),
    NAMED("state", PROCESS_STATES, state),
    NAMED("kind", PROCESS_KINDS, kind),
    PLAIN("age_seconds", REAL, age_seconds),
    NESTED("gpus", LIST, SHARE_SCHEMA, gpus),
    PLAIN("gpu_bytes", FIGURE, gpu),
    PLAIN("rss_bytes", FIGURE, rss),
    PLAIN("pss_bytes", FIGURE, pss),
    PLAIN("swap_bytes", FIGURE, swap),
    PLAIN("virt_bytes", FIGURE, virt),
    PLAIN("virt_limit_bytes", FIGURE, virt_limit),
    PLAIN("uva_bytes", FIGURE, uva),
    NAMED("uva_source", UVA_SOURCES, uva_source),
    PLAIN("uva_age_seconds", REAL, uva_age_seconds),
    PLAIN("pinned_bytes", FIGURE, pinned),
    PLAIN("cpu_percent", REAL, cpu_percent),
    PLAIN("cpu_seconds", REAL, cpu_seconds),
    PLAIN("holds_for", PIDS, holds_for),
    PLAIN("holder_certain", FLAG, holder_certain),
    PLAIN("gpu_peak_bytes", FIGURE, gpu_peak),
    PLAIN("gpu_interval_peak_bytes", FIGURE, gpu_interval_peak),
    PLAIN("rss_peak_bytes", FIGURE, rss_peak),
    PLAIN("gpu_growth_bytes_per_second", REAL, gpu_growth.bytes_per_second),
    PLAIN("gpu_growth_window_seconds", REAL, gpu_growth.window_seconds),
    PLAIN("rss_growth_bytes_per_second", REAL, rss_growth.bytes_per_second),
    PLAIN("rss_growth_window_seconds", REAL, rss_growth.window_seconds),
    PLAIN("gpu_percent", REAL, gpu_percent),
    PLAIN("gpu_idle_seconds", REAL, idle_seconds),
    PLAIN("job", TEXT, job),
    PLAIN("job_name", TEXT, job_name),
    PLAIN("job_command", TEXT, job_command),
    NESTED("container", POINTER, CONTAINER_SCHEMA, container),
};
const RecordSchema PROCESS_SCHEMA = SCHEMA(PROCESS_FIELDS, RECORD_TYPE, blank_process);
#undef RECORD_TYPE

#define RECORD_TYPE EndedPeak
static const Field ENDED_PEAK_FIELDS[] = {
    PLAIN("pid", ID, pid),
    PLAIN("gpu_peak_bytes", FIGURE, gpu_peak),
};
static const RecordSchema ENDED_PEAK_SCHEMA = SCHEMA(ENDED_PEAK_FIELDS, RECORD_TYPE, NULL);
#undef RECORD_TYPE

#define RECORD_TYPE Snapshot
static const Field SAMPLE_FIELDS[] = {
    PLAIN("time", TIME, time_ms),
    PLAIN("hostname", TEXT, hostname),
    PLAIN("delay_seconds", REAL, delay_seconds),
    PLAIN("uninspected_processes", COUNT, uninspected_processes),
    PLAIN("proc_restricted", FLAG, proc_restricted),
    PLAIN("in_pid_namespace", FACT, in_pid_namespace),
    PLAIN("gpus_filtered", FACT, gpus_filtered),
    NESTED("driver", RECORD, DRIVER_SCHEMA, driver),
    NESTED("host", RECORD, HOST_SCHEMA, host),
    NESTED("gpus", LIST, GPU_SCHEMA, gpus),
    NESTED("processes", LIST, PROCESS_SCHEMA, processes),
    PLAIN("ended", PIDS, ended),
    NESTED("ended_peaks", LIST, ENDED_PEAK_SCHEMA, ended_peaks),
};
const RecordSchema SAMPLE_SCHEMA = SCHEMA(SAMPLE_FIELDS, RECORD_TYPE, NULL);
