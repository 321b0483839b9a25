/* The stand-in's GPU memory. Any thread may call these. */
#ifndef STANDIN_TRACED_MEMORY_H
#define STANDIN_TRACED_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

enum { PROCESSORS = 132, THREADS_PER_PROCESSOR = 2048, MOST_DEVICES = 8 };

/* OUTSIDE is managed or pinned, and takes no GPU memory. */
enum kind { PLAIN, POOLED, CREATED, OUTSIDE };

struct device_memory {
    bool has_context;
    uint64_t stack_limit, code_bytes, pool_bytes;
};

/* Returns 0 if it does not fit. */
uint64_t memory_allocate(int device, enum kind kind, uint64_t bytes);
bool memory_free(uint64_t address);
/* The device whose pool has this address, or -1. */
int memory_pool_of(uint64_t address);
void memory_trim_pool(int device);

/* Returns false if it does not fit. */
bool memory_start_context(int device);
void memory_end_context(int device);
void memory_set_stack_limit(int device, uint64_t bytes);
void memory_add_code(int device, uint64_t bytes);
struct device_memory memory_of(int device);
uint64_t memory_free_bytes(int device);

#endif
