// Keeps the list of tags, follows what becomes of each tagged process, and chooses a signal's targets.
#include "gpumemtop/ui/tags.h"

static Tag *find_tag(const TagList *tags, const Process *process)
{
    FOR_EACH (tag, *tags)
        if (process_key_compare(tag->process, process_key(process)) == 0)
            return tag;
    return NULL;
}

bool tags_has(const TagList *tags, const Process *process)
{
    return find_tag(tags, process) != NULL;
}

size_t tags_count_in_state(const TagList *tags, TagState state)
{
    size_t count = 0;
    FOR_EACH (tag, *tags)
        if (tag->state == state)
            count++;
    return count;
}

static bool holds_memory_of(const Row *row, const Process *process)
{
    if (row->ended || row->heads)
        return false;
    return process_is_dead(row->process) && pid_list_has(process->holds_for, row->process->pid);
}

static void toggle(TagList *tags, const Process *process)
{
    Tag *tag = find_tag(tags, process);
    if (tag) {
        tags->count--;
        *tag = tags->items[tags->count];
    } else {
        *ARRAY_PUSH(*tags) = (Tag){process_key(process), TAG_ALIVE, process_uses_gpu(process)};
    }
}

void tags_toggle_row(TagList *tags, const Snapshot *snapshot, const Row *row)
{
    FOR_EACH (process, snapshot->processes) {
        if (process->state != STATE_ALIVE)
            continue;
        if (row_includes(row, process) || holds_memory_of(row, process))
            toggle(tags, process);
    }
}

void tags_clear(TagList *tags)
{
    tags->count = 0;
}

static TagState state_of(const Process *process)
{
    if (process->state == STATE_ALIVE)
        return TAG_ALIVE;
    return process_is_dead(process) ? TAG_ENDED : TAG_NOT_SAMPLED;
}

// Whether the snapshot would have the process, if it were still alive.
static bool would_be_sampled(const Tag *tag, const Snapshot *snapshot, const Filter *filter)
{
    if (tag->used_gpu || pid_list_has(filter->pids, tag->process.pid))
        return true;
    return filter->all || snapshot_has_no_gpu(snapshot);
}

void tags_update(TagList *tags, const Snapshot *snapshot, const Filter *filter)
{
    FOR_EACH (tag, *tags) {
        const Process sought = {.pid = tag->process.pid, .start_ms = tag->process.start_ms};
        const Process *process = snapshot_same_process(snapshot, &sought);
        if (process) {
            tag->state = state_of(process);
            tag->used_gpu = process_uses_gpu(process);
        } else if (tag->state == TAG_ALIVE) {
            tag->state = would_be_sampled(tag, snapshot, filter) ? TAG_ENDED : TAG_NOT_SAMPLED;
        }
    }
}

static bool is_target(const TagList *tags, const Row *selected, const Process *process)
{
    if (process->state != STATE_ALIVE)
        return false;
    if (tags->count == 0)
        return selected && row_includes(selected, process);
    // While the screen is paused, the tag knows of newer samples than the process's row does.
    const Tag *tag = find_tag(tags, process);
    return tag && tag->state != TAG_ENDED;
}

TargetList tags_signal_targets(const TagList *tags, const Snapshot *snapshot, const Row *selected)
{
    TargetList targets = {0};
    FOR_EACH (process, snapshot->processes)
        if (is_target(tags, selected, process))
            *ARRAY_PUSH(targets) = process;
    return targets;
}

void tags_describe(const TagList *tags, Buffer *text)
{
    size_t ended = tags_count_in_state(tags, TAG_ENDED);
    size_t not_sampled = tags_count_in_state(tags, TAG_NOT_SAMPLED);
    buffer_printf(text, "%zu tagged", tags->count);
    if (ended > 0)
        buffer_printf(text, ", %zu ended", ended);
    if (not_sampled > 0)
        buffer_printf(text, ", %zu no longer watched", not_sampled);
}
