#include "gpumemtop/model/filter.h"

#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { UUID_PREFIX_LENGTH = 4, LONGEST_INDEX = 4, SHORTEST_BARE_UUID = 8 };

typedef struct {
    const char *text;
    size_t length;
} Item;

// Advances to the next item of a list; start with the list itself and length 0.
static bool next_item(Item *item)
{
    item->text += item->length;
    item->text += strspn(item->text, ", ");
    item->length = strcspn(item->text, ", ");
    return item->length > 0;
}

static bool is_index(Item item)
{
    return item.length <= LONGEST_INDEX && strspn(item.text, "0123456789") == item.length;
}

static bool has_uuid_prefix(const char *text)
{
    return strncasecmp(text, "GPU-", UUID_PREFIX_LENGTH) == 0 ||
           strncasecmp(text, "MIG-", UUID_PREFIX_LENGTH) == 0;
}

bool uuid_matches(const char *uuid, const char *typed, size_t length)
{
    if (uuid && has_uuid_prefix(uuid) && !has_uuid_prefix(typed))
        uuid += UUID_PREFIX_LENGTH;
    return uuid && length > UUID_PREFIX_LENGTH && strncasecmp(uuid, typed, length) == 0;
}

// With NO_ID for the instance, any of the GPU's instances will do.
static bool item_names(Item item, const Gpu *gpu, int32_t instance_id)
{
    if (is_index(item))
        return strtol(item.text, NULL, 10) == gpu->index;
    FOR_EACH (instance, gpu->instances)
        if ((instance_id == NO_ID || instance_id == instance->id) &&
            uuid_matches(instance->uuid, item.text, item.length))
            return true;
    return uuid_matches(gpu->uuid, item.text, item.length);
}

bool filter_shows_instance(const Filter *filter, const Gpu *gpu, int32_t instance_id)
{
    for (Item item = {filter->gpus, 0}; next_item(&item);)
        if (item_names(item, gpu, instance_id))
            return true;
    return !*filter->gpus;
}

bool filter_shows_gpu(const Filter *filter, const Gpu *gpu)
{
    return filter_shows_instance(filter, gpu, NO_ID);
}

bool gpu_list_is_valid(const char *list)
{
    size_t count = 0;
    for (Item item = {list, 0}; next_item(&item); count++) {
        bool bare_uuid =
            item.length >= SHORTEST_BARE_UUID && strspn(item.text, "0123456789abcdefABCDEF-") == item.length;
        if (!is_index(item) && !bare_uuid &&
            !(has_uuid_prefix(item.text) && item.length > UUID_PREFIX_LENGTH))
            return false;
    }
    return count > 0;
}

// Of length 0 if there is none.
static Item first_unmatched(const char *list, const Snapshot *snapshot)
{
    Item item = {list, 0};
    for (bool matched = true; matched && next_item(&item);) {
        matched = false;
        FOR_EACH (gpu, snapshot->gpus)
            matched |= item_names(item, gpu, NO_ID);
    }
    return item;
}

bool gpu_list_is_found(const char *list, const Snapshot *snapshot)
{
    return first_unmatched(list, snapshot).length == 0;
}

// It names each GPU, since a recording may hold only some of a machine's.
char *gpu_list_complaint(const char *list, const Snapshot *snapshot)
{
    Item item = first_unmatched(list, snapshot);
    if (item.length == 0 || snapshot->gpus.count == 0)
        return NULL;
    Buffer text = {0};
    buffer_printf(&text, "'%.*s': no such GPU; there %s only", (int)item.length, item.text,
                  snapshot->gpus.count > 1 ? "are" : "is");
    FOR_EACH (gpu, snapshot->gpus)
        buffer_printf(&text, "%s %d", gpu == snapshot->gpus.items ? "" : ",", gpu->index);
    return buffer_take(&text);
}

static bool is_on_shown_gpu(const Filter *filter, const Snapshot *snapshot, const Process *process)
{
    FOR_EACH (share, process->gpus) {
        const Gpu *gpu = snapshot_gpu(snapshot, share->index);
        if (gpu && filter_shows_instance(filter, gpu, share->instance))
            return true;
    }
    return false;
}

static bool is_of_user(const char *user, const Process *process)
{
    uint64_t uid = 0;
    return text_equal(user, process->user) ||
           (text_to_number(user, UINT32_MAX, &uid) && (int64_t)uid == process->uid);
}

static bool has_text(const char *text, const Process *process)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%" PRId32, process->pid);
    const Container *container = process->container;
    return text_contains(process_command(process, false), text) || text_contains(process->user, text) ||
           text_contains(pid, text) ||
           (container && (text_contains(container->name, text) || text_contains(container->pod, text) ||
                          text_contains(container->id, text)));
}

bool filter_shows_process(const Filter *filter, const Snapshot *snapshot, const Process *process)
{
    bool all = filter->all || (snapshot_has_no_gpu(snapshot) && !*filter->gpus);
    if (filter->pids.count ? !pid_list_has(filter->pids, process->pid) : !all && process->kind == KIND_NONE)
        return false;
    // --all and --pid ask for processes that use no GPU; a list of GPUs does not take them away again.
    // Nor can it rule out a process whose GPU is unknown.
    if (*filter->gpus && process->gpus.count && !is_on_shown_gpu(filter, snapshot, process))
        return false;
    return (!*filter->user || is_of_user(filter->user, process)) &&
           (!*filter->text || has_text(filter->text, process));
}

const char *filter_why_no_figures(const Filter *filter, const Snapshot *snapshot)
{
    if (snapshot->driver.state != DRIVER_OK)
        return text_or(snapshot->driver.message, "the driver gave no answer");
    const char *reason = NULL;
    FOR_EACH (gpu, snapshot->gpus) {
        if (!filter_shows_gpu(filter, gpu))
            continue;
        if (gpu->free.known)
            return NULL;
        FOR_EACH (instance, gpu->instances)
            if (instance->free.known)
                return NULL;
        reason = text_or(reason, gpu->message);
    }
    return text_or(reason, text_or(snapshot->driver.message, "the driver reports no GPU memory"));
}

bool filter_finds_pids(const Filter *filter, const Snapshot *snapshot)
{
    FOR_EACH (pid, filter->pids)
        if (snapshot_process(snapshot, *pid))
            return true;
    return filter->pids.count == 0;
}

bool filter_finds_user(const Filter *filter, const Snapshot *snapshot)
{
    if (!*filter->user)
        return true;
    FOR_EACH (process, snapshot->processes)
        if (is_of_user(filter->user, process))
            return true;
    return false;
}

bool filter_is_set(const Filter *filter)
{
    return *filter->text || *filter->user || *filter->gpus || filter->pids.count;
}
