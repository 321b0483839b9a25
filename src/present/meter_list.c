// Makes a meter for each GPU and MIG instance that the filter shows, and those of the host.
#include "gpumemtop/present/meter_list.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/vendor.h"
#include "gpumemtop/present/obstacle_text.h"
#include "gpumemtop/present/user_styles.h"

#include <string.h>
#include <sys/param.h>

// The owners of one bar have different shapes, which are hollow where their memory is idle.
static const struct {
    Glyph used, idle;
} OWNER_SHAPES[] = {
    {{"■", "|"}, {"□", "z"}},
    {{"●", "*"}, {"○", "z"}},
    {{"◆", "+"}, {"◇", "z"}},
    {{"▲", "^"}, {"△", "z"}},
};
enum { MOST_OWNERS = COUNT_OF(OWNER_SHAPES) };
// Less than a hundredth of the used RAM is not worth naming.
enum { SMALLEST_HOST_PART_FRACTION = 100 };

typedef struct {
    MeterList *list;
    const Snapshot *snapshot;
    const Row *selected;
    UserStyles styles;
} Builder;

// The pointer is valid until the next meter is added.
static Meter *add_meter(MeterList *list, const char *label, Figure total, Figure used, Figure free)
{
    Meter *meter = SPAN_PUSH(&list->arena, list->meters);
    *meter = (Meter){.label = label, .total = total, .used = used, .free = free, .bar.stale = free.stale};
    return meter;
}

static Owner *owner_of(Builder *builder, Owners *owners, const Process *process)
{
    const char *name = process_owner_name(process);
    FOR_EACH (owner, *owners)
        if (text_equal(owner->name, name))
            return owner;
    Owner *owner = SPAN_PUSH(&builder->list->arena, *owners);
    *owner =
        (Owner){.name = name, .bytes = figure_of(0), .style = user_style(&builder->styles, process->uid)};
    return owner;
}

static void add_share(Builder *builder, Owners *owners, const Process *process, Figure bytes)
{
    Owner *owner = owner_of(builder, owners, process);
    bool is_selected = builder->selected && row_includes(builder->selected, process);
    owner->bytes = figure_sum(owner->bytes, bytes);
    if (process_is_idle(process))
        owner->idle_bytes += bytes.bytes;
    if (is_selected && process_is_idle(process))
        owner->selected_idle_bytes += bytes.bytes;
    else if (is_selected)
        owner->selected_working_bytes += bytes.bytes;
}

static int largest_first(const void *a, const void *b)
{
    const Owner *first = a;
    const Owner *second = b;
    if (first->bytes.bytes != second->bytes.bytes)
        return COMPARE(second->bytes.bytes, first->bytes.bytes);
    return strcmp(first->name, second->name);
}

// The smallest owners become one, so that each has a shape.
static void merge_smallest(Arena *arena, Owners *owners)
{
    if (owners->count <= MOST_OWNERS)
        return;
    Owner *rest = &owners->items[MOST_OWNERS - 1];
    for (const Owner *owner = rest + 1; owner < owners->items + owners->count; owner++) {
        rest->bytes = figure_sum(rest->bytes, owner->bytes);
        rest->idle_bytes += owner->idle_bytes;
        rest->selected_working_bytes += owner->selected_working_bytes;
        rest->selected_idle_bytes += owner->selected_idle_bytes;
    }
    rest->name = arena_printf(arena, "%zu more", owners->count - (MOST_OWNERS - 1));
    rest->style = STYLE_PLAIN;
    owners->count = MOST_OWNERS;
}

// `instance` is NO_ID for the whole GPU.
static void find_owners(Builder *builder, Meter *meter, const Gpu *gpu, int32_t instance)
{
    Owners owners = {0};
    FOR_EACH (process, builder->snapshot->processes) {
        if (!process_is_listed(process))
            continue;
        FOR_EACH (share, process->gpus)
            if (share->index == gpu->index && (instance == NO_ID || share->instance == instance))
                add_share(builder, &owners, process, share->bytes);
    }
    ARRAY_SORT(owners, largest_first);
    meter->user_count = owners.count;
    merge_smallest(&builder->list->arena, &owners);
    for (size_t i = 0; i < owners.count; i++) {
        owners.items[i].glyph = OWNER_SHAPES[i].used;
        owners.items[i].idle_glyph = OWNER_SHAPES[i].idle;
    }
    meter->owners = owners;
}

// Processes that share buffers can add up to more than is used, so a part gets no more than is left.
static void add_part(Bar *bar, uint64_t *bytes_left, uint64_t bytes, Glyph glyph, Style style)
{
    bytes = MIN(bytes, *bytes_left);
    bar_add(bar, bytes, glyph, style);
    *bytes_left -= bytes;
}

static void fill_bar(Meter *meter, uint64_t reserved_bytes)
{
    if (!meter->total.known || !meter->free.known)
        return;
    Bar *bar = &meter->bar;
    bar->free_bytes = meter->free.bytes;
    uint64_t left = size_minus(meter->total.bytes, meter->free.bytes + reserved_bytes);
    FOR_EACH (owner, meter->owners) {
        uint64_t working_bytes =
            size_minus(owner->bytes.bytes, owner->idle_bytes + owner->selected_working_bytes);
        add_part(bar, &left, owner->selected_working_bytes + owner->selected_idle_bytes, GLYPH_SELECTED,
                 owner->style);
        add_part(bar, &left, working_bytes, owner->glyph, owner->style);
        add_part(bar, &left, owner->idle_bytes - owner->selected_idle_bytes, owner->idle_glyph, owner->style);
    }
    bar_add(bar, left, GLYPH_UNATTRIBUTED, STYLE_DIM);
    bar_add(bar, reserved_bytes, GLYPH_RESERVED, STYLE_DIM);
}

// The end of its name, such as "MIG 1g.20gb".
static const char *mig_profile(const MigInstance *instance)
{
    return text_or(strstr(text_or(instance->name, ""), "MIG "), "MIG");
}

static void add_instance(Builder *builder, const Gpu *gpu, const MigInstance *instance)
{
    const char *label = arena_printf(&builder->list->arena, "%d/%d", gpu->index, instance->id);
    Meter *meter = add_meter(builder->list, label, instance->total, instance->used, instance->free);
    meter->model = mig_profile(instance);
    meter->warning = obstacle_label(gpu);
    find_owners(builder, meter, gpu, instance->id);
    fill_bar(meter, 0);
}

static const char *message_in_place_of_bar(Arena *arena, const Gpu *gpu)
{
    if (gpu->state != GPU_OK) {
        const char *state = gpu->state == GPU_NO_PERMISSION ? "no permission" : GPU_STATES.items[gpu->state];
        return arena_printf(arena, "%s: %s", state, text_or(gpu->message, "?"));
    }
    if (!gpu->mig_enabled || gpu->free.known)
        return NULL;
    if (gpu->instances_listed == FACT_FALSE)
        return "MIG, ? instances";
    return arena_printf(arena, "MIG, %zu instances", gpu->instances.count);
}

static const char *remark_without_owners(const Gpu *gpu)
{
    if (gpu->processes_listed && gpu->cause == CAUSE_FILE_CACHE)
        return "file cache";
    if (!gpu->processes_listed || gpu->cause != CAUSE_NONE)
        return "?";
    return gpu->stale || gpu->usable == FACT_FALSE ? NULL : "free";
}

static void add_gpu(Builder *builder, const Gpu *gpu)
{
    Arena *arena = &builder->list->arena;
    Meter *meter =
        add_meter(builder->list, arena_printf(arena, "%d", gpu->index), gpu->total, gpu->used, gpu->free);
    meter->model = vendor_short_name(text_or(gpu->name, "?"));
    if (gpu->shared_with_host)
        meter->model = arena_printf(arena, "shared %s", meter->model);
    meter->gpu = gpu;
    meter->message = message_in_place_of_bar(arena, gpu);
    meter->warning = obstacle_label(gpu);
    find_owners(builder, meter, gpu, NO_ID);
    if (meter->owners.count == 0)
        meter->remark = remark_without_owners(gpu);
    fill_bar(meter, gpu->reserved.bytes + gpu->other_host.bytes);
}

static Meter *add_host_meter(MeterList *list, const char *label, const char *remark, Figure total,
                             Figure used)
{
    Meter *meter = add_meter(list, label, total, used, figure_difference(total, used));
    meter->remark = remark;
    if (meter->free.known)
        meter->bar = bar_of_share(used.bytes, total.bytes, STYLE_PLAIN);
    return meter;
}

// A container may show its own used memory beside the whole machine's cache, which is then no part of it.
static void add_host_part(MeterList *list, Meter *meter, const char *name, Figure bytes)
{
    bool is_worth_naming = bytes.bytes > meter->used.bytes / SMALLEST_HOST_PART_FRACTION;
    if (is_worth_naming && bytes.bytes <= meter->used.bytes)
        *SPAN_PUSH(&list->arena, meter->host_parts) = (HostPart){name, bytes};
}

static void add_host(MeterList *list, const Host *host)
{
    Meter *ram = add_host_meter(list, "Host", NULL, host->total, host_used(host));
    add_host_part(list, ram, "ZFS cache", host->zfs_cache);
    add_host_part(list, ram, "huge pages", host->huge_pages);
    if (host->limit.known)
        add_host_meter(list, "Limit", "our cgroup", host->limit, host->limit_used);
    if (host->swap_total.bytes > 0)
        add_host_meter(list, "Swap", NULL, host->swap_total,
                       figure_difference(host->swap_total, host->swap_free));
}

MeterList meter_list_of(const Snapshot *snapshot, const Filter *filter, const Row *selected)
{
    MeterList list = {0};
    Builder builder = {&list, snapshot, selected, user_styles_of(snapshot)};
    FOR_EACH (gpu, snapshot->gpus) {
        if (!filter_shows_gpu(filter, gpu))
            continue;
        add_gpu(&builder, gpu);
        FOR_EACH (instance, gpu->instances)
            if (filter_shows_instance(filter, gpu, instance->id))
                add_instance(&builder, gpu, instance);
    }
    list.gpu_count = list.meters.count;
    add_host(&list, &snapshot->host);
    return list;
}
