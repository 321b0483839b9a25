// Runs reads that can block for ever on other threads, so that a sample goes out on time without them.
// One thread, the sampling one, submits and waits.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// The first member of a larger structure.
typedef struct Task {
    void (*run)(struct Task *task);
    void (*destroy)(struct Task *task);
    atomic_bool done;
    struct Task *next;
    uint64_t round;
    bool discarded;
} Task;

// It starts at the next task_wait_all, at the latest.
void task_submit(Task *task);
// Waits, up to a monotonic deadline, for the tasks submitted since the previous wait. Late ones run on.
// False if there were none.
bool task_wait_all(double deadline);
// Makes the next wait one for the late tasks too.
void task_await_late_ones(void);
// Destroys it, now or when it is done. Accepts NULL.
void task_discard(Task *task);
