// Runs reads that can block for ever on other threads, so that a sample can go out on time without them.
// One thread submits the tasks of a pool and waits for them.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct TaskPool TaskPool;

// Make this the first member of a struct that holds the task's input and results. Set the two functions, and
// leave the rest zeroed.
typedef struct Task {
    void (*run)(struct Task *task);
    void (*destroy)(struct Task *task);
    atomic_bool done; // once it is set, the results may be read

    // The rest is the pool's own.
    TaskPool *pool;
    struct Task *next;
    uint64_t round;
    bool discarded;
} Task;

TaskPool *task_pool_new(void);
// Every task must have been discarded. This does not wait: if a thread is stuck in a task, that thread frees
// the pool when it returns.
void task_pool_close(TaskPool *pool);

// The task starts at the next task_pool_wait, at the latest.
void task_pool_submit(TaskPool *pool, Task *task);
// Waits, up to a monotonic deadline, for the tasks submitted since the previous wait. Those that are late
// keep running. Returns false if no task was submitted.
bool task_pool_wait(TaskPool *pool, double deadline);
// Makes the next wait cover the late tasks of earlier waits too.
void task_pool_await_late_tasks(TaskPool *pool);
// Destroys the task, now or as soon as it is done. Accepts NULL.
void task_discard(Task *task);
