/* What the stand-in NVML and CUDA libraries share: the current scenario, its rules and the call log. */
#ifndef STANDIN_DRIVER_H
#define STANDIN_DRIVER_H

#include "scenario.h"

#define NOWHERE ((struct place){NONE, NONE})

struct answer {
    int code; /* not 0 where a rule fails the call */
    bool device_found;
    struct device device;
    struct settings settings;
    /* What rules ask of a process list; see driver.py. */
    bool fill;
    unsigned outgrow, miscount;
};

/* Logs the call and applies the rules to it, so it may block or crash. */
struct answer driver_call(const char *name, struct place place);

/* Visits what one list of the device holds, and returns how many that was. */
typedef void process_visitor(const struct process *process, unsigned index, void *context);
unsigned driver_each_process(struct place place, enum list list, process_visitor *visit, void *context);

/* The device with this CUDA ordinal, or NOWHERE. */
struct place driver_cuda_device(int ordinal);

/* NVML shows a context's memory to every process, until the context is released or its owner ends. */
void driver_set_context(int gpu, bool held);
/* The same for any number of processes, each with a size of its own. */
void driver_set_held(int gpu, uint64_t bytes);

/* Gives the 16 bytes that CUDA has for a UUID. */
void driver_parse_uuid(const char *text, unsigned char *bytes);

#endif
