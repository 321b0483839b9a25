#include "gpumemtop/model/growth.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "growth_series.h"

// The rule was tuned on seeds 1 to 500. To keep the printed rates honest, never tune it on these.
enum { FIRST_UNSEEN_SEED = 1000001, UNSEEN_SEEDS = 500 };

typedef struct {
    const char *name;
    void (*generate)(Series *series);
    int tolerated_percent; // of series with any fault; above 0 only where chance can mimic growth or its end
} Family;

static const Family FAMILIES[] = {
    {"ramp", ramp, 0},
    {"ramp after start-up", ramp_after_start_up, 0},
    {"ramp after another ramp", ramp_after_ramp, 0},
    {"ramp with a jump in it", ramp_with_jump, 0},
    {"gentle ramp", gentle_ramp, 4},
    {"noisy ramp", noisy_ramp, 3},
    {"quick staircase", quick_staircase, 0},
    {"slow staircase", slow_staircase, 0},
    {"irregular staircase", irregular_staircase, 2},
    {"slow growth", slow_growth, 0},
    {"noisy slow growth", noisy_slow_growth, 6},
    {"rising sawtooth", rising_sawtooth, 3},
    {"one to three jumps", jumps, 0},
    {"short warm-up", short_warm_up, 0},
    {"fading warm-up", fading_warm_up, 6},
    {"sawtooth", sawtooth, 3},
    {"noisy plateau", noise, 0},
    {"wandering RSS", wandering_rss, 2},
    {"restless RSS", restless_rss, 2},
    {"random walk", random_walk, 2},
    {"drift", drift, 0},
};

// What a detector made of one series; in a sum, counts of series.
typedef struct {
    int growing;     // some sample is labelled as growing
    int missed;      // such a sample had no mark
    int not_growing; // some sample is labelled as not growing
    int false_alarm; // such a sample had the mark
    int rated;       // some sample has a true rate
    int wrong_rate;  // such a sample's rate was more than 10% off
    int faulty;      // any of the three
} Score;

static GrowthDetector *new_detector(void)
{
    GrowthDetector *detector = growth_detector_new();
    assert_non_null(detector);
    return detector;
}

static bool is_marked(GrowthRate rate)
{
    assert_int_equal(isnan(rate.bytes_per_second) != 0, isnan(rate.window_seconds) != 0);
    return !isnan(rate.bytes_per_second);
}

static void add_score(Score *sum, const Series *series, double delay)
{
    Score score = {0};
    GrowthDetector *detector = new_detector();
    for (int i = 0; i < series->length; i++) {
        GrowthRate rate = growth_detector_add(detector, 1e6 + (i * delay), series->bytes[i]);
        bool marked = is_marked(rate);
        double true_rate = series->bytes_per_sample[i] / delay;
        score.growing |= series->labels[i] == GROWING;
        score.missed |= series->labels[i] == GROWING && !marked;
        score.not_growing |= series->labels[i] == NOT_GROWING;
        score.false_alarm |= series->labels[i] == NOT_GROWING && marked;
        score.rated |= true_rate > 0;
        score.wrong_rate |=
            true_rate > 0 && marked && fabs(rate.bytes_per_second - true_rate) > true_rate / 10;
    }
    free(detector);
    sum->growing += score.growing;
    sum->missed += score.missed;
    sum->not_growing += score.not_growing;
    sum->false_alarm += score.false_alarm;
    sum->rated += score.rated;
    sum->wrong_rate += score.wrong_rate;
    sum->faulty += score.missed | score.false_alarm | score.wrong_rate;
}

static void print_share(int count, int total)
{
    if (total > 0)
        printf(" %5.1f%% |", 100.0 * count / total);
    else
        printf("        |");
}

static void families_meet_their_deadlines_on_unseen_seeds(void **state)
{
    (void)state;
    static Series series;
    int failed_families = 0;
    printf("| family | hits | false alarms | rate within 10%% |\n");
    for (size_t index = 0; index < sizeof FAMILIES / sizeof FAMILIES[0]; index++) {
        const Family *family = &FAMILIES[index];
        Score sum = {0};
        for (uint64_t seed = FIRST_UNSEEN_SEED; seed < FIRST_UNSEEN_SEED + UNSEEN_SEEDS; seed++) {
            begin_series(&series, seed);
            family->generate(&series);
            add_score(&sum, &series, any_scale(&series, 0.05, 600));
        }
        bool passed = 100 * sum.faulty <= family->tolerated_percent * UNSEEN_SEEDS;
        failed_families += !passed;
        printf("| %-23s |", family->name);
        print_share(sum.growing - sum.missed, sum.growing);
        print_share(sum.false_alarm, sum.not_growing);
        print_share(sum.rated - sum.wrong_rate, sum.rated);
        printf("%s\n", passed ? "" : " too many faults");
    }
    assert_int_equal(fflush(stdout), 0);
    assert_int_equal(failed_families, 0);
}

static uint64_t mib(int count)
{
    return (uint64_t)count << 20;
}

static void only_the_steady_rise_is_growing(void **state)
{
    (void)state;
    GrowthDetector *jump = new_detector();
    GrowthDetector *rise = new_detector();
    GrowthDetector *teeth = new_detector();
    for (int i = 0; i < 600; i++) {
        assert_false(is_marked(growth_detector_add(jump, i, mib(i < 10 ? 5000 : 7400))));
        assert_false(is_marked(growth_detector_add(teeth, i, mib(5000 + (100 * (i % 20))))));
        GrowthRate rate = growth_detector_add(rise, i, mib(5000 + (8 * i)));
        if (i >= RAMP_DEADLINE) {
            assert_true(fabs(rate.bytes_per_second - (8 * MIB)) < 1);
            assert_true(rate.window_seconds == 24);
        }
    }
    free(jump);
    free(rise);
    free(teeth);
}

static void a_sawtooth_of_any_period_is_unmarked_after_two_teeth(void **state)
{
    (void)state;
    for (int period = 2; period < 20000; period += 1 + (period / 50)) {
        GrowthDetector *detector = new_detector();
        for (int i = 0; i < (6 * period) + 200; i++) {
            bool marked = is_marked(growth_detector_add(detector, i, mib(1000 + (2 * (i % period)))));
            if (marked && i >= 2 * period)
                fail_msg("period %d is marked at sample %d", period, i);
        }
        free(detector);
    }
}

static void a_sawtooth_that_stops_falling_is_growing(void **state)
{
    (void)state;
    GrowthDetector *detector = new_detector();
    for (int i = 0; i < 400; i++)
        growth_detector_add(detector, i, mib(1000 + (10 * (i % 40))));
    for (int i = 0; i < 1000; i++) {
        bool marked = is_marked(growth_detector_add(detector, 400 + i, mib(1000 + (10 * i))));
        assert_true(marked || i < 4 * 40);
    }
    free(detector);
}

static void a_spike_does_not_interrupt_slow_growth(void **state)
{
    (void)state;
    GrowthDetector *detector = new_detector();
    for (int i = 0; i < 20000; i++) {
        int spike = i % 1000 >= 990 ? 4096 : 0;
        bool marked = is_marked(growth_detector_add(detector, i, mib((70 * 1024) + (2 * (i / 60)) + spike)));
        assert_true(marked || i < SLOW_DEADLINE);
    }
    free(detector);
}

static void uneven_spacing_leaves_the_rate_true(void **state)
{
    (void)state;
    static Series chance;
    begin_series(&chance, 1);
    GrowthDetector *detector = new_detector();
    double seconds = 0;
    for (int i = 0; i < 2000; i++) {
        seconds += uniform(&chance, 0.5, 2);
        GrowthRate rate = growth_detector_add(detector, seconds, (uint64_t)(GIB + (seconds * 10 * MIB)));
        if (i >= 2 * RAMP_DEADLINE)
            assert_true(fabs(rate.bytes_per_second - (10 * MIB)) < MIB);
    }
    free(detector);
}

static void a_broken_clock_gives_no_rate(void **state)
{
    (void)state;
    GrowthDetector *stopped = new_detector();
    GrowthDetector *backwards = new_detector();
    for (int i = 0; i < 200; i++) {
        assert_false(is_marked(growth_detector_add(stopped, 5, mib(10 * i))));
        assert_false(is_marked(growth_detector_add(backwards, -i, mib(10 * i))));
    }
    free(stopped);
    free(backwards);
}

static void extreme_sizes_do_not_wrap(void **state)
{
    (void)state;
    GrowthDetector *swinging = new_detector();
    GrowthDetector *falling = new_detector();
    for (int i = 0; i < 5000; i++) {
        assert_false(is_marked(growth_detector_add(swinging, i, i % 7 < 3 ? 0 : UINT64_MAX)));
        assert_false(is_marked(growth_detector_add(falling, i, UINT64_MAX - mib(10 * i))));
    }
    free(swinging);
    free(falling);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_steady_rise_is_growing),
        cmocka_unit_test(a_sawtooth_of_any_period_is_unmarked_after_two_teeth),
        cmocka_unit_test(a_sawtooth_that_stops_falling_is_growing),
        cmocka_unit_test(a_spike_does_not_interrupt_slow_growth),
        cmocka_unit_test(uneven_spacing_leaves_the_rate_true),
        cmocka_unit_test(a_broken_clock_gives_no_rate),
        cmocka_unit_test(extreme_sizes_do_not_wrap),
        cmocka_unit_test(families_meet_their_deadlines_on_unseen_seeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
