// Finds where each fall of a figure ends, and remembers the falls that repeat.
#include "gpumemtop/model/growth_falls.h"

// A fall has ended when the figure has regained this share of it, or has gone no lower for this long.
static const double REBOUND_THAT_ENDS_FALL = 0.25;
enum { LONGEST_PAUSE_IN_FALL_SAMPLES = 16 };

// A fall repeats an earlier one if it is at least this share as deep.
static const double SIMILAR_DEPTH_SHARE = 0.5;
// A fall that is more than this many times as deep as any before is of a new kind, and so has no period yet.
static const double NEW_KIND_DEPTH_FACTOR = 4;
// A fall is a tooth if it is from 1 to this many times as deep as the steady rise of one part.
static const float MOST_PARTS_IN_TOOTH = 16;
// A pattern is forgotten when this many of its periods have passed without a fall.
enum { PERIODS_TO_FORGET = 4 };

static void add_to_pattern(FallPattern *pattern, double depth, uint64_t sample)
{
    bool is_like_deepest = depth >= SIMILAR_DEPTH_SHARE * pattern->deepest;
    bool is_like_repeated = depth >= SIMILAR_DEPTH_SHARE * pattern->repeated_depth;
    if (is_like_repeated) {
        uint64_t previous_sample = is_like_deepest ? pattern->deepest_sample : pattern->repeated_sample;
        uint64_t period = sample - previous_sample;
        bool is_new_kind = depth > NEW_KIND_DEPTH_FACTOR * pattern->deepest;
        if (!is_new_kind && period > pattern->longest_period)
            pattern->longest_period = period;
        double depth_seen_twice = fmin(depth, pattern->deepest);
        pattern->repeated_depth = fmax(pattern->repeated_depth, depth_seen_twice);
        pattern->repeated_sample = sample;
    }
    if (is_like_deepest) {
        pattern->deepest = fmax(pattern->deepest, depth);
        pattern->deepest_sample = sample;
    }
}

static void forget_if_stopped(FallPattern *pattern, uint64_t sample)
{
    uint64_t samples_without_fall = sample - pattern->repeated_sample;
    if (samples_without_fall > FALL_MEMORY_SAMPLES &&
        samples_without_fall > PERIODS_TO_FORGET * pattern->longest_period) {
        pattern->repeated_depth = 0;
        pattern->longest_period = 0;
    }
}

// The fall of a tooth undoes a steady rise of about its own size. The fall of a spike undoes only a jump.
static void finish_fall(Falls *falls, uint64_t sample, Scale scales[SCALE_COUNT])
{
    bool is_tooth = false;
    for (int index = 0; index < SCALE_COUNT; index++) {
        Scale *scale = &scales[index];
        if (falls->depth >= scale->steady_rise && falls->depth <= MOST_PARTS_IN_TOOTH * scale->steady_rise) {
            is_tooth = true;
            scale->steady_rise = 0;
        }
    }
    if (is_tooth)
        add_to_pattern(&falls->teeth, falls->depth, sample);
    add_to_pattern(&falls->noise, falls->depth, sample);
    falls->depth = 0;
    falls->rebound = 0;
}

void falls_add_change(Falls *falls, double change, uint64_t sample, Scale scales[SCALE_COUNT])
{
    forget_if_stopped(&falls->noise, sample);
    forget_if_stopped(&falls->teeth, sample);
    if (falls->depth == 0 && change >= 0)
        return;
    falls->rebound += change;
    bool is_at_new_low = falls->rebound < 0;
    if (is_at_new_low) {
        falls->depth -= falls->rebound;
        falls->rebound = 0;
        falls->low_sample = sample;
        return;
    }
    bool has_rebounded = falls->rebound > REBOUND_THAT_ENDS_FALL * falls->depth;
    bool has_settled = sample - falls->low_sample >= LONGEST_PAUSE_IN_FALL_SAMPLES;
    if (has_rebounded || has_settled)
        finish_fall(falls, sample, scales);
}
