// The fake machine, with a summary of its samples: for the tests of events, usage and reports.
#pragma once

#include "assertions.h"
#include "machine.h"

#include "gpumemtop/model/timeline.h"
#include "gpumemtop/model/view.h"

typedef struct {
    View view; // a test may change it
    Summary summary;
    Timeline *timeline;
} Summed;

extern Summed summed;
int summed_set_up(void **state);
int summed_tear_down(void **state);
#define SUMMED_TEST(test) cmocka_unit_test_setup_teardown(test, summed_set_up, summed_tear_down)

// Takes samples, a second apart, and adds them to the summary. The first of a test is at second 1.
void sum_samples(int count);
// Lets time pass without a sample.
void skip_seconds(int seconds);
// The process ends, and the driver no longer lists it.
void end_gpu_job(int32_t pid);
// Of the samples so far. It is valid until the next call.
const Timeline *summed_timeline(void);
int64_t second_of(int64_t time_ms);
