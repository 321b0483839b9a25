// Makes a meter for each GPU and MIG instance that the filter shows, and those of the host.
#include "gpumemtop/present/meter_list.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/vendor.h"

#include <string.h>
#include <sys/param.h>

// At first, all that is not free counts as used. The pointer is valid until the next meter is added.
static Meter *add_meter(MeterList *list, const char *label, Figure total, Figure used, Figure free)
{
    Meter *meter = SPAN_PUSH(&list->arena, list->meters);
    *meter = (Meter){.label = label,
                     .short_label = label,
                     .free_word = "free",
                     .total = total,
                     .used = used,
                     .free = free,
                     .bar.stale = free.stale};
    if (total.known && free.known) {
        meter->bar.bytes[BAR_USED] = size_minus(total.bytes, free.bytes);
        meter->bar.bytes[BAR_FREE] = free.bytes;
        meter->bar.fill = style_of_fill(free.bytes, total.bytes);
    }
    return meter;
}

// Moves up to `bytes` from the used part to another.
static void split_from_used(Bar *bar, BarPart part, uint64_t bytes)
{
    bar->bytes[part] = MIN(bytes, bar->bytes[BAR_USED]);
    bar->bytes[BAR_USED] -= bar->bytes[part];
}

// The end of its name, such as "1g.20gb".
static const char *mig_profile(const MigInstance *instance)
{
    const char *mig = strstr(text_or(instance->name, ""), "MIG ");
    return mig ? mig + strlen("MIG ") : "";
}

static void add_instance(MeterList *list, const Gpu *gpu, const MigInstance *instance,
                         const Process *selected)
{
    const char *label = arena_printf(&list->arena, "  MIG %d %s", instance->id, mig_profile(instance));
    Meter *meter = add_meter(list, label, instance->total, instance->used, instance->free);
    meter->short_label = arena_printf(&list->arena, "%d/%d", gpu->index, instance->id);
    if (selected)
        split_from_used(&meter->bar, BAR_SELECTED, process_bytes_on(selected, gpu->index, instance->id));
}

static const char *message_in_place_of_bar(Arena *arena, const Gpu *gpu)
{
    if (gpu->state != GPU_OK) {
        const char *state = gpu->state == GPU_NO_PERMISSION ? "no permission" : GPU_STATES.items[gpu->state];
        return arena_printf(arena, "%s: %s", state, text_or(gpu->message, "?"));
    }
    if (gpu->mig_enabled && !gpu->free.known)
        return arena_printf(arena, "MIG, %zu instances", gpu->instances.count);
    return NULL;
}

static void add_gpu(MeterList *list, const Gpu *gpu, const Process *selected)
{
    Arena *arena = &list->arena;
    const char *label = arena_printf(arena, "GPU %d %s%s", gpu->index, gpu->shared_with_host ? "shared " : "",
                                     vendor_short_name(text_or(gpu->name, "")));
    Meter *meter = add_meter(list, label, gpu->total, gpu->used, gpu->free);
    meter->short_label = arena_printf(arena, "%d", gpu->index);
    meter->gpu = gpu;
    meter->message = message_in_place_of_bar(arena, gpu);
    split_from_used(&meter->bar, BAR_RESERVED, gpu->reserved.bytes + gpu->other_host.bytes);
    // If the used memory is unknown, none of it may be drawn as the processes'.
    split_from_used(&meter->bar, BAR_UNATTRIBUTED, gpu->used.known ? gpu->unattributed.bytes : UINT64_MAX);
    if (selected)
        split_from_used(&meter->bar, BAR_SELECTED, process_bytes_on(selected, gpu->index, NO_ID));
}

static void add_host(MeterList *list, const Host *host)
{
    Meter *ram = add_meter(list, "Host", host->total, host_used(host), host->available);
    ram->free_word = "avail";
    if (host->limit.known) {
        Figure left = figure_difference(host->limit, host->limit_used);
        Meter *limit = add_meter(list, "  cgroup limit", host->limit, host->limit_used, left);
        limit->short_label = "Limit";
        limit->free_word = "left";
    }
    if (host->swap_total.bytes > 0) {
        Figure used = figure_difference(host->swap_total, host->swap_free);
        add_meter(list, "Swap", host->swap_total, used, host->swap_free);
    }
}

MeterList meter_list_of(const Snapshot *snapshot, const Filter *filter, const Process *selected)
{
    MeterList list = {0};
    FOR_EACH (gpu, snapshot->gpus) {
        if (!filter_shows_gpu(filter, gpu))
            continue;
        add_gpu(&list, gpu, selected);
        FOR_EACH (instance, gpu->instances)
            if (filter_shows_instance(filter, gpu, instance->id))
                add_instance(&list, gpu, instance, selected);
    }
    list.gpu_count = list.meters.count;
    add_host(&list, &snapshot->host);
    return list;
}
