// The series is looked at on several scales. Each cuts it into blocks, twice as long as those of the scale
// before, and keeps the floors (the lowest readings) of the latest ones. A scale whose floors climb sets the
// mark, and the mark stays until the next gain is overdue. docs/growth.md has the rule in words.
#include "gpumemtop/model/growth.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    SCALES = 9, // blocks of 2, 4, ... 512 samples
    PARTS = 5,  // of a window; a climb rises in each
    PART_BLOCKS = 3,
    WINDOW_BLOCKS = PARTS * PART_BLOCKS,
    REMEMBERED_WAITS = 12,
    // The rest are in samples.
    SHORTEST_PATIENCE = 16,
    LONGEST_PAUSE_IN_FALL = 16,
    SHORTEST_MEMORY = 120,
};

static const double SMALLEST_MOVE = 128 * 1024;
static const double SLOWEST_RISE_PER_SAMPLE = 16 * 1024;
static const double TEETH_TO_OUTGROW = 2;
static const double NOISE_TO_OUTGROW = 10;

typedef struct {
    double seconds;
    double bytes;
} Reading;

// From one floor to the next. Differences keep their precision in a float; readings would not.
typedef struct {
    float seconds;
    float bytes;
} Change;

typedef struct {
    uint32_t block_samples;
    float steady_rise;  // what each part gained at least, when three in a row last rose; 0 once it is undone
    Reading floor;      // of the latest whole block
    Reading half_floor; // of the first half of the block in progress
    Change window[WINDOW_BLOCKS];
} Scale;

typedef struct {
    double least;          // rise of a part
    double typical;        // the median one
    double second_largest; // the largest may hold a jump
    double total;          // with the largest counted as the second largest
} Climb;

// How far the figure is known to fall. One fall is an event; two make a habit.
typedef struct {
    double deepest;
    double depth; // the deepest that was seen twice
    uint64_t deepest_sample;
    uint64_t depth_sample;
    uint64_t period; // the longest seen between such falls
} Habit;

typedef struct {
    double depth; // of the fall in progress
    double rebound;
    uint64_t low_sample;
    Habit noise; // all falls
    Habit teeth; // those that undid a steady rise
} Falls;

typedef struct {
    GrowthRate rate;
    const Scale *rate_scale;
    uint64_t rate_sample;
    double undone_below;  // half way up the climb; 0 while there is no mark
    const Scale *finest;  // of those that found this growth; NULL while there is no mark
    const Scale *watched; // its floor must keep gaining
    double part_rise;     // typical on the finest scale
    double gain_level;
    uint64_t gain_sample;
    uint64_t waits[REMEMBERED_WAITS]; // samples between gains, oldest first
} Mark;

struct GrowthDetector {
    uint64_t samples;
    Reading held; // at the figure's latest move, so that a stair keeps the time of its step
    Mark mark;
    Falls falls;
    Scale scales[SCALES];
};

_Static_assert(sizeof(GrowthDetector) <= 2048, "there are two for each of up to 10,000 processes");

static const GrowthRate NOT_GROWING = {NAN, NAN};

static uint64_t part_samples(const Scale *scale)
{
    return (uint64_t)PART_BLOCKS * scale->block_samples;
}

static double latest_change(const Scale *scale)
{
    return scale->window[WINDOW_BLOCKS - 1].bytes;
}

static bool has_just_risen(const Scale *scale)
{
    return latest_change(scale) > 0 ||
           (latest_change(scale) == 0 && scale->window[WINDOW_BLOCKS - 2].bytes > 0);
}

static void add_floor(Scale *scale, Reading lowest)
{
    memmove(scale->window, scale->window + 1, sizeof scale->window - sizeof scale->window[0]);
    scale->window[WINDOW_BLOCKS - 1] =
        (Change){(float)(lowest.seconds - scale->floor.seconds), (float)(lowest.bytes - scale->floor.bytes)};
    scale->floor = lowest;
}

static double part_rise(const Scale *scale, int part)
{
    double rise = 0;
    for (int block = part * PART_BLOCKS; block < (part + 1) * PART_BLOCKS; block++) {
        rise += scale->window[block].bytes;
        // A climb may begin inside the first part, right after a fall.
        if (part == 0 && rise < 0)
            rise = 0;
    }
    return rise;
}

static void learn_fall(Habit *habit, double depth, uint64_t sample)
{
    bool is_among_deepest = depth >= habit->deepest / 2;
    if (depth >= habit->depth / 2) {
        uint64_t period = sample - (is_among_deepest ? habit->deepest_sample : habit->depth_sample);
        bool has_precedent = depth <= 4 * habit->deepest;
        if (has_precedent && period > habit->period)
            habit->period = period;
        habit->depth = fmax(habit->depth, fmin(depth, habit->deepest));
        habit->depth_sample = sample;
    }
    if (is_among_deepest) {
        habit->deepest = fmax(habit->deepest, depth);
        habit->deepest_sample = sample;
    }
}

static void forget_if_broken(Habit *habit, uint64_t sample)
{
    uint64_t age = sample - habit->depth_sample;
    if (age > SHORTEST_MEMORY && age > 4 * habit->period) {
        habit->depth = 0;
        habit->period = 0;
    }
}

// A spike undoes a jump; a tooth undoes a steady rise of about its own size.
static void finish_fall(GrowthDetector *detector)
{
    Falls *falls = &detector->falls;
    bool is_tooth = false;
    for (int index = 0; index < SCALES; index++) {
        Scale *scale = &detector->scales[index];
        if (falls->depth >= scale->steady_rise && falls->depth <= 16 * scale->steady_rise) {
            is_tooth = true;
            scale->steady_rise = 0;
        }
    }
    if (is_tooth)
        learn_fall(&falls->teeth, falls->depth, detector->samples);
    learn_fall(&falls->noise, falls->depth, detector->samples);
    falls->depth = 0;
    falls->rebound = 0;
}

// A fall is over once a quarter of it is regained, or when it goes no lower.
static void track_falls(GrowthDetector *detector, double change)
{
    Falls *falls = &detector->falls;
    uint64_t sample = detector->samples;
    forget_if_broken(&falls->noise, sample);
    forget_if_broken(&falls->teeth, sample);
    if (falls->depth == 0 && change >= 0)
        return;
    falls->rebound += change;
    if (falls->rebound < 0) {
        falls->depth -= falls->rebound;
        falls->rebound = 0;
        falls->low_sample = sample;
    } else if (falls->rebound > falls->depth / 4 || sample - falls->low_sample >= LONGEST_PAUSE_IN_FALL) {
        finish_fall(detector);
    }
}

static double steady_rise(const Scale *scale)
{
    return fmin(part_rise(scale, PARTS - 1), fmin(part_rise(scale, PARTS - 2), part_rise(scale, PARTS - 3)));
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static Climb measure_climb(const Scale *scale)
{
    double rises[PARTS];
    for (int part = 0; part < PARTS; part++)
        rises[part] = part_rise(scale, part);
    qsort(rises, PARTS, sizeof rises[0], compare_doubles);
    Climb climb = {.least = rises[0], .typical = rises[PARTS / 2], .second_largest = rises[PARTS - 2]};
    for (int part = 0; part < PARTS; part++)
        climb.total += fmin(rises[part], climb.second_largest);
    return climb;
}

// As a warm-up does.
static bool is_easing_off(const Scale *scale)
{
    return part_rise(scale, 3) + part_rise(scale, 4) < 0.75 * (part_rise(scale, 1) + part_rise(scale, 2));
}

static bool is_fading_throughout(const Scale *scale)
{
    for (int part = 1; part < PARTS; part++) {
        if (part_rise(scale, part) >= part_rise(scale, part - 1))
            return false;
    }
    return is_easing_off(scale) && part_rise(scale, PARTS - 1) > 0;
}

static double least_block_rise(const Scale *scale)
{
    double least = INFINITY;
    for (int block = PART_BLOCKS; block < WINDOW_BLOCKS; block++)
        least = fmin(least, scale->window[block].bytes);
    return least;
}

static bool is_growth(const GrowthDetector *detector, const Scale *scale, const Climb *climb)
{
    if (climb->typical < SLOWEST_RISE_PER_SAMPLE * (double)part_samples(scale))
        return false;
    if (climb->least < climb->second_largest / 4 || is_easing_off(scale))
        return false;

    // Floors that climb while teeth keep falling are those of a sawtooth that is itself rising.
    const Habit *teeth = &detector->falls.teeth;
    bool teeth_keep_falling = detector->samples - teeth->depth_sample < part_samples(scale);
    if (!teeth_keep_falling && climb->total <= TEETH_TO_OUTGROW * teeth->depth)
        return false;

    // Chance seldom draws a straight line.
    double least_block = least_block_rise(scale);
    if (least_block >= climb->typical / PART_BLOCKS / 2)
        return true;
    // Anything else is a staircase, if it is neither the last steps of a warm-up nor a wandering figure.
    if (scale < &detector->scales[SCALES - 1] && is_fading_throughout(scale + 1))
        return false;
    return climb->total > NOISE_TO_OUTGROW * fmax(detector->falls.noise.depth, -4 * least_block);
}

// A least-squares line through the floors. It leaves out the first part, which may hold whatever came before
// the climb, and the largest change if that is a jump.
static GrowthRate measure_rate(const Scale *scale, const Climb *climb)
{
    int largest = PART_BLOCKS;
    for (int block = PART_BLOCKS; block < WINDOW_BLOCKS; block++) {
        if (scale->window[block].bytes > scale->window[largest].bytes)
            largest = block;
    }
    double window_seconds = 0;
    double points = 1;
    Reading point = {0, 0};
    Reading sum = {0, 0};
    double sum_of_squares = 0;
    double sum_of_products = 0;
    for (int block = PART_BLOCKS; block < WINDOW_BLOCKS; block++) {
        Change change = scale->window[block];
        window_seconds += change.seconds;
        if (block == largest && change.bytes > 1.5 * climb->typical)
            continue;
        points++;
        point.seconds += change.seconds;
        point.bytes += change.bytes;
        sum.seconds += point.seconds;
        sum.bytes += point.bytes;
        sum_of_squares += point.seconds * point.seconds;
        sum_of_products += point.seconds * point.bytes;
    }
    double covariance = (points * sum_of_products) - (sum.seconds * sum.bytes);
    double variance = (points * sum_of_squares) - (sum.seconds * sum.seconds);
    // A clock that stands still or runs back gives no rate.
    if (variance > 0 && covariance > 0)
        return (GrowthRate){covariance / variance, window_seconds};
    return NOT_GROWING;
}

static void record_gain(Mark *mark, uint64_t wait, uint64_t sample)
{
    memmove(mark->waits, mark->waits + 1, sizeof mark->waits - sizeof mark->waits[0]);
    mark->waits[REMEMBERED_WAITS - 1] = wait;
    mark->gain_level = mark->watched->floor.bytes;
    mark->gain_sample = sample;
}

static void set_mark(GrowthDetector *detector, const Scale *scale, const Climb *climb)
{
    Mark *mark = &detector->mark;
    // The finest scale has the freshest rate, for as long as it keeps finding the climb.
    if (!mark->finest || scale <= mark->rate_scale ||
        detector->samples - mark->rate_sample > 2 * part_samples(mark->rate_scale)) {
        mark->rate = measure_rate(scale, climb);
        mark->rate_scale = scale;
        mark->rate_sample = detector->samples;
        mark->undone_below = scale->floor.bytes - (climb->total / 2);
    }
    if (mark->finest && scale > mark->finest)
        return;
    mark->finest = scale;
    mark->part_rise = climb->typical;
    // The shortest blocks show the end soonest, unless noise hides the gains there.
    const Scale *watched = detector->falls.noise.depth > climb->typical / 4 ? scale : &detector->scales[0];
    if (watched != mark->watched) {
        mark->watched = watched;
        record_gain(mark, part_samples(scale), detector->samples);
    }
}

static uint64_t patience(const Mark *mark)
{
    uint64_t samples = SHORTEST_PATIENCE;
    for (int i = 0; i < REMEMBERED_WAITS; i++) {
        if (2 * mark->waits[i] > samples)
            samples = 2 * mark->waits[i];
    }
    return samples;
}

// Growth that is over must not set the mark again from the long windows that still hold it.
static void clear_mark(GrowthDetector *detector)
{
    detector->mark = (Mark){.rate = NOT_GROWING};
    for (int index = 1; index < SCALES; index++)
        memset(detector->scales[index].window, 0, sizeof detector->scales[index].window);
}

static void review_mark(GrowthDetector *detector)
{
    Mark *mark = &detector->mark;
    double bytes = mark->watched->floor.bytes;
    uint64_t waited = detector->samples - mark->gain_sample;
    // Where there is noise, a small gain may be chance.
    uint64_t latest_fall = detector->falls.low_sample;
    bool fell_lately = latest_fall > 0 && latest_fall + SHORTEST_MEMORY > mark->gain_sample;
    double least_gain = mark->part_rise / (fell_lately ? 2 : 8);
    bool gained = bytes >= mark->gain_level + least_gain;
    bool overdue = !gained && waited > patience(mark);
    // Spikes pass for gains, but no scale takes them for a climb.
    bool unconfirmed = detector->samples - mark->rate_sample > 6 * patience(mark);
    if (overdue || unconfirmed)
        clear_mark(detector);
    else if (gained)
        record_gain(mark, waited, detector->samples);
    else if (bytes < mark->gain_level - (2 * mark->part_rise))
        mark->gain_level = bytes; // that gain was a spike
}

static void judge_block(GrowthDetector *detector, Scale *scale)
{
    if (scale == &detector->scales[0])
        track_falls(detector, latest_change(scale));
    if (scale == detector->mark.watched)
        review_mark(detector);
    if (!has_just_risen(scale))
        return;
    double rise = steady_rise(scale);
    if (rise <= 0)
        return;
    scale->steady_rise = (float)rise;
    Climb climb = measure_climb(scale);
    if (is_growth(detector, scale, &climb))
        set_mark(detector, scale, &climb);
}

GrowthDetector *growth_detector_new(void)
{
    GrowthDetector *detector = calloc(1, sizeof *detector);
    if (!detector)
        return NULL;
    for (int index = 0; index < SCALES; index++)
        detector->scales[index].block_samples = 2U << index;
    detector->mark.rate = NOT_GROWING;
    return detector;
}

GrowthRate growth_detector_add(GrowthDetector *detector, double seconds, uint64_t bytes)
{
    Reading reading = {seconds, (double)bytes};
    if (detector->samples == 0) {
        detector->held = reading;
        for (int index = 0; index < SCALES; index++)
            detector->scales[index].floor = reading;
    } else if (fabs(reading.bytes - detector->held.bytes) >= SMALLEST_MOVE) {
        detector->held = reading;
    }
    detector->samples++;
    if (detector->held.bytes < detector->mark.undone_below)
        clear_mark(detector);

    // A whole block of one scale is half a block of the next.
    Reading lowest = detector->held;
    for (int index = 0; index < SCALES; index++) {
        Scale *scale = &detector->scales[index];
        if ((detector->samples & (scale->block_samples - 1)) != 0) {
            scale->half_floor = lowest;
            break;
        }
        if (scale->half_floor.bytes <= lowest.bytes)
            lowest = scale->half_floor;
        add_floor(scale, lowest);
        judge_block(detector, scale);
    }
    return detector->mark.rate;
}
