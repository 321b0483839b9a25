// Seeded families of memory series. Each generator also labels its series: where the mark must be set, where
// it must not be, and the true rate. The labels come from the generator's own parameters (model-labelled).
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define KIB 1024.0
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

enum { LONGEST_SERIES = 12000, RAMP_DEADLINE = 30, CLEAR_DEADLINE = 30, SLOW_DEADLINE = 900 };

typedef enum { EITHER, GROWING, NOT_GROWING } Label;

typedef struct {
    uint64_t random_state;
    double level;  // without noise
    double grain;  // readings are multiples of this
    double jitter; // the standard deviation of the noise
    int length;
    uint64_t bytes[LONGEST_SERIES];
    Label labels[LONGEST_SERIES];
    double bytes_per_sample[LONGEST_SERIES]; // 0 where the rate is not checked
} Series;

// A 64-bit linear congruential generator, whose high bits are folded once.
static double uniform(Series *series, double low, double high)
{
    series->random_state = series->random_state * 6364136223846793005U + 1442695040888963407U;
    uint64_t bits = (series->random_state ^ (series->random_state >> 32)) * 0xd6e8feb86659fd93U;
    return low + (high - low) * ldexp((double)(bits >> 11), -53);
}

static int between(Series *series, int low, int high)
{
    return (int)uniform(series, low, high + 1);
}

static double any_scale(Series *series, double low, double high)
{
    return exp(uniform(series, log(low), log(high)));
}

static double gaussian(Series *series)
{
    double radius = sqrt(-2 * log(1 - uniform(series, 0, 1)));
    return radius * cos(uniform(series, 0, 2 * M_PI));
}

// Half of the series are like GPU memory, half like RSS with a few pages of jitter.
static void begin_series(Series *series, uint64_t seed)
{
    series->random_state = seed;
    series->length = 0;
    bool gpu = between(series, 0, 1);
    series->grain = gpu ? 2 * MIB : 4 * KIB;
    series->jitter = gpu ? 0 : uniform(series, 0, 16 * KIB);
    series->level = 2 * MIB * round(any_scale(series, 250, 70 * 512));
}

static void make_noisy(Series *series, double jitter)
{
    series->grain = 4 * KIB;
    series->jitter = jitter;
    series->level += 100 * jitter;
}

static void emit(Series *series, Label label, double bytes_per_sample)
{
    if (series->length == LONGEST_SERIES)
        return;
    double bytes = fmax(0, series->level + series->jitter * gaussian(series));
    series->bytes[series->length] = (uint64_t)(floor(bytes / series->grain) * series->grain);
    series->labels[series->length] = label;
    series->bytes_per_sample[series->length++] = label == GROWING ? bytes_per_sample : 0;
}

static void stay(Series *series, int samples, int not_growing_from)
{
    for (int i = 1; i <= samples; i++)
        emit(series, i >= not_growing_from ? NOT_GROWING : EITHER, 0);
}

static void lead_in(Series *series)
{
    stay(series, between(series, 0, 1) ? between(series, 1, 1200) : 1, 0);
}

static void climb(Series *series, int samples, double step, int period, int deadline)
{
    for (int i = 0; i < samples; i++) {
        if (i % period == 0)
            series->level += step;
        emit(series, i + 1 >= deadline ? GROWING : EITHER, step / period);
    }
}

static double any_slope(Series *series)
{
    return any_scale(series, fmax(series->grain, 128 * KIB), 256 * MIB);
}

static double any_step(Series *series)
{
    return 2 * MIB * round(any_scale(series, 1, 256));
}

static void ramp_and_level_off(Series *series, double slope)
{
    climb(series, between(series, 40, 600), slope, 1, RAMP_DEADLINE);
    stay(series, 600, CLEAR_DEADLINE);
}

static void ramp(Series *series)
{
    lead_in(series);
    ramp_and_level_off(series, any_slope(series));
}

static void noisy_ramp(Series *series)
{
    double slope = any_slope(series);
    make_noisy(series, slope * uniform(series, 0.1, 0.5));
    lead_in(series);
    ramp_and_level_off(series, slope);
}

// A context, weights and workspaces, some of which are freed again.
static void start_up(Series *series)
{
    for (int stage = between(series, 1, 4); stage > 0; stage--) {
        double size = any_scale(series, 100 * MIB, 20 * GIB);
        series->level += size;
        stay(series, between(series, 1, 5), 0);
        if (between(series, 0, 1)) {
            series->level -= size * uniform(series, 0.3, 1);
            stay(series, 1, 0);
        }
    }
}

static void ramp_after_start_up(Series *series)
{
    lead_in(series);
    start_up(series);
    ramp_and_level_off(series, any_slope(series));
}

static void ramp_after_ramp(Series *series)
{
    lead_in(series);
    double start = series->level;
    double first_slope = any_slope(series);
    climb(series, between(series, 40, 400), first_slope, 1, RAMP_DEADLINE);
    if (between(series, 0, 1))
        series->level = start;
    stay(series, between(series, 0, 1) ? between(series, 1, 200) : 1, CLEAR_DEADLINE);
    ramp_and_level_off(series, any_slope(series));
}

static void ramp_with_jump(Series *series)
{
    lead_in(series);
    double slope = any_slope(series);
    climb(series, between(series, 1, 200), slope, 1, RAMP_DEADLINE);
    int deadline = series->labels[series->length - 1] == GROWING ? 0 : RAMP_DEADLINE;
    series->level += slope * any_scale(series, 10, 1000);
    climb(series, 200, slope, 1, deadline);
    stay(series, 600, CLEAR_DEADLINE);
}

// So gentle that the figure does not move at every sample.
static void gentle_ramp(Series *series)
{
    lead_in(series);
    ramp_and_level_off(series, series->grain == 2 * MIB ? uniform(series, 0.5, 2) * MIB
                                                        : any_scale(series, 48, 128) * KIB);
}

static void regular_staircase(Series *series, int period, int mark_deadline, int clear_deadline)
{
    lead_in(series);
    if (between(series, 0, 1)) {
        series->level += any_scale(series, 300 * MIB, 20 * GIB);
        stay(series, 1, 0);
    }
    double step = any_step(series);
    climb(series, period * between(series, 20, 50) + 1, step, period, mark_deadline);
    stay(series, 1000, clear_deadline);
}

static void quick_staircase(Series *series)
{
    int period = between(series, 2, 12);
    regular_staircase(series, period, period <= 6 ? RAMP_DEADLINE : 10 * period, CLEAR_DEADLINE);
}

static void slow_staircase(Series *series)
{
    int period = between(series, 13, 60);
    regular_staircase(series, period, 10 * period, 4 * period);
}

// Both the gaps and the steps vary.
static void irregular_staircase(Series *series)
{
    int longest_gap = between(series, 4, 60);
    double step = any_step(series);
    lead_in(series);
    int deadline = series->length + 15 * longest_gap;
    for (int stair = 0; stair < 60; stair++) {
        series->level += step * between(series, 1, 4);
        for (int gap = between(series, 2, longest_gap); gap > 0; gap--)
            emit(series, series->length >= deadline ? GROWING : EITHER, 0);
    }
    stay(series, 1000, CLEAR_DEADLINE + 4 * longest_gap);
}

static void slow_growth(Series *series)
{
    if (between(series, 0, 1))
        series->level = 70 * GIB;
    lead_in(series);
    start_up(series);
    int period = between(series, 0, 1) ? 60 : 1;
    climb(series, 4000, 2 * MIB * period / 60, period, SLOW_DEADLINE);
}

static void noisy_slow_growth(Series *series)
{
    make_noisy(series, any_scale(series, 32 * KIB, 1 * MIB));
    slow_growth(series);
    memset(series->bytes_per_sample, 0, sizeof series->bytes_per_sample);
}

static void rising_sawtooth(Series *series)
{
    int period = (int)any_scale(series, 3, 200);
    double slope = any_slope(series);
    double kept = fmax(2 * MIB, slope * period * any_scale(series, 0.02, 0.3)) + period * 32 * KIB;
    for (int i = 0; i < 50 * period; i++) {
        series->level += i % period == 0 ? kept - slope * (period - 1) * (i > 0) : slope;
        emit(series, i >= 32 * period ? GROWING : EITHER, 0);
    }
}

static void jumps(Series *series)
{
    lead_in(series);
    for (int jump = between(series, 1, 3); jump > 0; jump--) {
        series->level += any_scale(series, 2 * MIB, 40 * GIB);
        stay(series, (int)any_scale(series, 1, 500), 0);
    }
    stay(series, 1000, 0);
}

static void short_warm_up(Series *series)
{
    lead_in(series);
    double slope = any_slope(series);
    for (int i = between(series, 2, 20); i > 0; i--) {
        series->level += slope;
        emit(series, NOT_GROWING, 0);
    }
    stay(series, 1000, 0);
}

static void fading_warm_up(Series *series)
{
    lead_in(series);
    double target = series->level + any_scale(series, 50 * MIB, 40 * GIB);
    double time_constant = any_scale(series, 2, 30);
    for (int i = 0; i < 1500; i++) {
        series->level += (target - series->level) / time_constant;
        emit(series, NOT_GROWING, 0);
    }
}

// The teeth are ramps or staircases, and in half of the series their lengths vary.
static void sawtooth(Series *series)
{
    lead_in(series);
    if (between(series, 0, 1)) {
        start_up(series);
        double warm_up_slope = any_slope(series);
        climb(series, between(series, 1, 100), warm_up_slope, 1, LONGEST_SERIES);
        stay(series, between(series, 1, 100), CLEAR_DEADLINE);
    }
    double bottom = series->level;
    double period = any_scale(series, 3, 2000);
    double spread = between(series, 0, 1) ? 0.25 : 0;
    int stair = between(series, 0, 1) ? 1 : between(series, 1, 1 + (int)(period / 20));
    double step = any_slope(series);
    if (between(series, 0, 2) == 0)
        series->jitter = step * uniform(series, 0, 0.5);
    for (int tooth = 0; tooth < 100; tooth++) {
        int samples = (int)(period * uniform(series, 1 - spread, 1 + spread));
        for (int i = 0; i < samples; i++) {
            if (i % stair == 0)
                series->level = i == 0 ? bottom : series->level + step;
            emit(series, tooth > 2 || (tooth == 2 && i >= 1) ? NOT_GROWING : EITHER, 0);
        }
    }
}

static void noise(Series *series)
{
    make_noisy(series, any_scale(series, 4 * KIB, 200 * MIB));
    start_up(series);
    stay(series, 3000, 0);
}

static void wander(Series *series, double pull)
{
    double stride = any_scale(series, 64 * KIB, 20 * MIB);
    make_noisy(series, stride * uniform(series, 0, 1));
    series->level += 300 * stride;
    double centre = series->level;
    for (int i = 0; i < 3000; i++) {
        series->level += stride * gaussian(series) + pull * (centre - series->level);
        emit(series, NOT_GROWING, 0);
    }
}

static void wandering_rss(Series *series)
{
    wander(series, any_scale(series, 0.01, 0.3));
}

static void random_walk(Series *series)
{
    wander(series, 0);
}

// The allocator of a healthy loop takes and returns a few MiB now and then.
static void restless_rss(Series *series)
{
    double stride = any_scale(series, 1 * MIB, 50 * MIB);
    double chance = any_scale(series, 0.02, 0.5);
    series->level += 100 * stride;
    double centre = series->level;
    for (int i = 0; i < 3000; i++) {
        if (uniform(series, 0, 1) < chance)
            series->level += (stride * gaussian(series)) + (0.2 * (centre - series->level));
        emit(series, NOT_GROWING, 0);
    }
}

static void drift(Series *series)
{
    make_noisy(series, uniform(series, 0, 16 * KIB));
    double slope = any_scale(series, 16, 8 * KIB);
    for (int i = 0; i < 3000; i++) {
        series->level += slope;
        emit(series, NOT_GROWING, 0);
    }
}
