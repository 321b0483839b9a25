// Measures the rise of the floors in one scale's window.
#include "gpumemtop/model/growth_scale.h"

#include "gpumemtop/base/alloc.h"

#include <string.h>

enum { LAST_PART = WINDOW_PARTS - 1 };

// A rise is slowing if it has dropped to less than this share of what it was.
static const double SLOWING_SHARE = 0.75;
// A single block that rose by more than this many median parts is a jump.
static const double MEDIAN_PARTS_IN_JUMP = 1.5;

void scale_add_floor(Scale *scale, TimedBytes floor)
{
    memmove(scale->window, scale->window + 1, sizeof scale->window - sizeof scale->window[0]);
    scale->window[WINDOW_BLOCKS - 1] = (FloorChange){.seconds = (float)(floor.seconds - scale->floor.seconds),
                                                     .bytes = (float)(floor.bytes - scale->floor.bytes)};
    scale->floor = floor;
}

static double part_rise(const Scale *scale, int part)
{
    double rise = 0;
    for (int block = part * PART_BLOCKS; block < (part + 1) * PART_BLOCKS; block++) {
        rise += scale->window[block].bytes;
        // Growth may begin inside the first part, right after a fall. Then that fall does not count.
        if (part == 0 && rise < 0)
            rise = 0;
    }
    return rise;
}

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

PartRises scale_part_rises(const Scale *scale)
{
    double sorted[WINDOW_PARTS];
    for (int part = 0; part < WINDOW_PARTS; part++)
        sorted[part] = part_rise(scale, part);
    qsort(sorted, WINDOW_PARTS, sizeof sorted[0], compare_doubles);
    PartRises rises = {
        .least = sorted[0], .median = sorted[WINDOW_PARTS / 2], .second_largest = sorted[WINDOW_PARTS - 2]};
    for (int i = 0; i < WINDOW_PARTS; i++)
        rises.total += fmin(sorted[i], rises.second_largest);
    return rises;
}

double scale_least_recent_part_rise(const Scale *scale)
{
    double least_before_last = fmin(part_rise(scale, LAST_PART - 1), part_rise(scale, LAST_PART - 2));
    return fmin(part_rise(scale, LAST_PART), least_before_last);
}

double scale_least_block_rise(const Scale *scale)
{
    double least = INFINITY;
    for (int block = PART_BLOCKS; block < WINDOW_BLOCKS; block++)
        least = fmin(least, scale->window[block].bytes);
    return least;
}

bool scale_is_slowing(const Scale *scale)
{
    double earlier_rise = part_rise(scale, LAST_PART - 3) + part_rise(scale, LAST_PART - 2);
    double later_rise = part_rise(scale, LAST_PART - 1) + part_rise(scale, LAST_PART);
    return later_rise < SLOWING_SHARE * earlier_rise;
}

bool scale_is_slowing_throughout(const Scale *scale)
{
    for (int part = 1; part < WINDOW_PARTS; part++)
        if (part_rise(scale, part) >= part_rise(scale, part - 1))
            return false;
    return scale_is_slowing(scale) && part_rise(scale, LAST_PART) > 0;
}

// The block after the first part that rose the most, if that rise is a jump. Otherwise -1.
static int find_jump(const Scale *scale, const PartRises *rises)
{
    int largest = PART_BLOCKS;
    for (int block = PART_BLOCKS; block < WINDOW_BLOCKS; block++)
        if (scale->window[block].bytes > scale->window[largest].bytes)
            largest = block;
    return scale->window[largest].bytes > MEDIAN_PARTS_IN_JUMP * rises->median ? largest : -1;
}

// The line leaves out a jump, and also the first part, which may hold whatever came before the growth.
GrowthRate scale_fit_rate(const Scale *scale, const PartRises *rises)
{
    int jump = find_jump(scale, rises);
    double window_seconds = 0;
    // The points are counted from the first one, so that one is (0, 0) and adds nothing to the sums.
    double point_count = 1;
    TimedBytes point = {0, 0};
    TimedBytes sum = {0, 0};
    double sum_of_squares = 0;
    double sum_of_products = 0;
    for (int block = PART_BLOCKS; block < WINDOW_BLOCKS; block++) {
        FloorChange change = scale->window[block];
        window_seconds += change.seconds;
        if (block == jump)
            continue;
        point_count++;
        point.seconds += change.seconds;
        point.bytes += change.bytes;
        sum.seconds += point.seconds;
        sum.bytes += point.bytes;
        sum_of_squares += point.seconds * point.seconds;
        sum_of_products += point.seconds * point.bytes;
    }
    double covariance = (point_count * sum_of_products) - (sum.seconds * sum.bytes);
    double variance = (point_count * sum_of_squares) - (sum.seconds * sum.seconds);
    // A clock that stands still or runs backwards gives no rate.
    if (variance > 0 && covariance > 0)
        return (GrowthRate){.bytes_per_second = covariance / variance, .window_seconds = window_seconds};
    return NOT_GROWING;
}
