/*
 * A CUDA program that allocates what it is told to, one command a line on stdin:
 *
 *     init | context | alloc BYTES | free | pin BYTES | sleep MILLISECONDS | fork
 *
 * Each is answered with "ok", and fork with "ok PID". Any failure ends the program.
 * The driver is loaded at run time, so that this builds without the CUDA Toolkit.
 */
#include <dlfcn.h>
#include <err.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    int (*init)(unsigned flags);
    int (*get_device)(int *device, int ordinal);
    int (*retain_context)(void **context, int device);
    int (*set_context)(void *context);
    int (*allocate)(uint64_t *address, size_t bytes);
    int (*release)(uint64_t address);
    int (*allocate_pinned)(void **address, size_t bytes, unsigned flags);
} cuda;

static void bind_symbol(void *library, const char *name, void *function_pointer)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        errx(1, "%s", dlerror());
    memcpy(function_pointer, &symbol, sizeof symbol);
}

static void load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        errx(1, "%s", dlerror());
    bind_symbol(library, "cuInit", &cuda.init);
    bind_symbol(library, "cuDeviceGet", &cuda.get_device);
    bind_symbol(library, "cuDevicePrimaryCtxRetain", &cuda.retain_context);
    bind_symbol(library, "cuCtxSetCurrent", &cuda.set_context);
    bind_symbol(library, "cuMemAlloc_v2", &cuda.allocate);
    bind_symbol(library, "cuMemFree_v2", &cuda.release);
    bind_symbol(library, "cuMemHostAlloc", &cuda.allocate_pinned);
}

static void check(int result, const char *call)
{
    if (result != 0)
        errx(1, "%s: CUDA error %d", call, result);
}

static void make_context(void)
{
    int device = 0;
    void *context = NULL;
    check(cuda.get_device(&device, 0), "cuDeviceGet");
    check(cuda.retain_context(&context, device), "cuDevicePrimaryCtxRetain");
    check(cuda.set_context(context), "cuCtxSetCurrent");
}

static void pin(uint64_t bytes)
{
    void *address = NULL;
    check(cuda.allocate_pinned(&address, bytes, 0), "cuMemHostAlloc");
    memset(address, 1, bytes);
}

static pid_t fork_idle_child(void)
{
    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child == 0) {
        pause();
        _exit(0);
    }
    return child;
}

static void obey(const char *command, uint64_t amount)
{
    static uint64_t last_allocation;

    if (strcmp(command, "init") == 0)
        check(cuda.init(0), "cuInit");
    else if (strcmp(command, "context") == 0)
        make_context();
    else if (strcmp(command, "alloc") == 0)
        check(cuda.allocate(&last_allocation, amount), "cuMemAlloc");
    else if (strcmp(command, "free") == 0)
        check(cuda.release(last_allocation), "cuMemFree");
    else if (strcmp(command, "pin") == 0)
        pin(amount);
    else if (strcmp(command, "sleep") == 0)
        poll(NULL, 0, (int)amount);
    else
        errx(2, "unknown command '%s'", command);
}

int main(void)
{
    char line[128];

    load_driver();
    while (fgets(line, sizeof line, stdin)) {
        size_t word_length = strcspn(line, " \n");
        uint64_t amount = strtoull(line + word_length, NULL, 10);
        line[word_length] = '\0';
        if (strcmp(line, "fork") == 0) {
            printf("ok %d\n", (int)fork_idle_child());
        } else {
            obey(line, amount);
            puts("ok");
        }
        if (fflush(stdout) != 0)
            err(1, "stdout");
    }
    return 0;
}
