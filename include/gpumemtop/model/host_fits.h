// Finds the best of several hosts for a job. All of its GPUs must be on one host.
#pragma once

#include "gpumemtop/model/fit.h"
#include "gpumemtop/model/host_state.h"

typedef struct {
    const HostState *host;
    Fit fit;          // of its latest sample; zeroed if it has none
    bool has_figures; // that sample is current, and has a GPU's memory
} HostFit;

// It points into the hosts and their snapshots.
typedef ARRAY(HostFit) HostFits;

// The best comes first. Where the job fits, that is the host on which it leaves the most room.
HostFits host_fits_find(const HostStates *hosts, int64_t now_ms, const FitRequest *request);
void host_fits_free(HostFits *fits);

static inline bool host_fit_succeeds(const HostFit *host)
{
    return host->has_figures && host->fit.fits;
}
