// cmocka, and what several of the test programs share.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/host/maps_parser.h"
#include "gpumemtop/model/explanation.h"
#include "gpumemtop/model/footprint.h"

// Makes a process count as CUDA's. It goes after every other line.
#define CUDA_LINES                                                                                           \
    "7fff00000000-7fff00001000 r-xp 00000000 08:01 5 /usr/lib/libcuda.so.580.178.04\n"                       \
    "7fff00001000-7fff00002000 r--s 00000000 00:05 6 /dev/nvidia0\n"

// For cmocka_run_group_tests.
int set_up_text(void **state);
Buffer file_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

MappingList mappings_in(const char *text);
Footprint footprint_in(const char *text, bool from_smaps);
Explanation *explanation_in(const char *text);
// These fail the test if the figure is unknown.
uint64_t uva_in(const char *text);
uint64_t pinned_in(const char *text);
