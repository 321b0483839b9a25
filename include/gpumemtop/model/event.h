// An event is one incident, however many samples showed it. It is data here; present/event_text.h makes it a
// sentence. It holds no pointers, so it can be copied, and outlives its samples.
#pragma once

#include "gpumemtop/model/brief.h"

extern const NameList EVENT_KINDS;

enum { MOST_PARTIES = 6, MOST_EVENT_PIDS = 6 };

// A process that an event names, and what it held. An unknown text is empty, and a long one is cut.
typedef struct {
    int32_t pid;
    int64_t uid;
    char user[64], name[32], script[64];
    Figure bytes;
    bool is_idle;
} Party;

typedef struct {
    EventKind kind;
    char hostname[HOSTNAME_BYTES];
    int64_t time_ms, last_ms; // of the first and the last sample that showed it; of a gap, those around it
    bool is_partly_seen;      // it began in a gap, or reaches beyond the samples that were read
    uint64_t place;           // of the first of these samples, as summary_add was told
    int64_t count;            // how often it came back, plus one; or how many processes ended or were killed
    int32_t gpu;              // or NO_ID
    uint64_t gpus;            // a bit for the index of each GPU that it is about
    Party subject;            // its PID is NO_ID if there is none
    // Who held the most of that GPU, or of all GPUs, or of the host's RAM.
    Party holders[MOST_PARTIES];
    size_t holder_count, other_holder_count;
    bool is_spike;              // it came between two samples, and the holders are at their highest there
    Figure unattributed;        // of that GPU, besides what all its holders had
    Figure free, total;         // of that GPU or RAM; of a full GPU, the least that was free
    Figure amount, last_amount; // as in Sign, at the first and the last sample
    // The processes that keep a dead one's memory, or that ended.
    int32_t pids[MOST_EVENT_PIDS];
    size_t pid_count; // it may be more than are listed
    // These are as in Sign.
    int64_t process_count, bytes_per_hour, seconds_left;
    Shortage shortage;
    bool is_certain, may_be_outside;
    char message[200];
} Event;

typedef ARRAY(Event) EventList;

Event event_at(EventKind kind, const char *hostname, int64_t time_ms, uint64_t place);
Party party_of(const Owner *owner, Figure bytes);
// Does nothing if the PID is listed already.
void event_add_pid(Event *event, int32_t pid);

// The latest events of each kind. A zeroed one is empty.
typedef struct {
    EventList of_kind[EVENT_KIND_COUNT];
    uint64_t dropped[EVENT_KIND_COUNT];
} EventStore;

// A kind that happens all the time must not push out the rare ones, so each has its own limit.
enum { MOST_EVENTS_OF_KIND = 1000 };

void event_store_add(EventStore *store, const Event *event);
void event_store_free(EventStore *store);
