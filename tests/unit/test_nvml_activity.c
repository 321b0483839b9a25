// When NVML is asked for the processes' utilization, and what is made of its answer.
#include "assertions.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/gpu/nvidia/nvml_activity.h"
#include "gpumemtop/model/ledger.h"

#include <math.h>
#include <string.h>

typedef struct {
    Nvml nvml;
    DeviceRecord device;
    ARRAY(UsageRecord) usages;
    ActivityCache cache;
    // The driver's next answer.
    NvmlResult result;
    NvmlProcessSample samples[4];
    unsigned sample_count;
    // What it has been asked.
    int calls;
    uint64_t since_microseconds;
} FakeNvml;

static FakeNvml fake;

static NvmlResult give_samples(NvmlDevice device, NvmlProcessSample *samples, unsigned *count,
                               unsigned long long since)
{
    (void)device;
    fake.calls++;
    fake.since_microseconds = since;
    assert_true(*count >= COUNT_OF(fake.samples));
    memcpy(samples, fake.samples, sizeof fake.samples);
    *count = fake.sample_count;
    return fake.result;
}

static void add_process(int32_t pid)
{
    *ARRAY_PUSH(fake.usages) =
        (UsageRecord){.pid = pid, .instance = NO_ID, .lists = LIST_COMPUTE, .bytes = figure_of(GIB)};
    fake.device.used.bytes += GIB;
}

static void add_sample(uint32_t pid, uint32_t percent)
{
    fake.samples[fake.sample_count++] = (NvmlProcessSample){.pid = pid, .sm_percent = percent};
}

// PID 100 has the GPU to itself.
static int set_up(void **state)
{
    (void)state;
    fake = (FakeNvml){.nvml.process_utilization = give_samples,
                      .device = {.processes_listed = true, .used = figure_of(0), .utilization_percent = 55}};
    add_process(100);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    ARRAY_FREE(fake.usages);
    ARRAY_FREE(fake.cache.processes);
    return 0;
}

#define NVML_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

// "40 ran, 0, ?", with an item for each process
static Description read_activity(bool may_call)
{
    nvml_read_activity(&fake.nvml, NULL, &fake.device, (Usages){fake.usages.items, fake.usages.count},
                       may_call, &fake.cache);
    Description text = {0};
    FOR_EACH (usage, fake.usages) {
        if (isnan(usage->activity.percent))
            description_add(&text, ", ", "?");
        else
            description_add(&text, ", ", "%.0f%s", usage->activity.percent,
                            usage->activity.has_run ? " ran" : "");
    }
    return text;
}

#define assert_activity(expected) assert_string_equal(read_activity(true).text, expected)

// However slowly the test runs, no call falls due.
static void stop_the_clock(void)
{
    fake.cache.asked_at += 3600;
}

static void let_pass(double seconds)
{
    fake.cache.asked_at = clock_now() - seconds;
}

static void a_lone_process_gets_its_gpus_figure_without_a_call(void **state)
{
    (void)state;
    assert_activity("55 ran");
    fake.device.utilization_percent = 0;
    assert_activity("0");
    fake.device.utilization_percent = NAN;
    assert_activity("?");
    assert_int_equal(fake.calls, 0);
}

static void a_gpu_without_processes_needs_no_call(void **state)
{
    (void)state;
    fake.usages.count = 0;
    assert_activity("");
    assert_int_equal(fake.calls, 0);
}

static void a_process_is_not_alone_if_unlisted_memory_betrays_another(void **state)
{
    (void)state;
    add_sample(100, 5);
    fake.device.used.bytes += NORMAL_UNATTRIBUTED_BYTES;
    assert_activity("55 ran");
    fake.device.used.bytes++;
    assert_activity("5 ran");
}

static void a_process_is_not_alone_if_a_list_has_failed(void **state)
{
    (void)state;
    add_sample(100, 5);
    fake.device.processes_listed = false;
    assert_activity("5 ran");
}

static void each_process_gets_its_highest_sample_and_one_without_any_has_not_run(void **state)
{
    (void)state;
    add_process(200);
    add_process(300);
    add_sample(100, 60);
    add_sample(100, 20);
    add_sample(200, 0);
    assert_activity("60 ran, 0 ran, 0");
    assert_int_equal(fake.calls, 1);
}

static void an_answer_is_kept_until_five_seconds_have_passed(void **state)
{
    (void)state;
    add_process(200);
    add_sample(100, 60);
    assert_activity("60 ran, 0");
    fake.samples[0].pid = 200;
    stop_the_clock();
    assert_activity("60 ran, 0");
    assert_int_equal(fake.calls, 1);
    let_pass(5);
    assert_activity("0, 60 ran");
    assert_int_equal(fake.calls, 2);
}

static void a_late_call_asks_about_all_the_time_since_the_last_one(void **state)
{
    (void)state;
    add_process(200);
    assert_activity("0, 0");
    let_pass(600);
    assert_activity("0, 0");
    assert_true((double)fake.since_microseconds / 1e6 < clock_seconds(CLOCK_REALTIME) - 599);
}

static void a_new_pid_brings_a_call_at_once_and_one_that_leaves_does_not(void **state)
{
    (void)state;
    add_process(200);
    assert_activity("0, 0");
    stop_the_clock();
    add_process(300);
    add_sample(300, 90);
    assert_activity("0, 0, 90 ran");
    stop_the_clock();
    fake.usages.count--;
    assert_activity("0, 0");
    assert_int_equal(fake.calls, 2);
}

static void between_samples_only_what_is_known_already_is_used(void **state)
{
    (void)state;
    add_process(200);
    add_sample(100, 60);
    assert_activity("60 ran, 0");
    add_process(300);
    let_pass(60);
    assert_string_equal(read_activity(false).text, "60 ran, 0, ?");
    assert_int_equal(fake.calls, 1);
}

static void not_found_means_that_nobody_has_run(void **state)
{
    (void)state;
    add_process(200);
    add_sample(100, 60);
    fake.result = NV_ERROR_NOT_FOUND;
    assert_activity("0, 0");
}

static void a_call_that_fails_gives_unknown_and_is_not_repeated_at_once(void **state)
{
    (void)state;
    add_process(200);
    fake.result = NV_ERROR_NOT_SUPPORTED;
    assert_activity("?, ?");
    stop_the_clock();
    assert_activity("?, ?");
    assert_int_equal(fake.calls, 1);
}

static void a_library_without_the_call_gives_unknown(void **state)
{
    (void)state;
    add_process(200);
    fake.nvml.process_utilization = NULL;
    assert_activity("?, ?");
}

static void under_mig_all_is_unknown_without_a_call(void **state)
{
    (void)state;
    fake.device.mig_enabled = true;
    assert_activity("?");
    add_process(200);
    assert_activity("?, ?");
    assert_int_equal(fake.calls, 0);
}

static void an_mps_client_is_unknown_because_its_server_gets_the_credit(void **state)
{
    (void)state;
    add_process(200);
    fake.usages.items[1].lists = LIST_MPS;
    add_sample(100, 95);
    assert_activity("95 ran, ?");
}

static void busy_pids_that_we_do_not_know_may_be_ours_in_another_namespace(void **state)
{
    (void)state;
    add_process(200);
    add_sample(70100, 95);
    assert_activity("?, ?");
    add_sample(100, 3);
    let_pass(5);
    assert_activity("3 ran, 0");
}

static void an_absurd_percentage_or_count_is_unknown(void **state)
{
    (void)state;
    add_process(200);
    add_process(300);
    add_sample(100, 100);
    add_sample(200, 101);
    add_sample(300, UINT32_MAX);
    assert_activity("100 ran, ?, ?");
    fake.sample_count = UINT32_MAX;
    let_pass(5);
    assert_activity("?, ?, ?");
}

static void a_gpu_that_has_settled_is_asked_after_ten_seconds_or_after_five_if_its_load_moves(void **state)
{
    (void)state;
    add_process(200);
    assert_activity("0, 0");
    assert_false(fake.cache.is_settled);
    fake.device.utilization_percent += 15;
    let_pass(5);
    assert_activity("0, 0");
    assert_true(fake.cache.is_settled);
    add_sample(100, 60);
    let_pass(10);
    assert_activity("60 ran, 0");
    fake.device.utilization_percent -= 16;
    fake.sample_count = 0;
    let_pass(5);
    assert_activity("0, 0");
    assert_false(fake.cache.is_settled);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        NVML_TEST(a_lone_process_gets_its_gpus_figure_without_a_call),
        NVML_TEST(a_gpu_without_processes_needs_no_call),
        NVML_TEST(a_process_is_not_alone_if_unlisted_memory_betrays_another),
        NVML_TEST(a_process_is_not_alone_if_a_list_has_failed),
        NVML_TEST(each_process_gets_its_highest_sample_and_one_without_any_has_not_run),
        NVML_TEST(an_answer_is_kept_until_five_seconds_have_passed),
        NVML_TEST(a_late_call_asks_about_all_the_time_since_the_last_one),
        NVML_TEST(a_new_pid_brings_a_call_at_once_and_one_that_leaves_does_not),
        NVML_TEST(between_samples_only_what_is_known_already_is_used),
        NVML_TEST(not_found_means_that_nobody_has_run),
        NVML_TEST(a_call_that_fails_gives_unknown_and_is_not_repeated_at_once),
        NVML_TEST(a_library_without_the_call_gives_unknown),
        NVML_TEST(under_mig_all_is_unknown_without_a_call),
        NVML_TEST(an_mps_client_is_unknown_because_its_server_gets_the_credit),
        NVML_TEST(busy_pids_that_we_do_not_know_may_be_ours_in_another_namespace),
        NVML_TEST(an_absurd_percentage_or_count_is_unknown),
        NVML_TEST(a_gpu_that_has_settled_is_asked_after_ten_seconds_or_after_five_if_its_load_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
