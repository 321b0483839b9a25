// The keys of a report's JSON.
#include "gpumemtop/format/report_format.h"

#include "gpumemtop/present/event_text.h"

#include <math.h>
#include <sys/param.h>

const char *const REPORT_TABLE_NAMES[REPORT_TABLE_COUNT] = {"users", "gpus", "jobs", "events"};

static json_t *json_unless_empty(const char *text)
{
    return json_of_text(*text ? text : NULL);
}

// A year of eight GPUs is more than a 64-bit integer holds.
static json_t *json_of_byte_seconds(double byte_seconds)
{
    return byte_seconds >= 0x1p62 ? json_real(byte_seconds) : json_of_real(round(byte_seconds));
}

static json_t *json_of_gpu_set(uint64_t gpus)
{
    json_t *list = json_array();
    for (int32_t index = 0; index < MAX_GPUS; index++)
        if (gpus & gpu_bit(index))
            json_array_append_new(list, json_integer(index));
    return list;
}

static json_t *json_of_gpu(const GpuPast *gpu)
{
    const JsonMember members[] = {
        {"hostname", json_unless_empty(gpu->hostname)},
        {"index", json_of_id(gpu->index)},
        {"uuid", json_unless_empty(gpu->uuid)},
        {"name", json_unless_empty(gpu->name)},
        {"total_bytes", json_of_figure(gpu->total)},
        {"peak_used_bytes", json_of_figure(gpu->peak)},
        {"peak_time", json_of_time(gpu->peak_ms)},
        {"mean_used_bytes", json_of_figure(gpu_past_mean(gpu))},
        {"covered_seconds", json_of_real(gpu->seconds)},
        {"unattributed_byte_seconds", json_of_byte_seconds(gpu->unattributed_byte_seconds)},
    };
    return json_of_members(members, COUNT_OF(members));
}

static json_t *with_use(json_t *object, const Use *use)
{
    const JsonMember members[] = {
        {"gpu_byte_seconds", json_of_byte_seconds(use_byte_seconds(use))},
        {"idle_gpu_byte_seconds", json_of_byte_seconds(use_idle_byte_seconds(use))},
        {"peak_bytes", json_of_figure(use->peak)},
        {"gpu_gib_hours", json_of_real(gib_hours_of(use_byte_seconds(use)))},
        {"idle_gpu_gib_hours", json_of_real(gib_hours_of(use_idle_byte_seconds(use)))},
        {"undecided_gpu_byte_seconds", json_of_byte_seconds(use->undecided_byte_seconds)},
        {"unsized_seconds", json_of_real(use->unsized_seconds)},
    };
    json_add_members(object, members, COUNT_OF(members));
    return object;
}

static json_t *json_of_user(const UserUse *user)
{
    return with_use(json_of_members(&(JsonMember){"user", json_of_text(user->user)}, 1), &user->use);
}

static json_t *json_of_job(const JobUse *job, const View *view)
{
    const JsonMember members[] = {
        {"hostname", json_of_text(job->hostname)},   {"job", json_of_text(job->job)},
        {"user", json_of_text(job->user)},           {"command", json_of_text(job_use_command(job, view))},
        {"first_time", json_of_time(job->first_ms)}, {"last_time", json_of_time(job->last_ms)},
        {"gpus", json_of_gpu_set(job->gpus)},
    };
    return with_use(json_of_members(members, COUNT_OF(members)), &job->use);
}

static json_t *json_of_holders(const Event *event)
{
    json_t *list = json_array();
    for (size_t i = 0; i < event->holder_count; i++) {
        const Party *holder = &event->holders[i];
        const JsonMember members[] = {{"pid", json_of_id(holder->pid)},
                                      {"user", json_unless_empty(holder->user)},
                                      {"name", json_unless_empty(holder->name)},
                                      {"bytes", json_of_figure(holder->bytes)}};
        json_array_append_new(list, json_of_members(members, COUNT_OF(members)));
    }
    return list;
}

static json_t *json_of_event(const Event *event, const View *view)
{
    Buffer message = {0};
    event_text(event, view, &message);
    const JsonMember members[] = {
        {"time", json_of_time(event->time_ms)},
        {"hostname", json_unless_empty(event->hostname)},
        {"kind", json_of_text(EVENT_KINDS.items[event->kind])},
        {"gpu", json_of_id(event->gpu)},
        {"pid", json_of_id(event->subject.pid)},
        {"message", json_of_text(message.bytes)},
        {"last_time", json_of_time(event->last_ms)},
        {"user", json_unless_empty(event->subject.user)},
        {"holders", json_of_holders(event)},
    };
    buffer_free(&message);
    return json_of_members(members, COUNT_OF(members));
}

json_t *report_json_list(const LogReport *report, ReportTable table)
{
    const Usage *usage = &report->summary->usage;
    json_t *list = json_array();
    if (table == REPORT_USERS)
        FOR_EACH (user, usage->users)
            json_array_append_new(list, json_of_user(user));
    else if (table == REPORT_GPUS)
        FOR_EACH (gpu, report->timeline->gpus)
            json_array_append_new(list, json_of_gpu(gpu));
    else if (table == REPORT_JOBS)
        FOR_EACH (job, usage->jobs)
            json_array_append_new(list, json_of_job(job, report->view));
    else
        FOR_EACH (event, report->timeline->events)
            json_array_append_new(list, json_of_event(event, report->view));
    return list;
}

json_t *report_json_blank_item(ReportTable table)
{
    if (table == REPORT_USERS)
        return json_of_user(&(UserUse){0});
    if (table == REPORT_GPUS)
        return json_of_gpu(&(GpuPast){0});
    if (table == REPORT_JOBS)
        return json_of_job(&(JobUse){0}, &(View){0});
    return json_of_event(&(Event){0}, &(View){0});
}

void format_report_json(const LogReport *report, Buffer *out)
{
    const Summary *summary = report->summary;
    const JsonMember members[] = {
        {"first_time", json_of_time(summary->period.since_ms)},
        {"last_time", json_of_time(summary->period.until_ms)},
        {"samples", json_of_bytes(summary->sample_count)},
        {"covered_seconds", json_of_real(summary_covered_seconds(summary))},
        {"gap_seconds", json_of_real(summary_gap_seconds(summary))},
        {"gpus", report_json_list(report, REPORT_GPUS)},
        {"users", report_json_list(report, REPORT_USERS)},
        {"jobs", report_json_list(report, REPORT_JOBS)},
        {"events", report_json_list(report, REPORT_EVENTS)},
        {"damaged_parts", json_of_bytes(summary->damaged_count)},
        {"omitted_jobs", json_of_bytes(summary->usage.dropped_job_count)},
        {"omitted_events", json_of_bytes(report->timeline->dropped_event_count)},
    };
    json_write_line(json_of_members(members, COUNT_OF(members)), out);
}
