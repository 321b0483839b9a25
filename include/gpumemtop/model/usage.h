// Adds up how much GPU memory each user and each job has held, and for how long.
#pragma once

#include "gpumemtop/model/brief.h"
#include "gpumemtop/model/filter.h"

typedef struct {
    double byte_seconds;
    double idle_byte_seconds;      // the part of that which was known to be idle
    double undecided_byte_seconds; // the part that was known neither to be idle nor to be in use
    double unsized_seconds;        // for how long the size of some of its memory was unknown
    bool has_idleness;             // in some sample it was known whether it was idle
    Figure peak;                   // unknown if no size was ever known
    // For adding up one sample.
    uint64_t sample_number, sample_bytes;
    bool sample_is_unsized;
} Use;

// These two are NAN if nothing is known.
double use_byte_seconds(const Use *use);
double use_idle_byte_seconds(const Use *use);

static inline double gib_hours_of(double byte_seconds)
{
    return byte_seconds / (double)GIB / 3600;
}

// What a user held on one host, in the latest sample that had the user.
typedef struct {
    int64_t time_ms, delay_ms;
    uint64_t bytes;
} HostUse;

typedef struct {
    char *user; // the name, or else the number; NULL if both are unknown
    Use use;
    ARRAY(HostUse) on_hosts; // by the host's number
} UserUse;

// The texts are NULL if they are unknown.
typedef struct {
    char *hostname, *job, *user;
    char *name, *command;    // of its launcher, or else of its largest process
    bool has_other_commands; // at the same time as that one
    uint64_t largest_process_bytes;
    int64_t first_ms, last_ms;
    uint64_t gpus; // a bit for each index
    Use use;
} JobUse;

// So that memory does not grow with the length of a log, only the jobs with the highest peaks are kept.
enum { MOST_JOBS = 1000 };

// A zeroed one is empty.
typedef struct {
    ARRAY(UserUse) users;
    ARRAY(JobUse) jobs;
    size_t jobs_after_dropping;
    uint64_t dropped_job_count, sample_count;
} Usage;

typedef struct {
    const Brief *brief;
    double seconds;    // how long its figures count for
    const Brief *next; // it knows the last peaks of the processes that ended; may be NULL
    uint64_t gpus;     // a bit for the index of each GPU that counts
} UsageSample;

// Only the filter's users count.
void usage_add(Usage *usage, const UsageSample *sample, const Filter *filter);
// Raises each user's peak to what the user holds on all hosts together, as of this sample of one of them. The
// samples must come in the order of time. Of `sample`, only the brief and the GPUs count.
void usage_add_across_hosts(Usage *usage, size_t host_number, const UsageSample *sample,
                            const Filter *filter);
// Puts the users who held the most first, and the jobs with the highest peaks. Nothing can be added after.
void usage_finish(Usage *usage);
void usage_free(Usage *usage);
