// Lists the places that a job may use, ranks them, and finds who holds their memory.
#include "gpumemtop/model/fit.h"

#include "gpumemtop/base/text.h"

#include <ctype.h>
#include <string.h>

static int largest_first(const void *a, const void *b)
{
    const PlaceUse *first = a;
    const PlaceUse *second = b;
    return COMPARE(second->bytes, first->bytes);
}

static void find_uses(Fit *fit, Place *place)
{
    FOR_EACH (process, fit->snapshot->processes) {
        uint64_t bytes = process_bytes_on(process, place->gpu->index, place->instance);
        if (bytes > 0)
            *SPAN_PUSH(&fit->arena, place->uses) = (PlaceUse){process, bytes};
    }
    ARRAY_SORT(place->uses, largest_first);
}

static bool has_place(const Fit *fit, const Gpu *gpu, int32_t instance)
{
    FOR_EACH (place, fit->places)
        if (place->gpu == gpu && place->instance == instance)
            return true;
    return false;
}

// A script puts what we print into a command line, and another host may have sent any text as a UUID.
static bool is_harmless_uuid(const char *uuid)
{
    if (!uuid || !isalnum((unsigned char)*uuid))
        return false;
    for (const char *letter = uuid; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-' && *letter != '/')
            return false;
    return true;
}

static void add_place(Fit *fit, const Gpu *gpu, int32_t instance, const char *uuid, Figure free,
                      Figure capacity)
{
    if (!free.known || !is_harmless_uuid(uuid))
        return;
    if (!filter_shows_instance(fit->request.filter, gpu, instance) || has_place(fit, gpu, instance))
        return;
    Place *place = SPAN_PUSH(&fit->arena, fit->places);
    *place = (Place){.gpu = gpu,
                     .instance = instance,
                     .uuid = uuid,
                     .free_bytes = free.bytes,
                     .missing_bytes = size_minus(fit->request.bytes, free.bytes),
                     .capacity_bytes = capacity.bytes,
                     .is_usable = gpu_counts_as_usable(gpu),
                     .activity = place_activity(fit->snapshot, gpu, instance)};
    find_uses(fit, place);
    if (!place->is_usable)
        return;
    fit->usable_count++;
    place->is_suitable =
        place->missing_bytes == 0 && (!fit->request.idle_only || place->activity == PLACE_IDLE);
    if (place->is_suitable)
        fit->suitable_count++;
}

static void leave_out_if_unusable(Fit *fit, const Gpu *gpu)
{
    if (gpu_counts_as_usable(gpu) || !filter_shows_gpu(fit->request.filter, gpu))
        return;
    FOR_EACH (earlier, fit->left_out)
        if (*earlier == gpu)
            return;
    *SPAN_PUSH(&fit->arena, fit->left_out) = gpu;
}

// Under MIG a job gets an instance, never the whole GPU.
static void add_gpu(Fit *fit, const Gpu *gpu)
{
    leave_out_if_unusable(fit, gpu);
    FOR_EACH (instance, gpu->instances)
        add_place(fit, gpu, instance->id, filter_instance_uuid(fit->request.filter, gpu, instance),
                  instance->free, instance->total);
    if (!gpu->mig_enabled)
        add_place(fit, gpu, NO_ID, gpu->uuid, gpu->free,
                  figure_difference(gpu->total, figure_of(gpu->reserved.bytes)));
}

static bool entry_names_gpu(const char *entry, const Gpu *gpu)
{
    uint64_t index = 0;
    if (text_to_number(entry, MAX_GPUS, &index))
        return (int32_t)index == gpu->index;
    return uuid_matches(gpu->uuid, entry, strlen(entry));
}

// Adds the device that one entry of CUDA_VISIBLE_DEVICES names. Returns false if it names none.
static bool add_named_device(Fit *fit, const char *entry)
{
    FOR_EACH (gpu, fit->snapshot->gpus) {
        if (entry_names_gpu(entry, gpu)) {
            add_gpu(fit, gpu);
            return true;
        }
        FOR_EACH (instance, gpu->instances) {
            const char *uuid = gpu_list_instance_uuid(entry, gpu, instance);
            if (uuid) {
                leave_out_if_unusable(fit, gpu);
                add_place(fit, gpu, instance->id, uuid, instance->free, instance->total);
                return true;
            }
        }
    }
    return false;
}

static void add_visible_devices(Fit *fit)
{
    if (!fit->request.visible_devices) {
        FOR_EACH (gpu, fit->snapshot->gpus)
            add_gpu(fit, gpu);
        return;
    }
    char *list = alloc_string(fit->request.visible_devices);
    for (char *rest = list; rest;) {
        const char *entry = text_trim(strsep(&rest, ","));
        // Like CUDA, stop at the first entry that names no device.
        if (!add_named_device(fit, entry))
            break;
    }
    free(list);
}

static int best_first(const void *a, const void *b)
{
    const Place *first = a;
    const Place *second = b;
    if (first->is_suitable != second->is_suitable)
        return first->is_suitable ? -1 : 1;
    if (first->is_usable != second->is_usable)
        return first->is_usable ? -1 : 1;
    if (first->free_bytes != second->free_bytes)
        return COMPARE(second->free_bytes, first->free_bytes);
    if (first->gpu != second->gpu)
        return COMPARE(first->gpu->index, second->gpu->index);
    return COMPARE(first->instance, second->instance);
}

static bool has_different_models(const Snapshot *snapshot)
{
    const char *first_name = NULL;
    FOR_EACH (gpu, snapshot->gpus) {
        first_name = text_or(first_name, gpu->name);
        if (gpu->name && !text_equal(gpu->name, first_name))
            return true;
    }
    return false;
}

static bool indices_are_ambiguous(const Snapshot *snapshot, const FitRequest *request)
{
    bool was_given_indices = request->visible_devices && isdigit((unsigned char)request->visible_devices[0]);
    bool uses_indices = was_given_indices || request->by_index;
    bool in_bus_order = text_equal(request->device_order, "PCI_BUS_ID");
    return uses_indices && !in_bus_order && has_different_models(snapshot);
}

Fit fit_find(const Snapshot *snapshot, const FitRequest *request)
{
    Fit fit = {.snapshot = snapshot, .request = *request};
    fit.no_figures_reason = filter_why_no_figures(request->filter, snapshot);
    if (fit.no_figures_reason)
        return fit;
    add_visible_devices(&fit);
    ARRAY_SORT(fit.places, best_first);
    fit.fits = fit.suitable_count >= request->gpu_count;
    fit.indices_are_ambiguous = indices_are_ambiguous(snapshot, request);
    return fit;
}

bool fit_awaits_verdict(const Fit *fit)
{
    size_t count = 0;
    FOR_EACH (place, fit->places) {
        bool may_be_idle = place->is_usable && place->missing_bytes == 0 && place->activity == PLACE_QUIET;
        if (place->is_suitable || may_be_idle)
            count++;
    }
    return !fit->fits && count >= fit->request.gpu_count;
}

bool fit_is_possible(const Fit *fit)
{
    size_t count = 0;
    FOR_EACH (place, fit->places)
        if (place->capacity_bytes >= fit->request.bytes)
            count++;
    // We don't know the size of a GPU that has failed.
    FOR_EACH (gpu, fit->left_out)
        if (gpu_has_failed(*gpu))
            count++;
    return count >= fit->request.gpu_count;
}

void fit_free(Fit *fit)
{
    arena_free(&fit->arena);
    *fit = (Fit){0};
}
