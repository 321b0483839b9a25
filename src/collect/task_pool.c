#include "gpumemtop/collect/task_pool.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/thread.h"

#include <math.h>
#include <pthread.h>

// Each thread beyond the first stands in for one that is stuck.
enum { MAX_THREADS = 64 };
static const double STUCK_AFTER_SECONDS = 0.003;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work, finished;
    Task *first, *last;
    uint64_t round, first_awaited_round, taken;
    unsigned unfinished, awaited, threads, idle;
    bool submitted;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .work = PTHREAD_COND_INITIALIZER};

static void run_first(void)
{
    Task *task = pool.first;
    pool.first = task->next;
    pool.taken++;
    if (!task->discarded) {
        pthread_mutex_unlock(&pool.lock);
        task->run(task);
        pthread_mutex_lock(&pool.lock);
    }
    pool.unfinished--;
    if (task->round >= pool.first_awaited_round && --pool.awaited == 0)
        pthread_cond_signal(&pool.finished);
    if (task->discarded)
        task->destroy(task);
    else
        task->done = true;
}

static void *work(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    while (pool.first || pool.idle == 0) {
        if (pool.first) {
            run_first();
            continue;
        }
        pool.idle++;
        pthread_cond_wait(&pool.work, &pool.lock);
        pool.idle--;
    }
    pool.threads--;
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

static void use_monotonic_clock(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&pool.finished, &attributes);
    pthread_condattr_destroy(&attributes);
}

void task_submit(Task *task)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, use_monotonic_clock);
    pthread_mutex_lock(&pool.lock);
    task->round = pool.round;
    *(pool.first ? &pool.last->next : &pool.first) = task;
    pool.last = task;
    pool.unfinished++;
    pool.awaited++;
    pool.submitted = true;
    pthread_mutex_unlock(&pool.lock);
}

void task_await_late_ones(void)
{
    pthread_mutex_lock(&pool.lock);
    pool.first_awaited_round = 0;
    pool.awaited = pool.unfinished;
    pthread_mutex_unlock(&pool.lock);
}

static void add_worker(void)
{
    if (pool.idle)
        pthread_cond_signal(&pool.work);
    else if (pool.threads < MAX_THREADS && thread_start(work, NULL))
        pool.threads++;
}

bool task_wait_all(double deadline)
{
    pthread_mutex_lock(&pool.lock);
    bool any = pool.submitted;
    pool.submitted = false;
    if (pool.first)
        add_worker();
    while (pool.awaited && clock_now() < deadline) {
        uint64_t taken_before = pool.taken;
        struct timespec until =
            clock_timespec(pool.first ? fmin(deadline, clock_now() + STUCK_AFTER_SECONDS) : deadline);
        pthread_cond_timedwait(&pool.finished, &pool.lock, &until);
        if (pool.first && pool.taken == taken_before)
            add_worker();
    }
    pool.first_awaited_round = ++pool.round;
    pool.awaited = 0;
    pthread_mutex_unlock(&pool.lock);
    return any;
}

void task_discard(Task *task)
{
    if (!task)
        return;
    pthread_mutex_lock(&pool.lock);
    task->discarded = true;
    if (task->done)
        task->destroy(task);
    pthread_mutex_unlock(&pool.lock);
}
