// A fake machine for the tests of the rules. A test sets up GPUs and processes, takes samples, and asserts on
// the latest one. Processes go by their PIDs, and GPUs by their place in `machine.gpus`.
#pragma once

#include "unit.h"

#include "gpumemtop/model/filter.h"
#include "gpumemtop/model/history.h"
#include "gpumemtop/model/rules.h"

enum { INIT_PID = 1, OUR_UID = 1000, OTHER_UID = 1001 };

// A GPU has several process lists. If it fails in part, what the other lists give still arrives.
typedef enum { LIST_WORKS, LIST_FAILS, LIST_FAILS_IN_PART } ListHealth;

typedef struct {
    DeviceRecord record;         // a test may set `used`; `free` is worked out
    uint64_t unattributed_bytes; // its used memory is this plus what it lists
    ListHealth list;
    bool lost;    // it has no figures, and tells neither its UUID nor its minor number
    bool removed; // the driver leaves it out, and the GPUs after it move up by one index
    ARRAY(InstanceRecord) instances;
    ARRAY(UsageRecord) usages;
} FakeGpu;

// What a process's threads do in each second, leaving out the one that CUDA starts.
typedef struct {
    double main_microseconds, main_wakeups;
    double other_microseconds; // of the busiest other thread
} ThreadLoad;

typedef struct {
    ProcessReading reading;
    ThreadLoad load;    // it adds to the process's CPU time too
    bool hides_threads; // the kernel keeps no figures for them
    // The fixture's own: what the threads have done since they were last read, and when that was.
    ThreadLoad unread_load;
    int64_t threads_read_ms;
    bool uninspectable; // we may not read its mappings
    bool hidden;        // /proc does not show it
} FakeProcess;

typedef enum {
    DRIVER_WORKS,
    DRIVER_HANGS,
    DRIVER_CRASHES,      // every GPU has an error
    DRIVER_CANNOT_START, // it names no GPU; nor does it in the next two states
    DRIVER_NOT_INSTALLED,
    DRIVER_STILL_STARTS,
} DriverHealth;

typedef struct {
    // A test may change these.
    FakeGpu gpus[8];
    DriverHealth driver;
    bool driver_gives_host_pids;
    HostReading host;
    bool reads_all_processes; // as with --all; otherwise only those that may use a GPU are read
    PidList command;          // the processes that `run` measures
    // The results.
    const Snapshot *sample, *previous_sample;
    History *history;
    Rules rules;
    // The fixture's own.
    size_t gpu_count;
    ARRAY(FakeProcess) processes;
    int64_t now_ms, answered_ms;
} Machine;

// Each test gets a new one, outside any container, with an idle GPU of 80 GiB and an init process.
extern Machine machine;
int machine_set_up(void **state);
int machine_tear_down(void **state);
#define MACHINE_TEST(test) cmocka_unit_test_setup_teardown(test, machine_set_up, machine_tear_down)

// GPU number N has the minor number N and the UUID "GPU-NNNNNNNN-cafe".
void set_gpu_count(size_t count);
// The instance has 20 GiB, and the UUID "MIG-0000NNII-cafe", where II is its id.
InstanceRecord *add_mig_instance(size_t gpu, int32_t id);
// Puts a PID in the GPU's compute list, or changes its size there. It stays listed if its process dies.
UsageRecord *list_pid(size_t gpu, int32_t pid, uint64_t bytes);
// Has the driver say that a listed PID ran for this share of the GPU's time; NAN if it can't tell.
// A PID starts with 0, and list_pid keeps what it had.
void set_gpu_percent(size_t gpu, int32_t pid, double percent);
void unlist_pid(size_t gpu, int32_t pid);

// The pointers are valid until a process starts or ends.
FakeProcess *fake_process(int32_t pid);
// A process that has nothing to do with a GPU. It belongs to the user of its parent; init's children are
// ours.
FakeProcess *start_process(int32_t parent, int32_t pid, const char *name);
// The same, with a command line of its own.
FakeProcess *start_command(int32_t parent, int32_t pid, const char *name, const char *command);
// The child has all that the parent has mapped, except its managed memory.
FakeProcess *fork_process(int32_t parent, int32_t pid);
void exec_program(int32_t pid, const char *name);
// Makes it another user's process, which we may not inspect.
void give_to_other_user(int32_t pid);
// Gives it an owner, and leaves it open to inspection.
void give_to_user(int32_t pid, int64_t uid, const char *user);
// As a monitor or a graphics program does.
void open_gpu(int32_t pid, size_t gpu);
void init_cuda(int32_t pid);
void make_context(int32_t pid, size_t gpu);
// Makes a context, and has the driver list it.
UsageRecord *use_gpu(int32_t pid, size_t gpu, uint64_t bytes);
// Starts python3 as a child of init, and has it use a GPU.
UsageRecord *start_gpu_job(int32_t pid, size_t gpu, uint64_t bytes);
// The three steps of dying. A test can leave out any of them.
void begin_exit(int32_t pid);
void make_zombie(int32_t pid);
void kill_process(int32_t pid);

// Passes an answer of the driver to the rules, as --poll does between samples.
void poll_driver(void);
// Lets a second pass, asks the driver, applies the rules, and adds the result to the history.
void take_sample(void);
void take_samples(int count);
// Takes as many samples as the rules need to call a process idle that does nothing.
void wait_until_idle(void);

// Of the latest sample. They fail the test if there is none, and row_of also if there are two.
const Process *row_of(int32_t pid);
const Process *row_in_state(int32_t pid, ProcessState state);
const Gpu *gpu_at(int32_t index);
