// Decides whether a host's figures are current.
#include "gpumemtop/model/host_state.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/history.h"

#include <math.h>

bool link_failure_may_pass(LinkFailure failure)
{
    return failure == LINK_NO_ROUTE || failure == LINK_REFUSED || failure == LINK_TIMED_OUT ||
           failure == LINK_CLOSED_AT_LOGIN || failure == LINK_NO_FIRST_SAMPLE;
}

double host_state_age_seconds(const HostState *host, int64_t now_ms)
{
    return fabs((double)(now_ms - host->snapshot->time_ms)) / 1000;
}

bool host_state_is_current(const HostState *host, int64_t now_ms)
{
    if (!host->snapshot || host->link.failure != LINK_NO_FAILURE)
        return false;
    double longest_step = history_longest_step_seconds(host->snapshot->delay_seconds);
    return host_state_age_seconds(host, now_ms) <= longest_step;
}

HostStates host_states_of(HostNames names)
{
    HostStates hosts = {0};
    FOR_EACH (name, names)
        text_copy_start(ARRAY_PUSH(hosts)->name, HOSTNAME_BYTES, *name);
    return hosts;
}

void host_states_free(HostStates *hosts)
{
    FOR_EACH (host, *hosts)
        snapshot_release(host->snapshot);
    ARRAY_FREE(*hosts);
}
