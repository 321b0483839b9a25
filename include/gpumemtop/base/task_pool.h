// Runs reads that can block for ever on other threads, so that a sample can go out on time without them.
// One thread submits the tasks of a pool and waits for them.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct TaskPool TaskPool;

// The first member of a larger structure. Its maker sets the two functions, and may read `done`.
typedef struct Task {
    void (*run)(struct Task *task);
    void (*destroy)(struct Task *task);
    atomic_bool done;
    TaskPool *pool;
    struct Task *next;
    uint64_t round;
    bool discarded;
} Task;

TaskPool *task_pool_new(void);
// Every task must have been discarded. A thread that is stuck in one keeps the pool until it returns.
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
