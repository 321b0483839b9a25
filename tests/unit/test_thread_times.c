// What two readings of a process's threads say that they did in between.
#include "unit.h"

#include "gpumemtop/host/thread_times.h"

#include <math.h>

enum { PID = 100 };

#define THREAD(number, microseconds, count)                                                                  \
    {                                                                                                        \
        .id = (number), .run_nanoseconds = UINT64_C(1000) * (microseconds), .wakeups = (count)               \
    }
#define TIMES(list, time)                                                                                    \
    (&(ThreadTimes){.threads = {.items = (list), .count = COUNT_OF(list)}, .read_at = (time)})
#define assert_microseconds(seconds, expected) assert_int_equal(llround(1e6 * (seconds)), expected)

static void the_main_thread_is_kept_apart_from_the_busiest_other_one(void **state)
{
    (void)state;
    ThreadTime earlier[] = {THREAD(PID, 9000, 50), THREAD(101, 0, 1), THREAD(102, 10, 1), THREAD(103, 0, 1),
                            THREAD(104, 5000, 1)};
    ThreadTime later[] = {THREAD(PID, 9069, 51), THREAD(101, 57, 2), THREAD(102, 87, 2), THREAD(103, 159, 2),
                          THREAD(104, 5094, 2)};
    ThreadActivity activity = thread_times_compare(PID, TIMES(earlier, 20), TIMES(later, 21));
    assert_true(activity.known && activity.since == 20 && activity.until == 21);
    assert_microseconds(activity.main_seconds, 69);
    assert_int_equal(activity.main_wakeups, 1);
    assert_microseconds(activity.busiest_other_seconds, 159);
}

static void the_drivers_own_thread_is_left_out(void **state)
{
    (void)state;
    ThreadTime earlier[] = {THREAD(PID, 1, 1), THREAD(101, 0, 1)};
    ThreadTime later[] = {THREAD(PID, 1, 1), THREAD(101, 1150, 11)};
    later[1].is_drivers = true;
    ThreadActivity activity = thread_times_compare(PID, TIMES(earlier, 20), TIMES(later, 21));
    assert_true(activity.known);
    assert_microseconds(activity.busiest_other_seconds, 0);
}

static void a_new_thread_counts_in_full_even_if_its_id_has_wrapped_around(void **state)
{
    (void)state;
    ThreadTime earlier[] = {THREAD(PID, 10, 1), THREAD(101, 7000, 1)};
    ThreadTime later[] = {THREAD(7, 845, 2), THREAD(PID, 30, 2)};
    ThreadActivity activity = thread_times_compare(PID, TIMES(earlier, 20), TIMES(later, 21));
    assert_microseconds(activity.main_seconds, 20);
    assert_microseconds(activity.busiest_other_seconds, 845);
}

static void a_count_that_goes_backwards_gives_no_huge_figure(void **state)
{
    (void)state;
    ThreadTime earlier[] = {THREAD(PID, 500, 9), THREAD(101, 500, 9)};
    ThreadTime later[] = {THREAD(PID, 5, 1), THREAD(101, 5, 1)};
    ThreadActivity activity = thread_times_compare(PID, TIMES(earlier, 20), TIMES(later, 21));
    assert_int_equal(activity.main_wakeups, 0);
    assert_microseconds(activity.main_seconds + activity.busiest_other_seconds, 0);
}

static void nothing_is_known_without_two_readings(void **state)
{
    (void)state;
    ThreadTime threads[] = {THREAD(PID, 500, 9)};
    assert_false(thread_times_compare(PID, &(ThreadTimes){0}, TIMES(threads, 21)).known);
    assert_false(thread_times_compare(PID, TIMES(threads, 20), &(ThreadTimes){0}).known);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_main_thread_is_kept_apart_from_the_busiest_other_one),
        cmocka_unit_test(the_drivers_own_thread_is_left_out),
        cmocka_unit_test(a_new_thread_counts_in_full_even_if_its_id_has_wrapped_around),
        cmocka_unit_test(a_count_that_goes_backwards_gives_no_huge_figure),
        cmocka_unit_test(nothing_is_known_without_two_readings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
