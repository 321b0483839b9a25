// Where the screen gets its snapshots: this machine, other hosts, or a log. A source reads on threads of its
// own, so the screen never waits for a read. Several sources can be open at once. One thread owns each.
#pragma once

#include "gpumemtop/model/explanation.h"
#include "gpumemtop/model/host_state.h"
#include "gpumemtop/model/live_trace.h"
#include "gpumemtop/model/origin.h"
#include "gpumemtop/model/timeline.h"
#include "gpumemtop/model/view.h"
#include "gpumemtop/source/mailbox.h"
#include "gpumemtop/source/replay_control.h"

typedef struct Source Source;

typedef struct {
    bool reading;
    uint64_t bytes_covered; // how much of VIRT has been read so far
    // These three are handed over only once, and the caller frees them. Any may come without the others.
    Explanation *explanation;
    Origin *origin;
    LiveTrace *trace;
    char error[256];
} ExplainStatus;

// What one kind of source can do. A function that it lacks is NULL.
typedef struct {
    // Tells the source what is to be shown, and how often.
    void (*configure)(Source *source, const View *view, double delay_seconds);

    // Only this machine has these. `explain_start` starts a read of a process's memory map, and cancels the
    // previous read. `trace_next` is as trace_reads_next. `signal` returns NULL, or why the signal was not
    // sent.
    void (*explain_start)(Source *source, const Process *process);
    void (*explain_cancel)(Source *source);
    ExplainStatus (*explain_status)(Source *source);
    LiveTrace *(*trace_next)(Source *source, const Process *process);
    const char *(*signal)(int32_t pid, int64_t start_ms, int signal_number);

    // Only remote hosts have these. A host's position is that in the list of --hosts.
    LinkStatus (*link_status)(Source *source, size_t position);
    void (*retry_links)(Source *source);

    // Only a log has these. `replay_timeline` hands over each new timeline once, and otherwise returns NULL.
    void (*replay_command)(Source *source, ReplayCommand command);
    ReplayStatus (*replay_status)(Source *source);
    Timeline *(*replay_timeline)(Source *source);

    // Only source.c calls these. `on_close` runs in the owner's thread, and must not wait long. `destroy`
    // frees the larger structure, once no thread uses it.
    void (*on_close)(Source *source);
    void (*destroy)(Source *source);
} SourceOps;

// The first member of a larger structure.
struct Source {
    const SourceOps *ops;
    Mailbox mailbox;
    int thread_wakeup; // readable when the owner has changed something, or has closed the source
    atomic_bool closed;
    atomic_int references; // one for the owner, and one for each running thread
};

// Tells the source's threads to end. If one is stuck in a read, it frees the source when that read returns.
void source_close(Source *source);

// The rest is for the code that implements a source.

void source_init(Source *source, const SourceOps *ops, size_t mailbox_limit);
// The new thread holds a reference, so it must call source_release when it is done. Returns false, with errno
// set, if the thread can't be started.
bool source_start_thread(Source *source, void *(*run)(void *), void *argument);
// The same for a new source, which is the thread's argument. On failure, releases it and returns NULL.
Source *source_start_or_release(Source *source, void *(*run)(void *));
void source_release(Source *source);
