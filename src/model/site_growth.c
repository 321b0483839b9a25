// Follows a site's run of new heights.
#include "gpumemtop/model/site_growth.h"

#include <math.h>
#include <stdbool.h>

enum { RISES_NEEDED = 3 };
// A run has ended after a pause that is longer than both this and so many of its usual ones.
static const double SHORTEST_ENDING_PAUSE_SECONDS = 5;
static const double USUAL_PAUSES_TO_END = 3;

static bool run_has_ended(const SiteGrowth *growth, double now)
{
    if (growth->rises < RISES_NEEDED)
        return false;
    double usual_pause = (growth->last_rise_at - growth->first_rise_at) / (growth->rises - 1);
    return now - growth->last_rise_at >
           fmax(SHORTEST_ENDING_PAUSE_SECONDS, USUAL_PAUSES_TO_END * usual_pause);
}

void site_growth_add(SiteGrowth *growth, uint64_t bytes, double now)
{
    growth->bytes = bytes;
    if (bytes <= growth->highest_bytes)
        return;
    if (growth->rises == 0 || run_has_ended(growth, now))
        *growth = (SiteGrowth){.first_rise_at = now, .first_bytes = bytes, .bytes = bytes};
    growth->rises++;
    growth->last_rise_at = now;
    growth->highest_bytes = bytes;
}

double site_growth_rate(const SiteGrowth *growth, double now)
{
    double seconds = growth->last_rise_at - growth->first_rise_at;
    bool has_kept_gain = growth->bytes > growth->first_bytes;
    if (growth->rises < RISES_NEEDED || run_has_ended(growth, now) || !has_kept_gain || seconds <= 0)
        return 0;
    return (double)(growth->bytes - growth->first_bytes) / seconds;
}
