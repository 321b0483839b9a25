/* Counts the pages in use anew after each change: another method than the tracer's. */
#include "memory.h"

#include "../driver.h"

#include <pthread.h>
#include <string.h>

enum { MOST_BLOCKS = 4096, ALIGNMENT = 512, DEFAULT_STACK_LIMIT = 1024 };
static const uint64_t MIB = 1 << 20;
static const uint64_t PAGE = 2 << 20;
static const uint64_t POOL_STEP = 32 << 20;
static const uint64_t CONTEXT_MIB = 266;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device_memory devices[MOST_DEVICES];
/* In the order of their addresses. */
static struct block {
    uint64_t address, bytes;
    int device;
    enum kind kind;
} blocks[MOST_BLOCKS];
static size_t block_count;

static uint64_t round_up(uint64_t bytes, uint64_t step)
{
    return (bytes + step - 1) / step * step;
}

static uint64_t bytes_of(int device, enum kind kind)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i].device == device && blocks[i].kind == kind)
            bytes += blocks[i].bytes;
    return bytes;
}

static uint64_t page_bytes(int device)
{
    uint64_t bytes = 0;
    uint64_t counted_to = 0;
    for (const struct block *block = blocks; block < blocks + block_count; block++) {
        if (block->device != device || block->kind != PLAIN)
            continue;
        uint64_t start = block->address / PAGE * PAGE;
        uint64_t end = round_up(block->address + block->bytes, PAGE);
        bytes += end - (start > counted_to ? start : counted_to);
        counted_to = end;
    }
    return bytes;
}

static void tell_nvml_and_unlock(int device)
{
    const struct device_memory *memory = &devices[device];
    uint64_t bytes = page_bytes(device) + memory->pool_bytes + bytes_of(device, CREATED);
    if (memory->has_context)
        bytes +=
            CONTEXT_MIB * MIB + memory->code_bytes + memory->stack_limit * PROCESSORS * THREADS_PER_PROCESSOR;
    driver_set_held(driver_cuda_device(device).gpu, bytes);
    pthread_mutex_unlock(&lock);
}

uint64_t memory_free_bytes(int device)
{
    return driver_call("free bytes", driver_cuda_device(device)).device.free_bytes;
}

/* Each device and kind has a range of its own. A block takes the first gap, and a small one stays in a page.
 */
static uint64_t place_block(struct block block)
{
    uint64_t address = (uint64_t)(block.device * 4 + (int)block.kind + 1) << 40;
    size_t index = 0;
    for (;; index++) {
        if (address % PAGE + block.bytes > PAGE)
            address = round_up(address, PAGE);
        if (index == block_count || blocks[index].address >= address + block.bytes)
            break;
        uint64_t end = round_up(blocks[index].address + blocks[index].bytes, ALIGNMENT);
        address = end > address ? end : address;
    }
    memmove(&blocks[index + 1], &blocks[index], (block_count++ - index) * sizeof block);
    block.address = address;
    blocks[index] = block;
    return address;
}

uint64_t memory_allocate(int device, enum kind kind, uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    uint64_t address = 0;
    if (block_count < MOST_BLOCKS && bytes <= memory_free_bytes(device))
        address = place_block((struct block){.bytes = bytes, .device = device, .kind = kind});
    uint64_t needed = round_up(bytes_of(device, POOLED), POOL_STEP);
    if (needed > devices[device].pool_bytes)
        devices[device].pool_bytes = needed;
    tell_nvml_and_unlock(device);
    return address;
}

static struct block *find(uint64_t address)
{
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i].address == address)
            return &blocks[i];
    return NULL;
}

static void drop(struct block *block)
{
    memmove(block, block + 1, (size_t)(blocks + --block_count - block) * sizeof *block);
}

bool memory_free(uint64_t address)
{
    pthread_mutex_lock(&lock);
    struct block *block = find(address);
    if (!block) {
        pthread_mutex_unlock(&lock);
        return false;
    }
    int device = block->device;
    drop(block);
    tell_nvml_and_unlock(device);
    return true;
}

int memory_pool_of(uint64_t address)
{
    pthread_mutex_lock(&lock);
    const struct block *block = find(address);
    int device = block && block->kind == POOLED ? block->device : -1;
    pthread_mutex_unlock(&lock);
    return device;
}

void memory_trim_pool(int device)
{
    pthread_mutex_lock(&lock);
    devices[device].pool_bytes = round_up(bytes_of(device, POOLED), POOL_STEP);
    tell_nvml_and_unlock(device);
}

bool memory_start_context(int device)
{
    pthread_mutex_lock(&lock);
    if (!devices[device].has_context && memory_free_bytes(device) > 2 * CONTEXT_MIB * MIB) {
        devices[device].has_context = true;
        devices[device].stack_limit = DEFAULT_STACK_LIMIT;
    }
    bool has_context = devices[device].has_context;
    tell_nvml_and_unlock(device);
    return has_context;
}

void memory_end_context(int device)
{
    pthread_mutex_lock(&lock);
    for (size_t i = block_count; i-- > 0;)
        if (blocks[i].device == device && (blocks[i].kind == PLAIN || blocks[i].kind == OUTSIDE))
            drop(&blocks[i]);
    devices[device] = (struct device_memory){.pool_bytes = devices[device].pool_bytes};
    tell_nvml_and_unlock(device);
}

void memory_set_stack_limit(int device, uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    devices[device].stack_limit = bytes;
    tell_nvml_and_unlock(device);
}

void memory_add_code(int device, uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    devices[device].code_bytes += bytes;
    tell_nvml_and_unlock(device);
}

struct device_memory memory_of(int device)
{
    pthread_mutex_lock(&lock);
    struct device_memory memory = devices[device];
    pthread_mutex_unlock(&lock);
    return memory;
}
