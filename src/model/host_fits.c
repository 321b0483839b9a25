// Asks `fit` of each host, and ranks the answers.
#include "gpumemtop/model/host_fits.h"

#include <sys/param.h>

// The free memory of the fullest GPU that the job would get; 0 if there are too few.
static uint64_t least_free_bytes(const Fit *fit)
{
    size_t count = fit->request.gpu_count;
    return fit->usable_count >= count ? fit->places.items[count - 1].free_bytes : 0;
}

static int compare_figures(const Fit *first, const Fit *second)
{
    size_t count = first->request.gpu_count;
    int order = COMPARE(MIN(second->suitable_count, count), MIN(first->suitable_count, count));
    if (order == 0)
        order = COMPARE(least_free_bytes(second), least_free_bytes(first));
    return order != 0 ? order : COMPARE(second->suitable_count, first->suitable_count);
}

// Of equals, the one that the user named first.
static int best_first(const void *a, const void *b)
{
    const HostFit *first = a;
    const HostFit *second = b;
    if (first->has_figures != second->has_figures)
        return first->has_figures ? -1 : 1;
    int order = first->has_figures ? compare_figures(&first->fit, &second->fit) : 0;
    return order != 0 ? order : COMPARE(first->host, second->host);
}

HostFits host_fits_find(const HostStates *hosts, int64_t now_ms, const FitRequest *request)
{
    HostFits fits = {0};
    FOR_EACH (host, *hosts) {
        HostFit *added = ARRAY_PUSH(fits);
        added->host = host;
        if (host->snapshot)
            added->fit = fit_find(host->snapshot, request);
        added->has_figures = host_state_is_current(host, now_ms) && !added->fit.no_figures_reason;
    }
    ARRAY_SORT(fits, best_first);
    return fits;
}

void host_fits_free(HostFits *fits)
{
    FOR_EACH (host, *fits)
        fit_free(&host->fit);
    ARRAY_FREE(*fits);
}
