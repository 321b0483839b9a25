/* Answers the stand-in libraries' calls from the scenario, and applies its rules to them. */
#include "driver.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAX_HOLDINGS = 256, UUID_BYTES = 16 };

/* In a file, so that the test can read it and a restarted caller goes on counting. */
struct shared_state {
    _Atomic uint64_t hits[MAX_RULES];
    _Atomic pid_t context_owners[MAX_GPUS];
    struct holding {
        _Atomic pid_t pid;
        _Atomic int gpu;
        _Atomic uint64_t bytes;
    } holdings[MAX_HOLDINGS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct scenario scenario;
static struct shared_state *shared;

static const char *scenario_path(void)
{
    const char *path = getenv("STANDIN_SCENARIO");
    if (!path)
        standin_abort("not set", "STANDIN_SCENARIO");
    return path;
}

static int open_sibling(const char *suffix, int flags)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s.%s", scenario_path(), suffix);
    int descriptor = open(path, flags | O_CLOEXEC);
    if (descriptor < 0)
        standin_abort("cannot open", path);
    return descriptor;
}

static void map_shared_state(void)
{
    int descriptor = open_sibling("state", O_RDWR);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (shared == MAP_FAILED)
        standin_abort("cannot map the state of", scenario_path());
    close(descriptor);
}

/* Costs one stat while nothing changes: the writer gives each version its own modification time. */
static void lock_current_scenario(void)
{
    static struct timespec loaded;
    pthread_mutex_lock(&lock);
    if (!shared)
        map_shared_state();
    struct stat status;
    if (stat(scenario_path(), &status) != 0)
        standin_abort("cannot find", scenario_path());
    if (status.st_mtim.tv_sec != loaded.tv_sec || status.st_mtim.tv_nsec != loaded.tv_nsec) {
        scenario_read(&scenario, scenario_path());
        loaded = status.st_mtim;
    }
}

static void log_call(const char *name, struct place place)
{
    if (!scenario.settings.log_calls && !strstr(name, "Init"))
        return;
    int descriptor = open_sibling("log", O_WRONLY | O_APPEND);
    dprintf(descriptor, "%d %s %d %d\n", getpid(), name, place.gpu, place.slot);
    close(descriptor);
}

static bool covers(struct place scope, struct place place)
{
    return (scope.gpu == ANY || scope.gpu == place.gpu) && (scope.slot == ANY || scope.slot == place.slot);
}

static bool is_due(const struct rule *rule, uint64_t hits)
{
    return hits > rule->after && hits - rule->after <= rule->times;
}

/* What the active spikes add to one process, or with PID 0 to the whole device. */
static uint64_t spike_bytes(struct place place, unsigned pid)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < scenario.rule_count; i++) {
        const struct rule *rule = &scenario.rules[i];
        if (rule->action == SPIKE && covers(rule->place, place) && (pid == 0 || pid == rule->pid) &&
            is_due(rule, shared->hits[rule->id]))
            bytes += rule->value;
    }
    return bytes;
}

static unsigned context_owner(int gpu)
{
    pid_t owner = shared->context_owners[gpu];
    return owner && getpgid(owner) >= 0 ? (unsigned)owner : 0;
}

static uint64_t bytes_held(const struct holding *holding, int gpu)
{
    return holding->bytes && holding->gpu == gpu && getpgid(holding->pid) >= 0 ? holding->bytes : 0;
}

static uint64_t all_bytes_held(int gpu)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < MAX_HOLDINGS && shared->holdings[i].pid; i++)
        bytes += bytes_held(&shared->holdings[i], gpu);
    return bytes;
}

static void find_device(struct place place, struct answer *answer)
{
    for (size_t i = 0; i < scenario.device_count; i++) {
        if (!covers(scenario.devices[i].place, place))
            continue;
        uint64_t extra = spike_bytes(place, 0) + all_bytes_held(place.gpu);
        if (context_owner(place.gpu))
            extra += scenario.settings.context_bytes;
        answer->device_found = true;
        answer->device = scenario.devices[i];
        answer->device.used_bytes += extra;
        answer->device.free_bytes -= extra < answer->device.free_bytes ? extra : answer->device.free_bytes;
        return;
    }
}

static void sleep_milliseconds(uint64_t milliseconds)
{
    struct timespec left = {(time_t)(milliseconds / 1000), (long)(milliseconds % 1000 * 1000000)};
    while (nanosleep(&left, &left) != 0) {
    }
}

static uint64_t thread_cpu_microseconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000 + (uint64_t)used.tv_nsec / 1000;
}

static void burn_microseconds(uint64_t microseconds)
{
    uint64_t end = thread_cpu_microseconds() + microseconds;
    while (thread_cpu_microseconds() < end) {
    }
}

static bool rule_exists(unsigned id)
{
    bool found = false;
    lock_current_scenario();
    for (size_t i = 0; i < scenario.rule_count; i++)
        found |= scenario.rules[i].id == id;
    pthread_mutex_unlock(&lock);
    return found;
}

/* Like a thread stuck in the kernel, it takes no signal meanwhile. */
static void block(const struct rule *rule)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (rule->action == DELAY)
        sleep_milliseconds(rule->value);
    if (rule->action == BURN)
        burn_microseconds(rule->value);
    while (rule->action == HANG || (rule->action == STALL && rule_exists(rule->id)))
        sleep_milliseconds(10);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Removes the caller's handler first, or a sanitizer would report the crash as a fault in gpumemtop. */
static void crash(int signal_number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    (void)signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(signal_number);
}

static void apply(const struct rule *rule, struct answer *answer, struct rule *blocker)
{
    switch (rule->action) {
    case FAIL:
        answer->code = (int)rule->value;
        break;
    case HANG:
    case STALL:
    case DELAY:
    case BURN:
        *blocker = *rule;
        break;
    case CRASH:
        crash((int)rule->value);
        break;
    case OUTGROW:
        answer->outgrow = (unsigned)rule->value;
        break;
    case FILL:
        answer->fill = true;
        break;
    case MISCOUNT:
        answer->miscount = (unsigned)rule->value;
        break;
    case SPIKE:
        break;
    }
}

struct answer driver_call(const char *name, struct place place)
{
    struct answer answer = {0};
    struct rule blocker = {.action = FAIL};
    lock_current_scenario();
    log_call(name, place);
    for (size_t i = 0; i < scenario.rule_count; i++) {
        const struct rule *rule = &scenario.rules[i];
        if (covers(rule->place, place) && fnmatch(rule->calls, name, 0) == 0 &&
            is_due(rule, ++shared->hits[rule->id]))
            apply(rule, &answer, &blocker);
    }
    if (blocker.action != FAIL) {
        pthread_mutex_unlock(&lock);
        block(&blocker);
        lock_current_scenario();
    }
    answer.settings = scenario.settings;
    find_device(place, &answer);
    pthread_mutex_unlock(&lock);
    return answer;
}

unsigned driver_each_process(struct place place, enum list list, process_visitor *visit, void *context)
{
    /* A GPU's own list holds its instances' processes too. */
    struct place scope = {place.gpu, place.slot == NONE ? ANY : place.slot};
    unsigned count = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < scenario.process_count; i++) {
        struct process process = scenario.processes[i];
        if (process.list != list || !covers(scope, process.place))
            continue;
        process.bytes += spike_bytes(process.place, process.pid);
        visit(&process, count++, context);
    }
    unsigned owner = list == LIST_COMPUTE ? context_owner(place.gpu) : 0;
    if (owner)
        visit(&(struct process){place, list, owner, UINT_MAX, scenario.settings.context_bytes, 0}, count++,
              context);
    for (size_t i = 0; list == LIST_COMPUTE && i < MAX_HOLDINGS && shared->holdings[i].pid; i++) {
        uint64_t bytes = bytes_held(&shared->holdings[i], place.gpu);
        if (bytes)
            visit(&(struct process){place, list, (unsigned)shared->holdings[i].pid, UINT_MAX, bytes, 0},
                  count++, context);
    }
    pthread_mutex_unlock(&lock);
    return count;
}

struct place driver_cuda_device(int ordinal)
{
    struct place place = NOWHERE;
    lock_current_scenario();
    for (size_t i = 0; i < scenario.device_count; i++)
        if (ordinal >= 0 && scenario.devices[i].cuda_ordinal == ordinal)
            place = scenario.devices[i].place;
    pthread_mutex_unlock(&lock);
    return place;
}

void driver_set_context(int gpu, bool held)
{
    shared->context_owners[gpu] = held ? getpid() : 0;
}

void driver_set_held(int gpu, uint64_t bytes)
{
    pid_t self = getpid();
    for (struct holding *holding = shared->holdings; holding < shared->holdings + MAX_HOLDINGS; holding++) {
        if (atomic_compare_exchange_strong(&holding->pid, &(pid_t){0}, self))
            holding->gpu = gpu;
        if (holding->pid == self && holding->gpu == gpu) {
            holding->bytes = bytes;
            return;
        }
    }
    standin_abort("too many processes for", scenario_path());
}

void driver_parse_uuid(const char *text, unsigned char *bytes)
{
    memset(bytes, 0, UUID_BYTES);
    size_t digits = 0;
    for (const char *next = text; *next && digits / 2 < UUID_BYTES; next++) {
        if (!isxdigit((unsigned char)*next))
            continue;
        unsigned long digit = strtoul((char[]){*next, '\0'}, NULL, 16);
        bytes[digits / 2] |= (unsigned char)(digits % 2 ? digit : digit << 4);
        digits++;
    }
}
