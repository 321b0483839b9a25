// The recent past of a figure at one block size, as the growth detector sees it.
//
// The samples are cut into blocks, and only the lowest reading of each block, its floor, is kept. That hides
// short spikes. The window holds the latest 15 blocks, as five parts of three blocks each.
#pragma once

#include "gpumemtop/model/growth.h"

#include <math.h>
#include <stdbool.h>

enum {
    SCALE_COUNT = 9, // with blocks of 2, 4, ... 512 samples
    WINDOW_PARTS = 5,
    PART_BLOCKS = 3,
    WINDOW_BLOCKS = WINDOW_PARTS * PART_BLOCKS,
};

#define NOT_GROWING ((GrowthRate){.bytes_per_second = NAN, .window_seconds = NAN})

typedef struct {
    double seconds;
    double bytes;
} TimedBytes;

// From one floor to the next. To save memory it uses floats, which are precise enough for differences, though
// not for the readings themselves.
typedef struct {
    float seconds;
    float bytes;
} FloorChange;

typedef struct {
    uint32_t block_samples;
    // The smallest of the three rises, the last time that three parts in a row rose. It is set to 0 when a
    // fall undoes that rise.
    float steady_rise;
    TimedBytes floor;                  // of the latest whole block
    TimedBytes first_half_floor;       // of the block in progress
    FloorChange window[WINDOW_BLOCKS]; // oldest first
} Scale;

// How many bytes the floor rose in the parts of a window.
typedef struct {
    double least, median;
    double second_largest; // the largest is not used, because it may hold a single jump
    double total;          // in which the largest counts as the second largest
} PartRises;

static inline uint64_t scale_part_samples(const Scale *scale)
{
    return (uint64_t)PART_BLOCKS * scale->block_samples;
}

static inline double scale_latest_change(const Scale *scale)
{
    return scale->window[WINDOW_BLOCKS - 1].bytes;
}

// Whether the latest block rose, or stayed level after the one before it rose.
static inline bool scale_has_just_risen(const Scale *scale)
{
    if (scale_latest_change(scale) != 0)
        return scale_latest_change(scale) > 0;
    return scale->window[WINDOW_BLOCKS - 2].bytes > 0;
}

// Adds a block to the window, and drops the oldest.
void scale_add_floor(Scale *scale, TimedBytes floor);

PartRises scale_part_rises(const Scale *scale);
// The smallest rise among the latest three parts.
double scale_least_recent_part_rise(const Scale *scale);
// The smallest rise of any block after the first part. It is negative if a block fell.
double scale_least_block_rise(const Scale *scale);

// Whether the latest two parts rose clearly less than the two before them, as they do in a warm-up.
bool scale_is_slowing(const Scale *scale);
// Whether it is slowing, and each part rose less than the one before, but the latest still rose.
bool scale_is_slowing_throughout(const Scale *scale);

// The slope of a least-squares line through the floors.
GrowthRate scale_fit_rate(const Scale *scale, const PartRises *rises);
