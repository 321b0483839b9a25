// What is worth telling the user about a sample. A note is data here; present/note_text.h makes it a
// sentence. Notes depend only on what is logged, so a replay has the same ones as the live view had.
#pragma once

#include "gpumemtop/model/filter.h"
#include "gpumemtop/model/forecast.h"

// The most urgent come first. The comments name the members of Note that each kind sets.
typedef enum {
    NOTE_DRIVER,          // message; seconds, the age of the GPU figures if they are stale
    NOTE_NO_SUCH_GPU,     // message
    NOTE_UNUSABLE,        // gpus, which have the same obstacle; gpu, the first of them
    NOTE_DEAD_PROCESS,    // processes (of one job), amount, pids (their holders), certain, may_be_outside
    NOTE_JOB_GROWING,     // forecast
    NOTE_GPU_GROWING,     // gpu: no one job explains its growth
    NOTE_OWN_CGROUP_FULL, // amount, limit
    NOTE_CONTAINER_FULL,  // container, amount, limit
    NOTE_VIRT_NEAR_LIMIT, // processes (of one job), and the first one's amount and limit
    NOTE_GPUS_FULL,       // gpus; gpu, the fullest; process and amount: who holds the most of it
    NOTE_UNATTRIBUTED,    // gpu, amount, pids (the suspects); gpus, all that have the same cause
    NOTE_PARTLY_SHOWN,    // processes, which also have memory on GPUs that the filter hides
    NOTE_GPU_MESSAGE,     // message, gpus
    NOTE_SLOW_MAPPINGS,   // seconds, the age of the oldest UVA figure
    NOTE_FOREIGN_PIDS,
    NOTE_HIDDEN_PROCESSES,
    NOTE_UNINSPECTED, // count
} NoteKind;

typedef enum { NOTE_INFORMS, NOTE_WARNS, NOTE_ALARMS } NoteLevel;

// It points into its snapshot.
typedef struct {
    NoteKind kind;
    NoteLevel level;
    // Its subject:
    const Gpu *gpu;
    const Process *process;
    const Container *container;
    ProcessRefs processes;
    SPAN(const Gpu *) gpus;
    // Its figures:
    Figure amount, limit;
    const Forecast *forecast;
    double seconds;
    int64_t count;
    PidList pids;
    bool certain;        // these holders surely hold the memory
    bool may_be_outside; // the PID may not be dead at all, but belong to a process outside our container
    const char *message;
} Note;

typedef struct {
    Arena arena;
    SPAN(Note) notes;
} NoteList;

// The notes about the GPUs and processes that the filter shows, the most urgent first.
NoteList notes_find(const Snapshot *snapshot, const Filter *filter);
// The same for a place that has no bars, where a GPU that has failed needs a note too.
NoteList notes_find_without_bars(const Snapshot *snapshot, const Filter *filter);
void note_list_free(NoteList *list);

// Whether the note only says that root could see more. Once is enough for that.
static inline bool note_is_hint_about_root(const Note *note)
{
    return note->kind == NOTE_HIDDEN_PROCESSES || note->kind == NOTE_UNINSPECTED;
}
