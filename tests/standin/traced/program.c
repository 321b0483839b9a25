/* A C program to trace. It leaks, waits for the end of its input, and ends as its argument says. Tests find
 * lines by the comments in capitals. */
#include "cuda.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 500, FORKS = 20 };
static const size_t MIB = 1 << 20;

static CudaContext context;

static void check(CudaResult result)
{
    if (result != CUDA_OK)
        exit(1);
}

static CudaAddress make_buffer(size_t bytes)
{
    CudaAddress address = 0;
    check(cuMemAlloc_v2(&address, bytes)); // HELPER
    return address;
}

static void *churn(void *unused)
{
    cuCtxSetCurrent(context);
    for (size_t round = 1; round <= ROUNDS; round++) {
        CudaAddress pooled = 0;
        check(cuMemAllocAsync(&pooled, round, NULL));
        check(cuMemFree_v2(make_buffer(round * 5000)));
        check(cuMemFreeAsync(pooled, NULL));
    }
    make_buffer(MIB);
    return unused;
}

/* Each child is forked while the tracer may hold its locks, and then calls CUDA. */
static void churn_and_fork(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < FORKS; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(cuMemAlloc_v2(&(CudaAddress){0}, MIB) == CUDA_OK);
        int status = 0;
        waitpid(child, &status, 0);
        check((CudaResult)status);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    const char *ending = argc > 1 ? argv[1] : "";
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    cuCtxSetCurrent(context);
    CudaAddress scratch = make_buffer(300 * MIB);
    for (int i = 0; i < 10; i++)
        check(cuMemAlloc_v2(&(CudaAddress){0}, 10 * MIB)); // LEAK
    make_buffer(4 * MIB);                                  // CALLER
    check(cuMemFree_v2(scratch));
    printf("ok %d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF) {
    }

    if (strcmp(ending, "threads") == 0)
        churn_and_fork();
    if (strcmp(ending, "oom") == 0)
        check(cuMemAlloc_v2(&scratch, 70000 * MIB)); // TOO MUCH
    if (strcmp(ending, "exec") == 0)
        execl(argv[0], argv[0], (char *)NULL);
    if (strcmp(ending, "_exit") == 0)
        _exit(0);
    if (strcmp(ending, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(ending, "crash") == 0)
        raise(SIGSEGV);
    return 0;
}
