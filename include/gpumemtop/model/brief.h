// A brief is the small part of a sample that reports and events need: how full each GPU is, who holds what,
// and any signs of trouble. A compressed log stores the briefs beside its samples, so that a report need not
// parse those. A change to what a brief holds or means needs a new DIGEST_VERSION, in log/digest.h.
#pragma once

#include "gpumemtop/model/filter.h"
#include "gpumemtop/model/forecast.h"

typedef enum {
    EVENT_GPU_FULL,
    EVENT_ENDED_UNDER_PRESSURE,
    EVENT_GROWING,
    EVENT_ORPHANED,
    EVENT_GPU_DOWN,
    EVENT_DRIVER_DOWN,
    EVENT_HOST_OOM_KILL,
    EVENT_GAP,
    EVENT_KIND_COUNT
} EventKind;

typedef struct {
    int32_t index;
    const char *uuid, *name;
    bool has_instances;
    Figure total, used, free;
    Figure peak; // since the previous sample
} GpuLevel;

// What a process is called. The last two are its job's, where the log has them.
typedef struct {
    int32_t pid;
    int64_t uid;
    const char *user, *name, *script, *job, *job_name, *job_command;
} Owner;

// What a process holds of one GPU, or of the host's RAM.
typedef struct {
    const Owner *owner;
    int32_t gpu; // NO_ID for RAM
    Figure bytes;
    Figure peak; // since the previous sample, where that is known to be higher
    Fact is_idle;
    bool is_dead;
} Holding;

typedef SPAN(Holding) HoldingList;

// Something that is wrong in this one sample. A run of the same sign makes an event.
typedef struct {
    EventKind kind;
    int32_t gpu;        // or NO_ID
    uint64_t gpus;      // a bit for the index of each GPU that it is about
    const Owner *owner; // the first of the processes that it is about, or NULL
    int64_t process_count;
    Figure amount;       // what is free of a full GPU, what has grown, or what is held for the dead
    const char *message; // of a GPU or a driver that is down
    // Of growth:
    Shortage shortage;
    int64_t bytes_per_hour, seconds_left;
    // Of memory that is held for the dead:
    SPAN(int32_t) keepers;
    bool is_certain, may_be_outside;
} Sign;

typedef SPAN(Sign) Signs;

typedef struct {
    struct BriefList *list; // owns it
    int64_t time_ms, delay_ms;
    const char *hostname;
    bool lacks_driver; // none is installed
    Figure ram_available, oom_kills;
    SPAN(GpuLevel) gpus;
    HoldingList holdings;       // of GPU memory
    HoldingList largest_in_ram; // a few, the largest first
    SPAN(EndedPeak) ended;      // every process that has ended, even if its peak is unknown
    Signs signs;
} Brief;

// It is counted by references. Only one thread may use it.
typedef struct BriefList {
    int references;
    Arena arena;
    const Snapshot *snapshot; // the briefs point into this too, if it is not NULL
    SPAN(Brief) briefs;
} BriefList;

BriefList *brief_list_new(void);
// Accepts NULL.
void brief_list_release(BriefList *list);
// A list of one.
BriefList *brief_list_of(const Snapshot *snapshot);
// Keeps `brief` alive in `slot`, and lets go of what was there. Either may be NULL.
void brief_hold(const Brief **slot, const Brief *brief);

// NULL if there is no such GPU.
const GpuLevel *brief_gpu(const Brief *brief, int32_t index);
// The sum of the peaks of the GPUs that the filter shows; unknown if none of them has one.
Figure brief_peak(const Brief *brief, const Filter *filter);
bool brief_has_ended(const Brief *brief, int32_t pid);
// Of a process that has ended since the previous sample: the highest that a poll saw, if any did.
Figure brief_ended_peak(const Brief *brief, int32_t pid);
// The part of a GPU's used memory that the holdings on it do not account for.
Figure holdings_leave_of(HoldingList holdings, int32_t gpu, Figure used);
// Whether two samples of a log with this delay are too far apart to have had none between them.
bool step_is_gap(int64_t step_ms, int64_t delay_ms);
// Whether `later` comes after `earlier`, with no gap.
bool briefs_are_continuous(const Brief *earlier, const Brief *later);
// The least that was free since the previous sample.
Figure gpu_level_least_free(const GpuLevel *level);
const Owner *owner_of(Arena *arena, const Process *process);

// The set of one GPU, or the empty set for NO_ID.
static inline uint64_t gpu_bit(int32_t index)
{
    return index >= 0 && index < MAX_GPUS ? UINT64_C(1) << index : 0;
}
