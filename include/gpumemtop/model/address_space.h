// The rules that say what each stretch of a process's address space is for.
#pragma once

#include "gpumemtop/base/figure.h"
#include "gpumemtop/model/mappings.h"

typedef enum {
    PART_UVA,
    PART_PINNED,
    PART_MANAGED,
    PART_DEVICE,
    PART_PROGRAM,
    PART_LIBRARIES,
    PART_FILES,
    PART_SHARED_MEMORY,
    PART_HEAP,
    PART_ARENAS,
    PART_STACKS,
    PART_RESERVED,
    PART_COUNT
} PartKind;

typedef enum {
    CUDA_ABSENT,
    CUDA_PRESENT,
    CUDA_UNMEASURED, // it runs on other device files (WSL, Jetson), where the rule for UVA is untried
} CudaPresence;

// A mapping, or the stretch of one that belongs to a single part.
typedef struct {
    const Mapping *mapping;
    uint64_t start, end, rss_bytes;
    PartKind part;
} Piece;

typedef struct {
    CudaPresence cuda;
    GpuSigns signs;
    ARRAY(Piece) pieces; // they cover the mappings exactly, and point into them
} AddressSpace;

// `program` is the path of the executable, or NULL to take the first executable file mapped.
AddressSpace address_space_classify(const MappingList *mappings, const char *program);
void address_space_free(AddressSpace *space);
