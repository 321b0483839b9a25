// `fit` waits if --wait says so, and briefly if only the verdict of --idle is missing.
#include "gpumemtop/app/fit_wait.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/model/activity.h"

// NULL if there is no reason.
static const char *why_to_go_on(const FitWait *wait, FitOutlook outlook)
{
    if (outlook.fits)
        return NULL;
    double seconds = clock_now() - wait->started_at;
    if (seconds < wait->options->wait_seconds)
        return outlook.is_possible ? "it does not fit yet; waiting" : NULL;
    bool has_time_limit = wait->options->wait_seconds > 0;
    if (!has_time_limit && seconds < 2 * SHORTEST_IDLE_SECONDS && outlook.awaits_verdict)
        return "watching the GPUs for a few seconds, to see whether their processes are idle";
    return NULL;
}

bool fit_wait_goes_on(FitWait *wait, FitOutlook outlook)
{
    if (wait->started_at == 0)
        wait->started_at = clock_now();
    const char *reason = why_to_go_on(wait, outlook);
    if (reason && !wait->has_said_why)
        report("%s", reason);
    wait->has_said_why |= reason != NULL;
    return reason != NULL;
}
