// Decides when a figure is marked as growing, and when the mark is cleared. docs/growth.md has the rule.
//
// The figure is looked at on several scales, each with blocks twice as long as the one before, so that both
// fast and slow growth show. Any scale whose floors rise steadily sets the mark. The mark then stays for as
// long as the figure keeps making gains.
#include "gpumemtop/model/growth.h"

#include "gpumemtop/model/growth_falls.h"

#include <stdlib.h>
#include <string.h>

// Changes are ignored until they add up to this.
static const double SMALLEST_CHANGE_BYTES = 128 * 1024;

// For setting the mark.
static const double SLOWEST_BYTES_PER_SAMPLE = 16 * 1024;
static const double EVEN_RISE_SHARE = 0.25; // each part must rise by this share of the second largest rise
static const double STRAIGHT_LINE_SHARE =
    0.5; // in a straight line, each block rises by this share of the average
static const double TEETH_TO_OUTGROW = 2;
static const double NOISE_TO_OUTGROW = 10;
// If the floor fell in some block of the window, the noise is taken to be at least this many times that fall.
static const double NOISE_PER_FALLEN_BLOCK = 4;

// For keeping the mark. The shares are of the median rise of a part.
static const double LEAST_GAIN_SHARE = 0.125;
static const double LEAST_GAIN_SHARE_AFTER_FALL = 0.5;
static const double NOISE_THAT_HIDES_GAINS_SHARE = 0.25;
static const double PARTS_LOST_AFTER_SPIKE = 2;
enum {
    REMEMBERED_WAITS = 12,
    SHORTEST_ALLOWED_WAIT_SAMPLES = 16,
    ALLOWED_WAIT_FACTOR = 2,       // times the longest remembered wait
    ALLOWED_WAITS_UNCONFIRMED = 6, // after this many, some scale must have found the growth again
    PARTS_UNTIL_RATE_IS_OLD = 2,
};

// The state of a figure that is marked as growing. Without a mark, its pointers are NULL and its numbers 0.
typedef struct {
    GrowthRate rate;
    const Scale *rate_scale;  // the scale on which the rate was measured
    uint64_t rate_sample;     // and when
    double clear_below_bytes; // below this, the figure has lost half of its rise

    const Scale *finest_scale; // of those that have found this growth
    double part_rise;          // the median rise of a part on that scale

    const Scale *watched_scale; // the scale whose floor has to keep making gains
    double last_gain_bytes;     // that floor, at its latest gain
    uint64_t last_gain_sample;
    uint64_t waits[REMEMBERED_WAITS]; // the samples from one gain to the next, oldest first
} Mark;

struct GrowthDetector {
    uint64_t sample_count;
    // The reading at the figure's latest change. It stands in for the readings after it, so that each step of
    // a staircase keeps the time at which it happened.
    TimedBytes latest;
    Mark mark;
    Falls falls;
    Scale scales[SCALE_COUNT]; // finest first
};

_Static_assert(sizeof(GrowthDetector) <= 2048, "there are two for each of up to 10,000 processes");

static bool rises_steadily(const Scale *scale, const PartRises *rises)
{
    if (rises->median < SLOWEST_BYTES_PER_SAMPLE * (double)scale_part_samples(scale))
        return false;
    if (rises->least < EVEN_RISE_SHARE * rises->second_largest)
        return false;
    return !scale_is_slowing(scale);
}

static bool may_be_next_tooth(const GrowthDetector *detector, const Scale *scale, const PartRises *rises)
{
    // If the floors rise while the teeth keep falling, the whole sawtooth is rising.
    const FallPattern *teeth = &detector->falls.teeth;
    bool teeth_keep_falling = detector->sample_count - teeth->repeated_sample < scale_part_samples(scale);
    return !teeth_keep_falling && rises->total <= TEETH_TO_OUTGROW * teeth->repeated_depth;
}

static bool is_growth(const GrowthDetector *detector, const Scale *scale, const PartRises *rises)
{
    if (!rises_steadily(scale, rises) || may_be_next_tooth(detector, scale, rises))
        return false;

    // Noise seldom draws a straight line.
    double least_block_rise = scale_least_block_rise(scale);
    double average_block_rise = rises->median / PART_BLOCKS;
    if (least_block_rise >= STRAIGHT_LINE_SHARE * average_block_rise)
        return true;

    // It is a staircase. The next coarser scale shows whether these are only the last steps of a warm-up.
    bool has_coarser_scale = scale < &detector->scales[SCALE_COUNT - 1];
    if (has_coarser_scale && scale_is_slowing_throughout(scale + 1))
        return false;
    // A figure that wanders up and down can draw a staircase by chance, but only a low one.
    double noise = fmax(detector->falls.noise.repeated_depth, NOISE_PER_FALLEN_BLOCK * -least_block_rise);
    return rises->total > NOISE_TO_OUTGROW * noise;
}

static void record_gain(Mark *mark, uint64_t wait, uint64_t sample)
{
    memmove(mark->waits, mark->waits + 1, sizeof mark->waits - sizeof mark->waits[0]);
    mark->waits[REMEMBERED_WAITS - 1] = wait;
    mark->last_gain_bytes = mark->watched_scale->floor.bytes;
    mark->last_gain_sample = sample;
}

// A finer scale has a more recent rate. So a coarser one takes over only when the finer one has stopped
// finding the growth.
static bool has_better_rate(const GrowthDetector *detector, const Scale *scale)
{
    const Mark *mark = &detector->mark;
    if (!mark->rate_scale || scale <= mark->rate_scale)
        return true;
    uint64_t rate_age = detector->sample_count - mark->rate_sample;
    return rate_age > PARTS_UNTIL_RATE_IS_OLD * scale_part_samples(mark->rate_scale);
}

static void set_mark(GrowthDetector *detector, const Scale *scale, const PartRises *rises)
{
    Mark *mark = &detector->mark;
    if (has_better_rate(detector, scale)) {
        mark->rate = scale_fit_rate(scale, rises);
        mark->rate_scale = scale;
        mark->rate_sample = detector->sample_count;
        mark->clear_below_bytes = scale->floor.bytes - (rises->total / 2);
    }
    if (mark->finest_scale && scale > mark->finest_scale)
        return;
    mark->finest_scale = scale;
    mark->part_rise = rises->median;
    // The shortest blocks show soonest that the growth has ended, unless noise hides the gains there.
    bool is_noisy = detector->falls.noise.repeated_depth > NOISE_THAT_HIDES_GAINS_SHARE * rises->median;
    const Scale *watched = is_noisy ? scale : &detector->scales[0];
    if (watched != mark->watched_scale) {
        mark->watched_scale = watched;
        record_gain(mark, scale_part_samples(scale), detector->sample_count);
    }
}

static void clear_mark(GrowthDetector *detector)
{
    detector->mark = (Mark){.rate = NOT_GROWING};
    // The longer windows still hold the growth that has ended, and would set the mark again.
    for (int index = 1; index < SCALE_COUNT; index++)
        memset(detector->scales[index].window, 0, sizeof detector->scales[index].window);
}

// How many samples may pass before the next gain is overdue.
static uint64_t allowed_wait(const Mark *mark)
{
    uint64_t samples = SHORTEST_ALLOWED_WAIT_SAMPLES;
    for (int i = 0; i < REMEMBERED_WAITS; i++)
        if (ALLOWED_WAIT_FACTOR * mark->waits[i] > samples)
            samples = ALLOWED_WAIT_FACTOR * mark->waits[i];
    return samples;
}

// A figure that has fallen lately could make a small gain by chance, so it has to make a larger one.
static double least_gain(const GrowthDetector *detector)
{
    const Mark *mark = &detector->mark;
    uint64_t fall_sample = detector->falls.low_sample;
    bool fell_lately = fall_sample > 0 && fall_sample + FALL_MEMORY_SAMPLES > mark->last_gain_sample;
    return mark->part_rise * (fell_lately ? LEAST_GAIN_SHARE_AFTER_FALL : LEAST_GAIN_SHARE);
}

static void check_mark(GrowthDetector *detector)
{
    Mark *mark = &detector->mark;
    double floor_bytes = mark->watched_scale->floor.bytes;
    bool has_gained = floor_bytes >= mark->last_gain_bytes + least_gain(detector);
    uint64_t waited = detector->sample_count - mark->last_gain_sample;
    bool is_overdue = !has_gained && waited > allowed_wait(mark);
    // Spikes can pass for gains, but no scale mistakes them for growth.
    uint64_t rate_age = detector->sample_count - mark->rate_sample;
    bool is_unconfirmed = rate_age > ALLOWED_WAITS_UNCONFIRMED * allowed_wait(mark);
    // If the last gain was a spike, the next one should not have to top it.
    bool last_gain_was_spike =
        floor_bytes < mark->last_gain_bytes - (PARTS_LOST_AFTER_SPIKE * mark->part_rise);

    if (is_overdue || is_unconfirmed)
        clear_mark(detector);
    else if (has_gained)
        record_gain(mark, waited, detector->sample_count);
    else if (last_gain_was_spike)
        mark->last_gain_bytes = floor_bytes;
}

static void finish_block(GrowthDetector *detector, Scale *scale, TimedBytes floor)
{
    scale_add_floor(scale, floor);
    if (scale == &detector->scales[0])
        falls_add_change(&detector->falls, scale_latest_change(scale), detector->sample_count,
                         detector->scales);
    if (scale == detector->mark.watched_scale)
        check_mark(detector);
    // This quick test settles nearly every block, because most figures are flat.
    if (!scale_has_just_risen(scale))
        return;
    double steady_rise = scale_least_recent_part_rise(scale);
    if (steady_rise <= 0)
        return;
    scale->steady_rise = (float)steady_rise;
    PartRises rises = scale_part_rises(scale);
    if (is_growth(detector, scale, &rises))
        set_mark(detector, scale, &rises);
}

// A whole block of one scale is half a block of the next. So the floor of each finished block is passed up,
// until it reaches a scale whose block is only half done.
static void add_to_scales(GrowthDetector *detector)
{
    TimedBytes floor = detector->latest;
    for (int index = 0; index < SCALE_COUNT; index++) {
        Scale *scale = &detector->scales[index];
        // The sizes are powers of two, so a mask gives the remainder.
        bool block_is_finished = (detector->sample_count & (scale->block_samples - 1)) == 0;
        if (!block_is_finished) {
            scale->first_half_floor = floor;
            return;
        }
        if (scale->first_half_floor.bytes <= floor.bytes)
            floor = scale->first_half_floor;
        finish_block(detector, scale, floor);
    }
}

GrowthDetector *growth_detector_new(void)
{
    GrowthDetector *detector = calloc(1, sizeof *detector);
    if (!detector)
        return NULL;
    for (int index = 0; index < SCALE_COUNT; index++)
        detector->scales[index].block_samples = 2U << index;
    detector->mark.rate = NOT_GROWING;
    return detector;
}

GrowthRate growth_detector_add(GrowthDetector *detector, double seconds, uint64_t bytes)
{
    TimedBytes reading = {.seconds = seconds, .bytes = (double)bytes};
    if (detector->sample_count == 0) {
        detector->latest = reading;
        for (int index = 0; index < SCALE_COUNT; index++)
            detector->scales[index].floor = reading;
    } else if (fabs(reading.bytes - detector->latest.bytes) >= SMALLEST_CHANGE_BYTES) {
        detector->latest = reading;
    }
    detector->sample_count++;
    if (detector->latest.bytes < detector->mark.clear_below_bytes)
        clear_mark(detector);
    add_to_scales(detector);
    return detector->mark.rate;
}
