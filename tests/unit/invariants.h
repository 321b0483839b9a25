// What must hold of each parser for any input at all. The fuzzers and the property tests share these checks.
// A failed one aborts, which is what libFuzzer listens for. text_init must have been called.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/brief.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #condition), abort()))

void check_mappings(const char *bytes, size_t length);
void check_cgroup(const char *bytes, size_t length);
// As a size, an interval, a time, as text to clean and as a command line to shorten.
void check_size(const char *bytes, size_t length);
// As the board of `run --trace`, for PID 1.
void check_board(const char *bytes, size_t length);
// Returns how many lines were samples.
size_t check_log(const char *bytes, size_t length);
// As a log file in any encoding, to read and to mend.
void check_compressed(const char *bytes, size_t length);
// As a log whose briefs must survive encoding, and as encoded briefs, to make a report of. Returns whether it
// is the latter.
bool check_digest(const char *bytes, size_t length);
// A byte with their number, and then the encoded briefs. It is empty if the log has no sample.
Buffer encoded_briefs_of_log(const char *bytes, size_t length);
void check_same_brief(const Brief *a, const Brief *b);

// Well-formed UTF-8 with no control or direction override, judged without the C library's locale.
bool is_safe_text(const char *bytes, size_t length);
