// A queue of tasks with one worker thread. Whenever the queue stops moving, another worker is started.
#include "gpumemtop/base/task_pool.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/thread.h"

#include <math.h>
#include <pthread.h>

enum { MAX_THREADS = 64 };
// If no task has started for this long, the workers are taken to be stuck.
static const double STUCK_AFTER_SECONDS = 0.003;

struct TaskPool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, awaited_are_done;
    Task *first, *last; // the queue of tasks that have not started
    // A round is the time from one wait to the next. A wait covers the tasks from `first_awaited_round` on.
    uint64_t round, first_awaited_round;
    uint64_t started_count; // of all the tasks ever started; it shows whether the queue is moving
    unsigned unfinished_count;
    unsigned awaited_count; // of the unfinished tasks that the current or next wait covers
    unsigned thread_count, idle_thread_count;
    bool submitted_this_round, closed;
};

TaskPool *task_pool_new(void)
{
    TaskPool *pool = alloc_zeroed(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&pool->awaited_are_done, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return pool;
}

// The last thread to leave a closed pool frees it.
static void unlock_and_leave(TaskPool *pool)
{
    bool is_last = pool->closed && pool->thread_count == 0;
    pthread_mutex_unlock(&pool->lock);
    if (is_last)
        free(pool);
}

// Runs the task at the head of the queue. The caller holds the lock, which is released while the task runs.
static void run_first(TaskPool *pool)
{
    Task *task = pool->first;
    pool->first = task->next;
    pool->started_count++;
    if (!task->discarded) {
        pthread_mutex_unlock(&pool->lock);
        task->run(task);
        pthread_mutex_lock(&pool->lock);
    }
    pool->unfinished_count--;
    if (task->round >= pool->first_awaited_round) {
        pool->awaited_count--;
        if (pool->awaited_count == 0)
            pthread_cond_signal(&pool->awaited_are_done);
    }
    if (task->discarded)
        task->destroy(task);
    else
        task->done = true;
}

static void *work(void *argument)
{
    TaskPool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        while (pool->first)
            run_first(pool);
        // One idle thread is enough.
        if (pool->closed || pool->idle_thread_count > 0)
            break;
        pool->idle_thread_count++;
        pthread_cond_wait(&pool->has_work, &pool->lock);
        pool->idle_thread_count--;
    }
    pool->thread_count--;
    unlock_and_leave(pool);
    return NULL;
}

void task_pool_close(TaskPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->first)
        run_first(pool);
    pool->closed = true;
    pthread_cond_broadcast(&pool->has_work);
    unlock_and_leave(pool);
}

void task_pool_submit(TaskPool *pool, Task *task)
{
    pthread_mutex_lock(&pool->lock);
    task->pool = pool;
    task->round = pool->round;
    if (pool->first)
        pool->last->next = task;
    else
        pool->first = task;
    pool->last = task;
    pool->unfinished_count++;
    pool->awaited_count++;
    pool->submitted_this_round = true;
    pthread_mutex_unlock(&pool->lock);
}

void task_pool_await_late_tasks(TaskPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->first_awaited_round = 0;
    pool->awaited_count = pool->unfinished_count;
    pthread_mutex_unlock(&pool->lock);
}

static void wake_or_start_worker(TaskPool *pool)
{
    if (pool->idle_thread_count > 0)
        pthread_cond_signal(&pool->has_work);
    else if (pool->thread_count < MAX_THREADS && thread_start(work, pool))
        pool->thread_count++;
}

bool task_pool_wait(TaskPool *pool, double deadline)
{
    pthread_mutex_lock(&pool->lock);
    bool any_submitted = pool->submitted_this_round;
    pool->submitted_this_round = false;
    if (pool->first)
        wake_or_start_worker(pool);
    while (pool->awaited_count > 0 && clock_now() < deadline) {
        uint64_t started_before = pool->started_count;
        double wake_at = pool->first ? fmin(deadline, clock_now() + STUCK_AFTER_SECONDS) : deadline;
        struct timespec until = clock_timespec(wake_at);
        pthread_cond_timedwait(&pool->awaited_are_done, &pool->lock, &until);
        bool queue_is_stuck = pool->first && pool->started_count == started_before;
        if (queue_is_stuck)
            wake_or_start_worker(pool);
    }
    pool->round++;
    pool->first_awaited_round = pool->round;
    pool->awaited_count = 0;
    pthread_mutex_unlock(&pool->lock);
    return any_submitted;
}

void task_discard(Task *task)
{
    if (!task)
        return;
    TaskPool *pool = task->pool;
    pthread_mutex_lock(&pool->lock);
    task->discarded = true;
    if (task->done)
        task->destroy(task);
    pthread_mutex_unlock(&pool->lock);
}
