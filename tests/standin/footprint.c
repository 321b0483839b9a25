/* Opens and maps what CUDA would, so that a process looks like a CUDA program in /proc. */
#include "footprint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

enum { READ_WRITE = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };

static int control = -1;
static int uvm = -1;
static int device = -1;
static char *low_range;
static void *context_range;
static void *context_pinned;

/* The address is only a hint, because a sanitizer may have taken it. */
static void *map_near(uint64_t address, uint64_t bytes, int protection, int flags, int descriptor)
{
    void *hint = (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
    void *start = mmap(hint, bytes, protection, flags, descriptor, 0);
    return start == MAP_FAILED ? NULL : start;
}

void *map_apart(uint64_t bytes, int protection, int flags, int descriptor)
{
    static uint64_t next = 1024 * GIB;
    uint64_t address = next;
    next += (bytes / GIB + 2) * GIB;
    return map_near(address, bytes, protection, flags, descriptor);
}

static bool open_once(int *descriptor, const char *path)
{
    if (*descriptor < 0)
        *descriptor = open(path, O_RDWR | O_CLOEXEC);
    return *descriptor >= 0;
}

bool footprint_open(unsigned minor)
{
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/nvidia%u", minor);
    device = open(path, O_RDWR | O_CLOEXEC);
    return device >= 0 && open_once(&control, "/dev/nvidiactl") && open_once(&uvm, "/dev/nvidia-uvm");
}

static bool devices_are_fake(void)
{
    struct stat status;
    errno = ENODEV;
    return fstat(control, &status) == 0 && S_ISREG(status.st_mode);
}

bool footprint_reserve(void)
{
    low_range = map_near(8 * GIB, 4 * GIB + 2 * MIB, PROT_NONE, PRIVATE, -1);
    return low_range && map_apart(8 * GIB, PROT_NONE, PRIVATE, -1);
}

bool footprint_attach(unsigned minor)
{
    return footprint_open(minor) && devices_are_fake() &&
           map_apart(64 * KIB, PROT_WRITE, MAP_SHARED, device) &&
           map_apart(4 * KIB, PROT_READ, MAP_SHARED, control);
}

static bool map_into_low_range(uint64_t offset, uint64_t bytes, int descriptor)
{
    return mmap(low_range + offset, bytes, READ_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) != MAP_FAILED;
}

bool footprint_make_context(unsigned minor)
{
    if (!footprint_open(minor) || !devices_are_fake() || !low_range)
        return false;
    if (context_range)
        return map_apart(2 * MIB, READ_WRITE, MAP_SHARED, device) != NULL;
    context_range = map_apart(576 * MIB, PROT_NONE, PRIVATE, -1);
    context_pinned = map_apart(8 * MIB, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1);
    return context_range && context_pinned && map_into_low_range(6 * MIB, 2 * MIB, device) &&
           map_into_low_range(8 * MIB, 56 * MIB, control) && map_into_low_range(70 * MIB, 2 * MIB, control) &&
           map_into_low_range(72 * MIB, 2 * MIB, control) && map_into_low_range(74 * MIB, 2 * MIB, uvm) &&
           madvise(low_range + 74 * MIB, 2 * MIB, MADV_DONTFORK) == 0;
}

bool footprint_release_context(void)
{
    errno = EINVAL;
    bool released = context_range && munmap(context_range, 576 * MIB) == 0 &&
                    munmap(context_pinned, 8 * MIB) == 0 &&
                    mmap(low_range, 76 * MIB, PROT_NONE, PRIVATE | MAP_FIXED, -1, 0) != MAP_FAILED;
    context_range = NULL;
    return released;
}

void *footprint_manage(uint64_t bytes)
{
    void *start = devices_are_fake() ? map_apart(bytes, READ_WRITE, MAP_SHARED, uvm) : NULL;
    return start && madvise(start, bytes, MADV_DONTFORK) == 0 ? start : NULL;
}
