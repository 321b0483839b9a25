// Passes the fake machine's samples to a summary.
#include "summed_machine.h"

Summed summed;
static int64_t start_ms;

int summed_set_up(void **state)
{
    machine_set_up(state);
    start_ms = machine.now_ms - machine.now_ms % 1000;
    summed = (Summed){.summary.usage_filter = &summed.view.filter};
    return 0;
}

int summed_tear_down(void **state)
{
    timeline_free(summed.timeline);
    summary_free(&summed.summary);
    return machine_tear_down(state);
}

void sum_samples(int count)
{
    for (int i = 0; i < count; i++) {
        take_sample();
        summary_add_snapshot(&summed.summary, machine.sample, summed.summary.sample_count);
    }
}

void skip_seconds(int seconds)
{
    machine.now_ms += INT64_C(1000) * seconds;
}

void end_gpu_job(int32_t pid)
{
    for (size_t gpu = 0; gpu < machine.gpu_count; gpu++)
        unlist_pid(gpu, pid);
    kill_process(pid);
}

const Timeline *summed_timeline(void)
{
    timeline_free(summed.timeline);
    summed.timeline = timeline_of(&summed.summary, &summed.view.filter);
    return summed.timeline;
}

int64_t second_of(int64_t time_ms)
{
    return (time_ms - start_ms) / 1000;
}
