// Which samples make an event, that one incident makes only one, and what it says.
#include "summed_machine.h"

#include "gpumemtop/present/event_text.h"

#include <inttypes.h>
#include <string.h>

enum { MINUTE = 60, NEARLY_ALL_GIB = 78, MOST_GIB = 73 };

// As in "gpu_full 2-4, gap 4-9": each kind, with the seconds of its first and its last sample.
static Description describe_events(void)
{
    Description list = {0};
    const Timeline *timeline = summed_timeline();
    FOR_EACH (event, timeline->events)
        description_add(&list, ", ", "%s %" PRId64 "-%" PRId64, EVENT_KINDS.items[event->kind],
                        second_of(event->time_ms), second_of(event->last_ms));
    return list;
}

static const Event *last_event(void)
{
    const Timeline *timeline = summed_timeline();
    assert_true(timeline->events.count > 0);
    return &timeline->events.items[timeline->events.count - 1];
}

static Description last_message(void)
{
    Buffer text = {0};
    event_text(last_event(), &summed.view, &text);
    Description message = {0};
    description_add(&message, "", "%s", buffer_text(&text));
    buffer_free(&text);
    return message;
}

#define assert_events(expected) assert_string_equal(describe_events().text, expected)
#define assert_message(expected) assert_string_equal(last_message().text, expected)

static void start_script(int32_t pid, const char *user, const char *command, size_t gpu, uint64_t gib)
{
    start_command(INIT_PID, pid, "python3", command);
    give_to_user(pid, 1000 + pid, user);
    use_gpu(pid, gpu, gib * GIB);
}

static void hold_for(int32_t pid, uint64_t gib, int samples)
{
    list_pid(0, pid, gib * GIB);
    sum_samples(samples);
}

// Takes samples, and before each one the process grows by this much.
static void grow(int32_t pid, uint64_t gpu_mib, uint64_t rss_mib, int samples)
{
    for (int i = 0; i < samples; i++) {
        fake_process(pid)->reading.rss.bytes += rss_mib * MIB;
        FOR_EACH (usage, machine.gpus[0].usages)
            if (usage->pid == pid)
                usage->bytes.bytes += gpu_mib * MIB;
        sum_samples(1);
    }
}

static void jobs_that_come_and_go_on_a_roomy_gpu_make_no_event(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, 40);
    start_script(200, "ben", "python3 serve.py", 0, 30);
    sum_samples(5);
    end_gpu_job(100);
    sum_samples(5);
    assert_events("");
}

static void a_full_gpu_is_one_event_that_names_who_filled_it(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, 10);
    start_script(200, "ben", "python3 serve.py", 0, 20);
    sum_samples(2);
    hold_for(100, 58, 4);
    hold_for(100, 10, 2);
    assert_events("gpu_full 3-6");
    assert_message(
        "GPU 0 was nearly full for 3s, down to 2.0GiB of 80.0GiB free. As it filled, ana's train.py "
        "(PID 100) held 58.0GiB, ben's serve.py (PID 200) 20.0GiB.");
    assert_int_equal(last_event()->place, 2);
}

static void a_gpu_that_fills_again_soon_is_the_same_event_and_later_a_new_one(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, NEARLY_ALL_GIB);
    sum_samples(1);
    hold_for(100, 10, 5 * MINUTE - 1);
    hold_for(100, NEARLY_ALL_GIB, 1);
    assert_events("gpu_full 1-301");
    assert_non_null(strstr(last_message().text, "nearly full 2 times in 5m00s"));
    hold_for(100, 10, 5 * MINUTE);
    hold_for(100, NEARLY_ALL_GIB, 1);
    assert_events("gpu_full 1-301, gpu_full 602-602");
}

static void a_gpu_that_another_process_fills_is_a_new_event(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, NEARLY_ALL_GIB);
    sum_samples(1);
    hold_for(100, 1, 1);
    start_script(200, "ben", "python3 serve.py", 0, NEARLY_ALL_GIB);
    sum_samples(1);
    assert_events("gpu_full 1-1, gpu_full 3-3");
}

static void a_poll_between_samples_can_show_that_a_gpu_was_full(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, 10);
    sum_samples(1);
    list_pid(0, 100, NEARLY_ALL_GIB * GIB);
    poll_driver();
    hold_for(100, 10, 2);
    assert_events("gpu_full 2-2");
    assert_size(last_event()->free, 2 * GIB);
}

static void an_end_with_a_tenth_free_says_who_held_what_and_claims_no_cause(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, 33);
    start_script(200, "ben", "python3 serve.py", 0, 40);
    sum_samples(2);
    end_gpu_job(100);
    sum_samples(2);
    assert_events("ended_under_pressure 3-3");
    assert_message("ana's train.py (PID 100) ended while GPU 0 was nearly full: 7.0GiB of 80.0GiB free. Just "
                   "before, ben's serve.py (PID 200) held 40.0GiB, ana's train.py (PID 100) 33.0GiB.");
}

static void an_end_on_another_gpu_than_the_crowded_one_is_no_event(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_script(100, "ana", "python3 train.py", 0, MOST_GIB);
    start_script(200, "ben", "python3 serve.py", 1, 40);
    sum_samples(2);
    end_gpu_job(200);
    sum_samples(2);
    assert_events("");
}

static void a_process_that_frees_its_memory_and_then_ends_counts_but_not_much_later(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, MOST_GIB);
    sum_samples(1);
    hold_for(100, 1, 3);
    end_gpu_job(100);
    start_script(200, "ben", "python3 serve.py", 0, MOST_GIB);
    sum_samples(1);
    assert_events("ended_under_pressure 5-5");
    hold_for(200, 1, MINUTE);
    end_gpu_job(200);
    sum_samples(1);
    assert_events("ended_under_pressure 5-5");
}

static void ranks_that_end_one_after_another_are_one_event(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_process(INIT_PID, 100, "torchrun");
    for (int32_t rank = 0; rank < 2; rank++) {
        start_command(100, 101 + rank, "python3", "python3 finetune.py");
        use_gpu(101 + rank, (size_t)rank, MOST_GIB * GIB);
    }
    sum_samples(2);
    end_gpu_job(101);
    sum_samples(2);
    end_gpu_job(102);
    sum_samples(1);
    assert_events("ended_under_pressure 3-5");
    assert_non_null(strstr(last_message().text, "(PID 101) and more of its job ended"));
}

static void a_leak_is_one_event_and_the_next_process_leaks_in_its_own(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 leaky.py", 0, 1);
    start_script(200, "ben", "python3 serve.py", 0, 20);
    grow(100, 64, 0, 2 * MINUTE);
    assert_int_equal(summed_timeline()->events.count, 1);
    assert_int_equal(last_event()->kind, EVENT_GROWING);
    assert_int_equal(second_of(last_event()->last_ms), 2 * MINUTE);
    assert_non_null(strstr(last_message().text, "ana's leaky.py (PID 100) grew by 64MiB/s, fast enough"));

    end_gpu_job(100);
    start_script(101, "ana", "python3 leaky.py", 0, 1);
    grow(101, 64, 0, MINUTE);
    assert_int_equal(summed_timeline()->events.count, 2);
    assert_int_equal(last_event()->subject.pid, 101);
}

static void a_leak_whose_rss_shows_a_little_earlier_and_later_is_one_event(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 leaky.py", 0, 1);
    grow(100, 0, 4, 40);
    assert_int_equal(last_event()->shortage, SHORT_OF_HOST);
    grow(100, 64, 4, 2 * MINUTE);
    grow(100, 0, 4, 20);
    sum_samples(MINUTE);
    assert_int_equal(summed_timeline()->events.count, 1);
    assert_int_equal(last_event()->shortage, SHORT_OF_GPU);
}

static void rss_that_goes_on_growing_after_a_leak_on_the_gpu_is_an_event_of_its_own(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 leaky.py", 0, 1);
    grow(100, 64, 4, 2 * MINUTE);
    grow(100, 0, 4, 2 * MINUTE);
    assert_int_equal(summed_timeline()->events.count, 2);
    assert_int_equal(last_event()->shortage, SHORT_OF_HOST);
}

static void another_jobs_leak_does_not_hide_a_short_one(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 leaky.py", 0, 1);
    start_script(200, "ben", "python3 serve.py", 0, 1);
    grow(100, 64, 0, 2 * MINUTE);
    grow(200, 0, 4, 40);
    assert_int_equal(summed_timeline()->events.count, 2);
    assert_int_equal(last_event()->subject.pid, 200);
}

static void memory_that_a_fork_keeps_for_the_dead_is_one_event_that_names_the_fork(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, 10);
    fork_process(100, 101);
    sum_samples(2);
    kill_process(100);
    sum_samples(4);
    end_gpu_job(101);
    unlist_pid(0, 100);
    sum_samples(2 * MINUTE);
    assert_events("orphaned 3-6");
    assert_message(
        "ana's train.py (PID 100) was dead, yet 10.0GiB of GPU memory stayed held for 3s, by PID 101.");
}

static void the_moment_that_the_driver_needs_to_free_memory_is_no_event(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, 10);
    sum_samples(2);
    kill_process(100);
    sum_samples(5);
    assert_events("");
    sum_samples(1);
    assert_events("orphaned 3-8");
    assert_non_null(strstr(last_message().text, "no holder was found"));
}

static void a_lost_gpu_is_one_event_that_names_who_was_on_it(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_script(100, "ana", "python3 train.py", 1, 10);
    start_script(200, "ben", "python3 serve.py", 0, 20);
    sum_samples(2);
    machine.gpus[1].lost = true;
    sum_samples(3);
    machine.gpus[1].lost = false;
    sum_samples(2);
    assert_events("gpu_down 3-5");
    assert_int_equal(last_event()->gpu, 1);
    assert_non_null(strstr(last_message().text, "Just before, ana's train.py (PID 100) held 10.0GiB."));
}

static void a_driver_that_is_down_is_one_event_for_all_gpus_and_does_not_split_others(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_script(100, "ana", "python3 train.py", 0, NEARLY_ALL_GIB);
    sum_samples(2);
    machine.driver = DRIVER_CANNOT_START;
    sum_samples(10 * MINUTE);
    machine.driver = DRIVER_WORKS;
    sum_samples(1);
    assert_events("gpu_full 1-603, driver_down 3-602");
}

static void a_missing_driver_is_an_event_only_where_there_were_gpus(void **state)
{
    (void)state;
    machine.driver = DRIVER_NOT_INSTALLED;
    sum_samples(2);
    assert_events("");
    machine.driver = DRIVER_WORKS;
    sum_samples(1);
    machine.driver = DRIVER_NOT_INSTALLED;
    sum_samples(2);
    assert_events("driver_down 4-5");
}

static void only_a_rise_in_the_kernels_count_is_an_oom_kill(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, 10);
    fake_process(100)->reading.rss = figure_of(120 * GIB);
    machine.host.memory.available = figure_of(GIB);
    sum_samples(1);
    machine.host.memory.oom_kills = figure_of(7);
    sum_samples(1);
    machine.host.memory.oom_kills = figure_of(0);
    sum_samples(1);
    assert_events("");
    machine.host.memory.oom_kills = figure_of(1);
    end_gpu_job(100);
    sum_samples(3);
    assert_events("host_oom_kill 4-4");
    assert_message("The kernel's OOM killer ended 1 process; the kernel's log says which. Of the GPU "
                   "processes, PID 100 ended then. Just before, the host had 1.0GiB available. In RAM, ana's "
                   "train.py (PID 100) held 120.0GiB.");
}

static void a_late_sample_is_no_gap_and_nothing_is_said_of_an_end_in_a_gap(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, MOST_GIB);
    sum_samples(1);
    skip_seconds(2);
    sum_samples(1);
    assert_events("");
    skip_seconds(3);
    end_gpu_job(100);
    sum_samples(1);
    assert_events("gap 4-8");
    assert_message("There is no sample for 4s.");
}

static void a_full_gpu_tells_its_least_free_memory_and_no_start_that_was_not_seen(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, NEARLY_ALL_GIB);
    sum_samples(1);
    hold_for(100, NEARLY_ALL_GIB + 1, 1);
    hold_for(100, NEARLY_ALL_GIB, 1);
    assert_message("GPU 0 was nearly full for at least 2s, down to 1.0GiB of 80.0GiB free. When first seen, "
                   "ana's train.py (PID 100) held 78.0GiB.");
}

static void a_process_that_spikes_and_ends_between_samples_is_named_with_its_peak(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 train.py", 0, 2);
    start_script(200, "ben", "python3 serve.py", 0, 20);
    sum_samples(2);
    list_pid(0, 100, 59 * GIB);
    poll_driver();
    end_gpu_job(100);
    sum_samples(1);
    assert_events("gpu_full 3-3, ended_under_pressure 3-3");
    assert_message("ana's train.py (PID 100) ended while GPU 0 was nearly full: 1.0GiB of 80.0GiB free. At "
                   "their highest between two samples, ana's train.py (PID 100) held 59.0GiB, ben's serve.py "
                   "(PID 200) 20.0GiB.");
    assert_size(summed.timeline->events.items[0].holders[0].bytes, 59 * GIB);
}

static void a_spike_of_a_process_that_no_sample_shows_is_blamed_on_nobody(void **state)
{
    (void)state;
    start_script(200, "ben", "python3 serve.py", 0, 20);
    sum_samples(2);
    start_script(100, "ana", "python3 train.py", 0, 59);
    poll_driver();
    end_gpu_job(100);
    sum_samples(1);
    assert_events("gpu_full 3-3");
    assert_non_null(strstr(last_message().text, "(PID 200) held 20.0GiB. 59.0GiB was unattributed."));
}

static void oom_kills_during_a_gap_are_an_event_of_their_own(void **state)
{
    (void)state;
    machine.host.memory.oom_kills = figure_of(0);
    sum_samples(1);
    machine.host.memory.oom_kills = figure_of(1);
    sum_samples(1);
    skip_seconds(60 * MINUTE);
    machine.host.memory.oom_kills = figure_of(3);
    sum_samples(1);
    assert_events("host_oom_kill 2-2, gap 2-3603, host_oom_kill 3603-3603");
    assert_message("During the gap, the kernel's OOM killer ended 2 processes; the kernel's log says which.");
}

static void a_gap_over_an_edge_of_the_period_counts_up_to_there(void **state)
{
    (void)state;
    skip_seconds(100);
    sum_samples(3);
    Period samples = summed.summary.period;
    summary_mark_edges(&summed.summary, (Period){samples.since_ms - 1000, samples.until_ms + 1000}, ALL_TIME);
    Period wide = {samples.since_ms - 50000, samples.until_ms + 20000};
    summary_mark_edges(&summed.summary, wide, samples);
    assert_events("");
    summary_mark_edges(&summed.summary, wide, ALL_TIME);
    assert_events("gap 51-101, gap 103-123");
    assert_message("There is no sample for at least 20s.");
    assert_int_equal(summary_gap_seconds(&summed.summary), 70);
    assert_memory_equal(&summed.timeline->period, &wide, sizeof wide);
}

static void a_filter_keeps_the_events_of_its_gpus_and_users_and_those_of_everybody(void **state)
{
    (void)state;
    set_gpu_count(2);
    start_script(100, "ana", "python3 train.py", 0, NEARLY_ALL_GIB);
    sum_samples(1);
    start_script(200, "ben", "python3 serve.py", 1, NEARLY_ALL_GIB);
    sum_samples(1);
    skip_seconds(9);
    sum_samples(1);
    summed.view.filter = (Filter){.gpus = "0"};
    assert_events("gpu_full 1-12, gap 2-12");
    summed.view.filter = (Filter){.user = "ben"};
    assert_events("gpu_full 2-12, gap 2-12");
}

static void short_commands_keep_the_script_out_of_an_event(void **state)
{
    (void)state;
    start_script(100, "ana", "python3 secret.py", 0, NEARLY_ALL_GIB);
    sum_samples(1);
    summed.view.short_command = true;
    assert_non_null(strstr(last_message().text, "ana's python3 (PID 100)"));
}

static void a_common_kind_of_event_pushes_out_only_its_own_oldest(void **state)
{
    (void)state;
    machine.gpus[0].lost = true;
    sum_samples(1);
    machine.gpus[0].lost = false;
    for (int i = 0; i < MOST_EVENTS_OF_KIND + 2; i++) {
        skip_seconds(9);
        sum_samples(1);
    }
    const Timeline *timeline = summed_timeline();
    assert_int_equal(timeline->events.count, 1 + MOST_EVENTS_OF_KIND);
    assert_int_equal(timeline->dropped_event_count, 2);
    assert_int_equal(timeline->events.items[0].kind, EVENT_GPU_DOWN);
    assert_int_equal(second_of(timeline->events.items[1].time_ms), 21);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SUMMED_TEST(jobs_that_come_and_go_on_a_roomy_gpu_make_no_event),
        SUMMED_TEST(a_full_gpu_is_one_event_that_names_who_filled_it),
        SUMMED_TEST(a_gpu_that_fills_again_soon_is_the_same_event_and_later_a_new_one),
        SUMMED_TEST(a_gpu_that_another_process_fills_is_a_new_event),
        SUMMED_TEST(a_poll_between_samples_can_show_that_a_gpu_was_full),
        SUMMED_TEST(an_end_with_a_tenth_free_says_who_held_what_and_claims_no_cause),
        SUMMED_TEST(an_end_on_another_gpu_than_the_crowded_one_is_no_event),
        SUMMED_TEST(a_process_that_frees_its_memory_and_then_ends_counts_but_not_much_later),
        SUMMED_TEST(ranks_that_end_one_after_another_are_one_event),
        SUMMED_TEST(a_leak_is_one_event_and_the_next_process_leaks_in_its_own),
        SUMMED_TEST(a_leak_whose_rss_shows_a_little_earlier_and_later_is_one_event),
        SUMMED_TEST(rss_that_goes_on_growing_after_a_leak_on_the_gpu_is_an_event_of_its_own),
        SUMMED_TEST(another_jobs_leak_does_not_hide_a_short_one),
        SUMMED_TEST(memory_that_a_fork_keeps_for_the_dead_is_one_event_that_names_the_fork),
        SUMMED_TEST(the_moment_that_the_driver_needs_to_free_memory_is_no_event),
        SUMMED_TEST(a_lost_gpu_is_one_event_that_names_who_was_on_it),
        SUMMED_TEST(a_driver_that_is_down_is_one_event_for_all_gpus_and_does_not_split_others),
        SUMMED_TEST(a_missing_driver_is_an_event_only_where_there_were_gpus),
        SUMMED_TEST(only_a_rise_in_the_kernels_count_is_an_oom_kill),
        SUMMED_TEST(a_late_sample_is_no_gap_and_nothing_is_said_of_an_end_in_a_gap),
        SUMMED_TEST(a_full_gpu_tells_its_least_free_memory_and_no_start_that_was_not_seen),
        SUMMED_TEST(a_process_that_spikes_and_ends_between_samples_is_named_with_its_peak),
        SUMMED_TEST(a_spike_of_a_process_that_no_sample_shows_is_blamed_on_nobody),
        SUMMED_TEST(oom_kills_during_a_gap_are_an_event_of_their_own),
        SUMMED_TEST(a_gap_over_an_edge_of_the_period_counts_up_to_there),
        SUMMED_TEST(a_filter_keeps_the_events_of_its_gpus_and_users_and_those_of_everybody),
        SUMMED_TEST(short_commands_keep_the_script_out_of_an_event),
        SUMMED_TEST(a_common_kind_of_event_pushes_out_only_its_own_oldest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
