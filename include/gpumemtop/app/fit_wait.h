// Decides whether `fit` answers now or keeps looking, on this machine or on several hosts.
#pragma once

#include "gpumemtop/app/options.h"

typedef struct {
    bool fits;
    bool is_possible;    // see fit_is_possible
    bool awaits_verdict; // see fit_awaits_verdict
} FitOutlook;

// Set `options` in a zeroed one.
typedef struct {
    const Options *options;
    double started_at; // the monotonic time of the first outlook
    bool has_said_why;
} FitWait;

// Returns false if this answer stands. The first time that it returns true, it says why.
bool fit_wait_goes_on(FitWait *wait, FitOutlook outlook);
