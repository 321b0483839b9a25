// libFuzzer's entry points.
#pragma once

#include "../unit/invariants.h"

#include "gpumemtop/base/text.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

#define FUZZ_WITH(check)                                                                                     \
    int LLVMFuzzerInitialize(int *argc, char ***argv)                                                        \
    {                                                                                                        \
        (void)argc;                                                                                          \
        (void)argv;                                                                                          \
        text_init();                                                                                         \
        return 0;                                                                                            \
    }                                                                                                        \
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)                                             \
    {                                                                                                        \
        (check)((const char *)data, size);                                                                   \
        return 0;                                                                                            \
    }
