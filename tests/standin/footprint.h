/* The descriptors and mappings that CUDA leaves in a process, as seen in captures 02 and 03.
 * The sizes are repeated in tests/support/job.py. Failure leaves errno set. */
#ifndef STANDIN_FOOTPRINT_H
#define STANDIN_FOOTPRINT_H

#include <stdbool.h>
#include <stdint.h>

/* Maps at a place apart from every other range, so that none merges with it. NULL on failure. */
void *map_apart(uint64_t bytes, int protection, int flags, int descriptor);

/* Only opens the device files, as a monitor such as nvidia-smi does. */
bool footprint_open(unsigned minor);

/* The address space that cuInit reserves; it needs no device file. */
bool footprint_reserve(void);

/* The rest of cuInit, after footprint_reserve. Like all below, it refuses to map a real device. */
bool footprint_attach(unsigned minor);

bool footprint_make_context(unsigned minor);
bool footprint_release_context(void);

/* Managed memory: a mapping of /dev/nvidia-uvm, which fork drops. */
void *footprint_manage(uint64_t bytes);

#endif
