// Questions about one process, and the names of its states and kinds.
#include "gpumemtop/model/process.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/command.h"

#include <math.h>
#include <string.h>

static const char *const STATE_NAMES[] = {"alive", "zombie", "gone", "hidden", "foreign"};
static const char *const KIND_NAMES[] = {NULL,  "compute", "graphics", "compute+graphics",
                                         "mps", "worker",  "attached", "holder"};
static const char *const UVA_NAMES[] = {NULL, "smaps", "maps"};

const NameList PROCESS_STATES = {STATE_NAMES, COUNT_OF(STATE_NAMES)};
const NameList PROCESS_KINDS = {KIND_NAMES, COUNT_OF(KIND_NAMES)};
const NameList UVA_SOURCES = {UVA_NAMES, COUNT_OF(UVA_NAMES)};

Process process_blank(int32_t pid)
{
    return (Process){.pid = pid,
                     .ppid = NO_ID,
                     .start_ms = NO_ID,
                     .uid = NO_ID,
                     .uva_age_seconds = NAN,
                     .cpu_percent = NAN,
                     .cpu_seconds = NAN,
                     .gpu_percent = NAN,
                     .idle_seconds = NAN,
                     .gpu_growth = {NAN, NAN},
                     .rss_growth = {NAN, NAN}};
}

int process_compare(const void *a, const void *b)
{
    return process_key_compare(process_key(a), process_key(b));
}

bool process_is_same(const Process *a, const Process *b)
{
    return process_compare(a, b) == 0;
}

bool process_is_listed(const Process *process)
{
    return process->kind >= KIND_COMPUTE && process->kind <= KIND_MPS;
}

bool process_uses_gpu(const Process *process)
{
    return process->kind != KIND_NONE;
}

bool process_is_dead(const Process *process)
{
    return process->state == STATE_GONE || process->state == STATE_ZOMBIE;
}

bool process_is_idle(const Process *process)
{
    return process->idle_seconds > 0;
}

const char *process_owner_name(const Process *process)
{
    return text_or(process->user, process_is_dead(process) ? "(dead)" : "(unknown)");
}

const char *process_command(const Process *process, bool short_command)
{
    return short_command ? process->name : text_or(process->command, process->name);
}

bool process_is_known_by_launcher(const Process *process)
{
    const char *command = process->command;
    if (!command || !process->job_command || text_equal(command, process->job_command))
        return false;
    bool is_one_word = !strpbrk(command, " /") && process_is_listed(process);
    return is_one_word || command_is_title(command) || command_is_python_child(command);
}

const char *process_script(Arena *arena, const Process *process, bool short_command)
{
    const char *command = process->command;
    if (short_command || !command)
        return process->name;
    if (process_is_known_by_launcher(process))
        command = process->job_command;
    Word script = command_parts(command).script;
    return arena_printf(arena, "%.*s", (int)script.length, script.start);
}

bool process_is_on(const Process *process, int32_t gpu_index)
{
    FOR_EACH (share, process->gpus)
        if (share->index == gpu_index)
            return true;
    return false;
}

uint64_t process_bytes_on(const Process *process, int32_t gpu_index, int32_t instance)
{
    uint64_t bytes = 0;
    FOR_EACH (share, process->gpus)
        if (share->index == gpu_index && (instance == NO_ID || share->instance == instance))
            bytes += share->bytes.bytes;
    return bytes;
}

static int share_compare(const GpuShare *a, const GpuShare *b)
{
    return a->index != b->index ? COMPARE(a->index, b->index) : COMPARE(a->instance, b->instance);
}

void share_list_add(Arena *arena, ShareList *list, GpuShare share)
{
    // The items are const to everybody else, but this function made them.
    GpuShare *shares = (GpuShare *)list->items;
    for (size_t i = 0; i < list->count; i++) {
        if (share_compare(&shares[i], &share) == 0) {
            shares[i].bytes = figure_sum(shares[i].bytes, share.bytes);
            return;
        }
    }
    shares = arena_extend(arena, shares, list->count, sizeof share);
    size_t position = list->count;
    for (; position > 0 && share_compare(&shares[position - 1], &share) > 0; position--)
        shares[position] = shares[position - 1];
    shares[position] = share;
    *list = (ShareList){shares, list->count + 1};
}

const Container *container_copy(Arena *arena, const Container *container)
{
    if (!container)
        return NULL;
    Container *copy = arena_zeroed(arena, 1, sizeof *copy);
    *copy = (Container){.kind = arena_string(arena, container->kind),
                        .id = arena_string(arena, container->id),
                        .name = arena_string(arena, container->name),
                        .pod = arena_string(arena, container->pod),
                        .pod_namespace = arena_string(arena, container->pod_namespace),
                        .pod_uid = arena_string(arena, container->pod_uid),
                        .outer_job = arena_string(arena, container->outer_job),
                        .limit = container->limit,
                        .used = container->used};
    return copy;
}

const char *container_label(const Container *container)
{
    if (!container)
        return NULL;
    return text_or(container->name, text_or(container->pod, container->id));
}
