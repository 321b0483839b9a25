// Plays the parts of the driver and of the process reader for the fake machine.
#include "machine.h"

#include "gpumemtop/model/activity.h"

#include <math.h>
#include <stdio.h>

enum { SAMPLE_MS = 1000 };
// These two are as in the real process reader.
enum { MOST_ANCESTORS_READ = 6, MS_BETWEEN_THREAD_READS = 3900 };

Machine machine;

int machine_set_up(void **state)
{
    set_up_text(state);
    machine = (Machine){.host = {.hostname = "node", .has_device_files = true},
                        .history = history_new(true),
                        .now_ms = INT64_C(1700000000000)};
    machine.host.memory = (Host){.total = figure_of(128 * GIB), .available = figure_of(96 * GIB)};
    rules_init(&machine.rules);
    set_gpu_count(1);
    start_process(0, INIT_PID, "init");
    return 0;
}

int machine_tear_down(void **state)
{
    (void)state;
    for (size_t i = 0; i < machine.gpu_count; i++) {
        ARRAY_FREE(machine.gpus[i].instances);
        ARRAY_FREE(machine.gpus[i].usages);
    }
    ARRAY_FREE(machine.processes);
    snapshot_release(machine.sample);
    snapshot_release(machine.previous_sample);
    history_free(machine.history);
    rules_free(&machine.rules);
    return 0;
}

void set_gpu_count(size_t count)
{
    assert_in_range(count, machine.gpu_count, COUNT_OF(machine.gpus));
    for (; machine.gpu_count < count; machine.gpu_count++) {
        int32_t number = (int32_t)machine.gpu_count;
        DeviceRecord *record = &machine.gpus[number].record;
        *record = (DeviceRecord){
            .minor = number, .total = figure_of(80 * GIB), .reserved = figure_of(0), .name = "H100"};
        snprintf(record->uuid, sizeof record->uuid, "GPU-%08d-cafe", number * 11111111);
    }
}

InstanceRecord *add_mig_instance(size_t gpu, int32_t id)
{
    machine.gpus[gpu].record.mig_enabled = true;
    InstanceRecord *instance = ARRAY_PUSH(machine.gpus[gpu].instances);
    *instance = (InstanceRecord){.id = id, .total = figure_of(20 * GIB)};
    snprintf(instance->uuid, sizeof instance->uuid, "MIG-%06zu%02d-cafe", gpu * 11, id);
    return instance;
}

static UsageRecord *find_usage(size_t gpu, int32_t pid)
{
    FOR_EACH (usage, machine.gpus[gpu].usages)
        if (usage->pid == pid)
            return usage;
    return NULL;
}

UsageRecord *list_pid(size_t gpu, int32_t pid, uint64_t bytes)
{
    const UsageRecord *before = find_usage(gpu, pid);
    GpuActivity activity = before ? before->activity : (GpuActivity){0};
    unlist_pid(gpu, pid);
    UsageRecord *usage = ARRAY_PUSH(machine.gpus[gpu].usages);
    *usage = (UsageRecord){.pid = pid, .instance = NO_ID, .lists = LIST_COMPUTE, .bytes = figure_of(bytes)};
    usage->activity = activity;
    return usage;
}

void set_gpu_percent(size_t gpu, int32_t pid, double percent)
{
    UsageRecord *usage = find_usage(gpu, pid);
    assert_non_null(usage);
    usage->activity = (GpuActivity){.percent = percent, .has_run = percent > 0};
}

void unlist_pid(size_t gpu, int32_t pid)
{
    FakeGpu *fake = &machine.gpus[gpu];
    FOR_EACH (usage, fake->usages)
        if (usage->pid == pid)
            *usage = fake->usages.items[--fake->usages.count];
}

static FakeProcess *find_process(int32_t pid)
{
    FOR_EACH (process, machine.processes)
        if (process->reading.pid == pid)
            return process;
    return NULL;
}

FakeProcess *fake_process(int32_t pid)
{
    FakeProcess *process = find_process(pid);
    assert_non_null(process);
    return process;
}

static FakeProcess *add_process(FakeProcess process, int32_t parent, int32_t pid)
{
    assert_null(find_process(pid));
    process.reading.pid = pid;
    process.reading.ppid = parent;
    process.reading.start_ms = ++machine.now_ms;
    process.reading.threads = (ThreadActivity){0};
    process.threads_read_ms = 0;
    FakeProcess *added = ARRAY_PUSH(machine.processes);
    *added = process;
    return added;
}

FakeProcess *start_process(int32_t parent, int32_t pid, const char *name)
{
    FakeProcess process = {.reading = process_reading_blank(pid)};
    process.reading.uid = OUR_UID;
    process.reading.user = "us";
    process.reading.rss = figure_of(100 * MIB);
    process.reading.pss = figure_of(50 * MIB);
    process.reading.virt = figure_of(GIB);
    process.reading.cpu_seconds = 0;
    FakeProcess *started = add_process(parent > INIT_PID ? *fake_process(parent) : process, parent, pid);
    exec_program(pid, name);
    return started;
}

FakeProcess *start_command(int32_t parent, int32_t pid, const char *name, const char *command)
{
    FakeProcess *started = start_process(parent, pid, name);
    started->reading.command = command;
    return started;
}

FakeProcess *fork_process(int32_t parent, int32_t pid)
{
    FakeProcess *child = add_process(*fake_process(parent), parent, pid);
    child->reading.signs.managed_bytes = 0;
    child->reading.is_fork = true;
    return child;
}

static void drop_mappings(ProcessReading *reading)
{
    reading->signs = (GpuSigns){.inspected = true};
    reading->uva = reading->pinned = figure_of(0);
    reading->uva_age_seconds = 0;
}

void exec_program(int32_t pid, const char *name)
{
    ProcessReading *reading = &fake_process(pid)->reading;
    reading->name = reading->command = name;
    reading->is_fork = false;
    drop_mappings(reading);
}

void give_to_user(int32_t pid, int64_t uid, const char *user)
{
    ProcessReading *reading = &fake_process(pid)->reading;
    reading->uid = uid;
    reading->user = user;
}

void give_to_other_user(int32_t pid)
{
    give_to_user(pid, OTHER_UID, "other");
    fake_process(pid)->uninspectable = true;
}

void open_gpu(int32_t pid, size_t gpu)
{
    GpuSigns *signs = &fake_process(pid)->reading.signs;
    signs->has_device = true;
    signs->minors |= UINT64_C(1) << machine.gpus[gpu].record.minor;
}

void init_cuda(int32_t pid)
{
    ProcessReading *reading = &fake_process(pid)->reading;
    reading->signs.has_device = reading->signs.cuda = true;
    reading->uva = figure_of(12 * GIB);
    // Each process that loads libcuda gets it at an address of its own.
    if (reading->signs.cuda_address == 0)
        reading->signs.cuda_address = (uint64_t)reading->start_ms;
}

void make_context(int32_t pid, size_t gpu)
{
    init_cuda(pid);
    open_gpu(pid, gpu);
    GpuSigns *signs = &fake_process(pid)->reading.signs;
    signs->context = true;
    signs->managed_bytes += 2 * MIB;
}

UsageRecord *use_gpu(int32_t pid, size_t gpu, uint64_t bytes)
{
    make_context(pid, gpu);
    return list_pid(gpu, pid, bytes);
}

UsageRecord *start_gpu_job(int32_t pid, size_t gpu, uint64_t bytes)
{
    start_process(INIT_PID, pid, "python3")->reading.command = "python3 train.py";
    return use_gpu(pid, gpu, bytes);
}

void begin_exit(int32_t pid)
{
    ProcessReading *reading = &fake_process(pid)->reading;
    reading->exiting = true;
    reading->rss = reading->pss = reading->virt = figure_of(0);
    drop_mappings(reading);
}

void make_zombie(int32_t pid)
{
    begin_exit(pid);
    FakeProcess *zombie = fake_process(pid);
    zombie->reading.exiting = zombie->uninspectable = false;
    zombie->reading.state = STATE_ZOMBIE;
    FOR_EACH (process, machine.processes)
        if (process->reading.ppid == pid)
            process->reading.ppid = INIT_PID;
}

void kill_process(int32_t pid)
{
    make_zombie(pid);
    FakeProcess *dead = fake_process(pid);
    *dead = machine.processes.items[--machine.processes.count];
}

static uint64_t listed_bytes(const FakeGpu *gpu, int32_t instance)
{
    uint64_t bytes = 0;
    FOR_EACH (usage, gpu->usages)
        if (instance == NO_ID || usage->instance == instance)
            bytes += usage->bytes.bytes;
    return bytes;
}

static void report_gpu(GpuReport *report, const FakeGpu *gpu)
{
    int32_t index = (int32_t)report->devices.count;
    DeviceRecord *device = ARRAY_PUSH(report->devices);
    *device = gpu->lost ? (DeviceRecord){.minor = NO_ID} : gpu->record;
    device->index = index;
    if (gpu->lost) {
        device_record_fail(device, GPU_LOST, "the GPU is lost");
        return;
    }
    if (machine.driver == DRIVER_CRASHES) {
        device_record_fail(device, GPU_ERROR, "the library crashed");
        return;
    }
    if (!device->used.known && device->total.known)
        device->used = figure_of(gpu->unattributed_bytes + listed_bytes(gpu, NO_ID));
    device->free = figure_difference(device->total, figure_sum(device->reserved, device->used));
    device->processes_listed = gpu->list == LIST_WORKS;
    FOR_EACH (record, gpu->instances) {
        InstanceRecord *instance = ARRAY_PUSH(report->instances);
        *instance = *record;
        instance->gpu_index = index;
        instance->used = figure_of(listed_bytes(gpu, record->id));
        instance->free = figure_difference(instance->total, instance->used);
    }
    if (gpu->list == LIST_FAILS)
        return;
    FOR_EACH (record, gpu->usages) {
        UsageRecord *usage = ARRAY_PUSH(report->usages);
        *usage = *record;
        usage->gpu_index = index;
    }
}

static const Driver DRIVER_STATUSES[] = {
    [DRIVER_WORKS] = {.state = DRIVER_OK},
    [DRIVER_HANGS] = {.state = DRIVER_UNRESPONSIVE, .message = "the driver is not answering"},
    [DRIVER_CRASHES] = {.state = DRIVER_ERROR, .message = "the library crashed"},
    [DRIVER_CANNOT_START] = {.state = DRIVER_ERROR, .message = "the driver cannot start"},
    [DRIVER_NOT_INSTALLED] = {.state = DRIVER_MISSING, .message = "there is no driver"},
    [DRIVER_STILL_STARTS] = {.state = DRIVER_STARTING, .message = "waiting for the driver"},
};

void poll_driver(void)
{
    if (machine.driver == DRIVER_HANGS || machine.driver == DRIVER_STILL_STARTS)
        return;
    GpuReport report = {.driver = {.state = DRIVER_STATUSES[machine.driver].state,
                                   .gives_host_pids = machine.driver_gives_host_pids}};
    bool names_gpus = machine.driver == DRIVER_WORKS || machine.driver == DRIVER_CRASHES;
    for (size_t i = 0; names_gpus && i < machine.gpu_count; i++)
        if (!machine.gpus[i].removed)
            report_gpu(&report, &machine.gpus[i]);
    rules_add_answer(&machine.rules, &report, machine.command);
    gpu_report_free(&report);
    machine.answered_ms = machine.now_ms;
}

static KnownShares shares_of(int32_t pid)
{
    const ShareTable *table = &machine.rules.shares;
    if (!driver_gives_our_pids(&table->driver, &machine.host))
        return (KnownShares){0};
    return share_table_of_pid(table, pid);
}

static const ProcessReading *visible_parent(const ProcessReading *child)
{
    const FakeProcess *parent = find_process(child->ppid);
    return parent && !parent->hidden ? &parent->reading : NULL;
}

static Ancestors read_ancestors(Arena *arena, const ProcessReading *reading)
{
    Ancestors ancestors = {0};
    bool has_started_cuda = reading->signs.cuda && !gpu_signs_inherited_context(&reading->signs);
    if (shares_of(reading->pid).count == 0 && !has_started_cuda)
        return ancestors;
    while (ancestors.count < MOST_ANCESTORS_READ && reading->ppid > INIT_PID) {
        const ProcessReading *parent = visible_parent(reading);
        if (!parent || parent->uid != reading->uid)
            break;
        Ancestor ancestor = {parent->pid, parent->start_ms, parent->name, parent->command};
        SPAN_APPEND(arena, ancestors, ancestor);
        reading = parent;
    }
    return ancestors;
}

static ProcessReading read_process(Arena *arena, const FakeProcess *process)
{
    ProcessReading reading = process->reading;
    if (process->hidden) {
        reading = process_reading_blank(reading.pid);
        reading.state = STATE_HIDDEN;
        return reading;
    }
    if (process->uninspectable) {
        reading.signs = (GpuSigns){0};
        reading.uva = reading.pinned = reading.pss = FIGURE_UNKNOWN;
        reading.uva_age_seconds = NAN;
    }
    reading.ancestors = read_ancestors(arena, &reading);
    const ProcessReading *ancestor = visible_parent(&reading);
    while (ancestor && shares_of(ancestor->pid).count == 0)
        ancestor = visible_parent(ancestor);
    if (ancestor)
        reading.listed_ancestor = ancestor->pid;
    return reading;
}

// The same choice as the real process reader makes.
static bool is_read(const ProcessReading *reading, PidList followed)
{
    if (shares_of(reading->pid).count > 0 || pid_list_has(followed, reading->pid) || reading->signs.cuda)
        return true;
    if (reading->listed_ancestor && !known_shares_are_graphics_only(shares_of(reading->listed_ancestor)))
        return true;
    return machine.reads_all_processes && reading->state != STATE_HIDDEN;
}

static int by_pid(const void *a, const void *b)
{
    return COMPARE(((const FakeProcess *)a)->reading.pid, ((const FakeProcess *)b)->reading.pid);
}

static void run_for_a_second(FakeProcess *process)
{
    const ThreadLoad *load = &process->load;
    process->unread_load.main_microseconds += load->main_microseconds;
    process->unread_load.main_wakeups += load->main_wakeups;
    process->unread_load.other_microseconds += load->other_microseconds;
    process->reading.cpu_seconds += (load->main_microseconds + load->other_microseconds) / 1e6;
}

// The first read only sets the start. Each later one tells of the time since the one before it.
static void read_threads_if_due(FakeProcess *process)
{
    if (process->hides_threads || machine.now_ms - process->threads_read_ms < MS_BETWEEN_THREAD_READS)
        return;
    const ThreadLoad *load = &process->unread_load;
    if (process->threads_read_ms != 0)
        process->reading.threads = (ThreadActivity){.known = true,
                                                    .since = (double)process->threads_read_ms / 1000,
                                                    .until = (double)machine.now_ms / 1000,
                                                    .main_wakeups = (uint64_t)load->main_wakeups,
                                                    .main_seconds = load->main_microseconds / 1e6,
                                                    .busiest_other_seconds = load->other_microseconds / 1e6};
    process->unread_load = (ThreadLoad){0};
    process->threads_read_ms = machine.now_ms;
}

static void read_processes(Arena *arena, Readings *readings)
{
    ARRAY_SORT(machine.processes, by_pid);
    PidList followed = rules_pids_to_follow(&machine.rules, arena);
    PidList quiet = rules_quiet_pids(&machine.rules, arena);
    FOR_EACH (process, machine.processes) {
        run_for_a_second(process);
        if (pid_list_has(quiet, process->reading.pid))
            read_threads_if_due(process);
        ProcessReading reading = read_process(arena, process);
        if (is_read(&reading, followed))
            SPAN_APPEND(arena, readings->processes, reading);
        if (process->uninspectable && !process->hidden && !reading.exiting)
            readings->uninspected_processes++;
    }
}

void take_sample(void)
{
    machine.now_ms += SAMPLE_MS - machine.now_ms % SAMPLE_MS;
    poll_driver();
    Readings readings = {.time_ms = machine.now_ms,
                         .monotonic_seconds = (double)machine.now_ms / 1000,
                         .delay_seconds = SAMPLE_MS / 1000.0,
                         .host = machine.host,
                         .driver = DRIVER_STATUSES[machine.driver]};
    if (machine.driver == DRIVER_HANGS)
        readings.driver.age_seconds = (double)(machine.now_ms - machine.answered_ms) / 1000;
    Arena arena = {0};
    read_processes(&arena, &readings);
    // The sampler may preview any sample, and that must change nothing.
    snapshot_release(rules_preview(&machine.rules, &readings));
    snapshot_release(machine.previous_sample);
    machine.previous_sample = machine.sample;
    machine.sample = rules_apply(&machine.rules, &readings);
    arena_free(&arena);
    history_add(machine.history, machine.sample);
}

void take_samples(int count)
{
    for (int i = 0; i < count; i++)
        take_sample();
}

void wait_until_idle(void)
{
    take_samples((int)SHORTEST_IDLE_SECONDS + 1);
}

const Process *row_of(int32_t pid)
{
    ProcessSpan rows = snapshot_processes_with_pid(machine.sample, pid);
    if (rows.count != 1)
        fail_msg("PID %d has %zu rows", pid, rows.count);
    return rows.items;
}

const Process *row_in_state(int32_t pid, ProcessState state)
{
    ProcessSpan rows = snapshot_processes_with_pid(machine.sample, pid);
    FOR_EACH (row, rows)
        if (row->state == state)
            return row;
    fail_msg("PID %d has no row that is %s", pid, PROCESS_STATES.items[state]);
    return NULL;
}

const Gpu *gpu_at(int32_t index)
{
    const Gpu *gpu = snapshot_gpu(machine.sample, index);
    assert_non_null(gpu);
    return gpu;
}
