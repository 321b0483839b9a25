// What is worth telling the user about a sample. A note is data here; present/note_text.h makes it a
// sentence. Notes depend only on what is logged, so a replay has the same ones as the live view had.
#pragma once

#include "gpumemtop/model/filter.h"

// The most urgent come first. The comments name the members of Note that each kind sets.
typedef enum {
    NOTE_DRIVER,           // message; seconds, the age of the GPU figures if they are stale
    NOTE_NO_SUCH_GPU,      // message
    NOTE_DEAD_PROCESS,     // process, amount, pids (its holders), certain, may_be_outside
    NOTE_PARTLY_SHOWN,     // parts: processes that also have memory on GPUs that the filter hides
    NOTE_OWN_CGROUP_FULL,  // amount, limit
    NOTE_CONTAINER_FULL,   // container, amount, limit
    NOTE_VIRT_NEAR_LIMIT,  // process, amount, limit
    NOTE_UNATTRIBUTED,     // gpu, amount, pids (the suspects)
    NOTE_GPU_GROWING,      // gpu, growth; seconds, until it is full
    NOTE_GPU_MEMORY_GROWS, // process, growth
    NOTE_RSS_GROWS,        // process, growth
    NOTE_GPU_MESSAGE,      // message, gpus
    NOTE_SLOW_MAPPINGS,    // seconds, the age of the oldest UVA figure
    NOTE_FOREIGN_PIDS,
    NOTE_HIDDEN_PROCESSES,
    NOTE_UNINSPECTED, // count
} NoteKind;

typedef enum { NOTE_INFORMS, NOTE_WARNS, NOTE_ALARMS } NoteLevel;

typedef struct {
    const Process *process;
    uint64_t shown_bytes;
} ShownPart;

// It points into its snapshot.
typedef struct {
    NoteKind kind;
    NoteLevel level;
    // Its subject:
    const Gpu *gpu;
    const Process *process;
    const Container *container;
    SPAN(const Gpu *) gpus;
    SPAN(ShownPart) parts;
    // Its figures:
    Figure amount, limit;
    GrowthRate growth; // its window says since when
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
void note_list_free(NoteList *list);
