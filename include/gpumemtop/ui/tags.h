// The processes that the user has tagged, and the choice of the processes that a signal goes to.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/view.h"

typedef enum {
    TAG_ALIVE,
    TAG_ENDED,
    // It may be alive, but the newest sample does not say. Most samples cover only the processes that use a
    // GPU.
    TAG_NOT_SAMPLED,
} TagState;

typedef struct {
    ProcessKey process;
    TagState state;
    bool used_gpu; // when it was last seen
} Tag;

// A zeroed TagList is empty. Free it with ARRAY_FREE.
typedef ARRAY(Tag) TagList;
// These point into a snapshot. Free the list with ARRAY_FREE.
typedef ARRAY(const Process *) TargetList;

bool tags_has(const TagList *tags, const Process *process);
size_t tags_count_in_state(const TagList *tags, TagState state);

// Tags or untags the living processes that a row stands for: its process, a group's members, or a dead
// process's holders.
void tags_toggle_row(TagList *tags, const Snapshot *snapshot, const Row *row);
void tags_clear(TagList *tags);
// Call it with every new snapshot, and the filter that it was sampled for.
void tags_update(TagList *tags, const Snapshot *snapshot, const Filter *filter);

// If there are tags, the tagged processes that are alive, even if that is none. Only if there are no tags,
// the living process or group members of the selected row, which may be NULL.
TargetList tags_signal_targets(const TagList *tags, const Snapshot *snapshot, const Row *selected);

// Appends a text such as "2 tagged, 1 ended".
void tags_describe(const TagList *tags, Buffer *text);
