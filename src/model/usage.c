// Keeps a total for each user and each job, sorted by name until the end.
#include "gpumemtop/model/usage.h"

#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

double use_byte_seconds(const Use *use)
{
    return use->peak.known ? use->byte_seconds : NAN;
}

double use_idle_byte_seconds(const Use *use)
{
    return use->peak.known && use->has_idleness ? use->idle_byte_seconds : NAN;
}

static char *copy_of(const char *text)
{
    return text ? alloc_string(text) : NULL;
}

static int compare_users(const void *key, const void *item)
{
    return text_compare(((const UserUse *)key)->user, ((const UserUse *)item)->user);
}

// The name, or else the number, which is put into `number`. NULL if both are unknown.
static const char *user_of(const Owner *owner, ShortText *number)
{
    if (owner->user || owner->uid == NO_ID)
        return owner->user;
    snprintf(number->text, sizeof number->text, "%" PRId64, owner->uid);
    return number->text;
}

static UserUse *user_named(Usage *usage, const char *user)
{
    IndexRange found = ARRAY_FIND(usage->users, &(UserUse){.user = (char *)user}, compare_users);
    if (found.count == 0)
        ARRAY_INSERT(usage->users, found.first)->user = copy_of(user);
    return &usage->users.items[found.first];
}

static int compare_jobs(const void *key, const void *item)
{
    const JobUse *first = key;
    const JobUse *second = item;
    int order = text_compare(first->job, second->job);
    if (order == 0)
        order = text_compare(first->user, second->user);
    return order != 0 ? order : text_compare(first->hostname, second->hostname);
}

static JobUse *job_named(Usage *usage, const Brief *brief, const char *name, const char *user)
{
    JobUse key = {.hostname = (char *)brief->hostname, .job = (char *)name, .user = (char *)user};
    IndexRange found = ARRAY_FIND(usage->jobs, &key, compare_jobs);
    if (found.count == 0)
        *ARRAY_INSERT(usage->jobs, found.first) = (JobUse){.hostname = copy_of(brief->hostname),
                                                           .job = copy_of(name),
                                                           .user = copy_of(user),
                                                           .first_ms = brief->time_ms};
    return &usage->jobs.items[found.first];
}

// The highest that the process is known to have reached around this sample.
static Figure peak_of(const Holding *holding, const UsageSample *sample)
{
    if (!sample->next || sample->gpus != UINT64_MAX)
        return holding->peak;
    return figure_max(holding->peak, brief_ended_peak(sample->next, holding->owner->pid));
}

static void add_to_use(Use *use, const Holding *holding, const UsageSample *sample, uint64_t sample_number)
{
    if (use->sample_number != sample_number) {
        use->sample_number = sample_number;
        use->sample_bytes = 0;
        use->sample_is_unsized = false;
    }
    if (!holding->bytes.known) {
        if (!use->sample_is_unsized)
            use->unsized_seconds += sample->seconds;
        use->sample_is_unsized = true;
        return;
    }
    use->sample_bytes += holding->bytes.bytes;
    // The processes' own peaks are not added up, because they may not have come at the same moment.
    use->peak = figure_max(use->peak, figure_max(figure_of(use->sample_bytes), peak_of(holding, sample)));
    double byte_seconds = (double)holding->bytes.bytes * sample->seconds;
    use->byte_seconds += byte_seconds;
    use->has_idleness |= holding->is_idle != FACT_UNKNOWN;
    if (holding->is_idle == FACT_TRUE)
        use->idle_byte_seconds += byte_seconds;
    else if (holding->is_idle == FACT_UNKNOWN)
        use->undecided_byte_seconds += byte_seconds;
}

static void describe_job(JobUse *job, const Holding *holding, int64_t time_ms)
{
    job->first_ms = MIN(job->first_ms, time_ms);
    job->last_ms = MAX(job->last_ms, time_ms);
    job->gpus |= gpu_bit(holding->gpu);
    bool is_largest = holding->bytes.bytes > job->largest_process_bytes || !job->command;
    if (!is_largest || !holding->owner->job_command)
        return;
    job->largest_process_bytes = holding->bytes.bytes;
    free(job->name);
    free(job->command);
    job->name = copy_of(holding->owner->job_name);
    job->command = copy_of(holding->owner->job_command);
}

static void add_holding(Usage *usage, const Holding *holding, const UsageSample *sample)
{
    const Owner *owner = holding->owner;
    ShortText number;
    const char *user = user_of(owner, &number);
    ShortText own_name;
    if (!owner->job)
        snprintf(own_name.text, sizeof own_name.text, "process %d", owner->pid);
    JobUse *job = job_named(usage, sample->brief, owner->job ? owner->job : own_name.text, user);
    bool has_company = job->use.sample_number == usage->sample_count;
    if (has_company && !job->has_other_commands)
        job->has_other_commands = !text_equal(job->command, owner->job_command);
    describe_job(job, holding, sample->brief->time_ms);
    add_to_use(&job->use, holding, sample, usage->sample_count);
    add_to_use(&user_named(usage, user)->use, holding, sample, usage->sample_count);
}

static int highest_peak_first(const void *a, const void *b)
{
    const JobUse *first = a;
    const JobUse *second = b;
    if (first->use.peak.bytes != second->use.peak.bytes)
        return COMPARE(second->use.peak.bytes, first->use.peak.bytes);
    if (first->first_ms != second->first_ms)
        return COMPARE(first->first_ms, second->first_ms);
    return compare_jobs(a, b);
}

static void free_job(JobUse *job)
{
    free(job->hostname);
    free(job->job);
    free(job->user);
    free(job->name);
    free(job->command);
}

// A job that was seen at or after `running_since_ms` stays, because it may yet grow.
static void drop_small_jobs(Usage *usage, int64_t running_since_ms)
{
    ARRAY_SORT(usage->jobs, highest_peak_first);
    size_t kept = 0;
    FOR_EACH (job, usage->jobs) {
        if (kept < MOST_JOBS || job->last_ms >= running_since_ms)
            usage->jobs.items[kept++] = *job;
        else
            free_job(job);
    }
    usage->dropped_job_count += usage->jobs.count - kept;
    usage->jobs.count = usage->jobs_after_dropping = kept;
}

static bool counts(const Holding *holding, const UsageSample *sample, const Filter *filter)
{
    bool is_on_chosen_gpu = (sample->gpus & gpu_bit(holding->gpu)) != 0;
    return is_on_chosen_gpu && filter_shows_user(filter, holding->owner->uid, holding->owner->user);
}

void usage_add(Usage *usage, const UsageSample *sample, const Filter *filter)
{
    usage->sample_count++;
    FOR_EACH (holding, sample->brief->holdings)
        if (counts(holding, sample, filter))
            add_holding(usage, holding, sample);
    if (usage->jobs.count >= 2 * MAX(usage->jobs_after_dropping, MOST_JOBS)) {
        drop_small_jobs(usage, sample->brief->time_ms);
        ARRAY_SORT(usage->jobs, compare_jobs);
    }
}

// A host's figures count until its next sample is due.
static uint64_t bytes_on_all_hosts(const UserUse *user, int64_t time_ms)
{
    uint64_t bytes = 0;
    FOR_EACH (host, user->on_hosts)
        if (llabs(time_ms - host->time_ms) < MAX(host->delay_ms, 1))
            bytes += host->bytes;
    return bytes;
}

void usage_add_across_hosts(Usage *usage, size_t host_number, const UsageSample *sample, const Filter *filter)
{
    const Brief *brief = sample->brief;
    FOR_EACH (holding, brief->holdings) {
        if (!holding->bytes.known || !counts(holding, sample, filter))
            continue;
        ShortText number;
        UserUse *user = user_named(usage, user_of(holding->owner, &number));
        while (user->on_hosts.count <= host_number)
            (void)ARRAY_PUSH(user->on_hosts);
        HostUse *here = &user->on_hosts.items[host_number];
        if (here->time_ms != brief->time_ms)
            *here = (HostUse){brief->time_ms, brief->delay_ms, 0};
        here->bytes += holding->bytes.bytes;
        user->use.peak = figure_max(user->use.peak, figure_of(bytes_on_all_hosts(user, brief->time_ms)));
    }
}

static int most_use_first(const void *a, const void *b)
{
    const Use *first = &((const UserUse *)a)->use;
    const Use *second = &((const UserUse *)b)->use;
    if (first->byte_seconds != second->byte_seconds)
        return COMPARE(second->byte_seconds, first->byte_seconds);
    return compare_users(a, b);
}

void usage_finish(Usage *usage)
{
    ARRAY_SORT(usage->users, most_use_first);
    drop_small_jobs(usage, INT64_MAX);
}

void usage_free(Usage *usage)
{
    FOR_EACH (user, usage->users) {
        free(user->user);
        ARRAY_FREE(user->on_hosts);
    }
    FOR_EACH (job, usage->jobs)
        free_job(job);
    ARRAY_FREE(usage->users);
    ARRAY_FREE(usage->jobs);
}
