#include "gpumemtop/model/fit.h"

#include "gpumemtop/base/text.h"

#include <string.h>

static void add_place(PlaceList *places, const Filter *filter, Place place, Figure free)
{
    FOR_EACH (present, *places)
        if (present->gpu == place.gpu && present->instance == place.instance)
            return;
    place.free_bytes = free.bytes;
    if (free.known && place.uuid && filter_shows_instance(filter, place.gpu, place.instance))
        *ARRAY_PUSH(*places) = place;
}

static void add_instance(PlaceList *places, const Filter *filter, const Gpu *gpu, const MigInstance *instance)
{
    add_place(places, filter, (Place){gpu, instance->id, instance->uuid, 0}, instance->free);
}

// Under MIG a job gets an instance, never the whole GPU.
static void add_gpu(PlaceList *places, const Filter *filter, const Gpu *gpu)
{
    FOR_EACH (instance, gpu->instances)
        add_instance(places, filter, gpu, instance);
    if (!gpu->mig_enabled)
        add_place(places, filter, (Place){gpu, NO_ID, gpu->uuid, 0}, gpu->free);
}

static bool add_visible(PlaceList *places, const Snapshot *snapshot, const Filter *filter, const char *item)
{
    uint64_t index = 0;
    bool is_index = text_to_number(item, MAX_GPUS, &index);
    FOR_EACH (gpu, snapshot->gpus) {
        if (is_index ? (int32_t)index == gpu->index : uuid_matches(gpu->uuid, item, strlen(item))) {
            add_gpu(places, filter, gpu);
            return true;
        }
        FOR_EACH (instance, gpu->instances) {
            if (uuid_matches(instance->uuid, item, strlen(item))) {
                add_instance(places, filter, gpu, instance);
                return true;
            }
        }
    }
    return false;
}

static int most_free_first(const void *a, const void *b)
{
    const Place *first = a;
    const Place *second = b;
    if (first->free_bytes != second->free_bytes)
        return COMPARE(second->free_bytes, first->free_bytes);
    return first->gpu != second->gpu ? COMPARE(first->gpu->index, second->gpu->index)
                                     : COMPARE(first->instance, second->instance);
}

PlaceList fit_places(const Snapshot *snapshot, const Filter *filter, const char *visible_devices)
{
    PlaceList places = {0};
    if (visible_devices) {
        // Like CUDA, stop at the first entry that names no device.
        char *copy = alloc_string(visible_devices);
        for (char *rest = copy;
             rest && add_visible(&places, snapshot, filter, text_trim(strsep(&rest, ",")));)
            ;
        free(copy);
    } else {
        FOR_EACH (gpu, snapshot->gpus)
            add_gpu(&places, filter, gpu);
    }
    ARRAY_SORT(places, most_free_first);
    return places;
}

bool fit_indices_are_ambiguous(const Snapshot *snapshot, const char *visible_devices,
                               const char *device_order)
{
    if (!visible_devices || *visible_devices < '0' || *visible_devices > '9' ||
        text_equal(device_order, "PCI_BUS_ID"))
        return false;
    const char *first_name = NULL;
    FOR_EACH (gpu, snapshot->gpus) {
        first_name = text_or(first_name, gpu->name);
        if (gpu->name && !text_equal(gpu->name, first_name))
            return true;
    }
    return false;
}
