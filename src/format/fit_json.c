// The result of `fit` as JSON.
#include "gpumemtop/format/command_json.h"

#include "gpumemtop/base/json.h"
#include "gpumemtop/base/text.h"

static json_t *json_of_use(const PlaceUse *use)
{
    const JsonMember members[] = {
        {"pid", json_integer(use->process->pid)},
        {"user", json_of_text(use->process->user)},
        {"name", json_of_text(use->process->name)},
        {"bytes", json_of_bytes(use->bytes)},
    };
    return json_of_members(members, COUNT_OF(members));
}

static json_t *json_of_idleness(PlaceActivity activity)
{
    bool is_known = activity == PLACE_IDLE || activity == PLACE_BUSY;
    return is_known ? json_boolean(activity == PLACE_IDLE) : json_null();
}

static json_t *json_of_usability(const Gpu *gpu)
{
    return gpu->usable == FACT_UNKNOWN ? json_null() : json_boolean(gpu->usable == FACT_TRUE);
}

static json_t *json_of_place(const Place *place)
{
    json_t *processes = json_array();
    FOR_EACH (use, place->uses)
        json_array_append_new(processes, json_of_use(use));
    const JsonMember members[] = {
        {"index", json_integer(place->gpu->index)},
        {"instance", json_of_id(place->instance)},
        {"uuid", json_string(place->uuid)},
        {"free_bytes", json_of_bytes(place->free_bytes)},
        {"fits", json_boolean(place->is_suitable)},
        {"usable", json_of_usability(place->gpu)},
        {"unusable_reason", json_of_text(OBSTACLES.items[place->gpu->obstacle])},
        {"idle", json_of_idleness(place->activity)},
        {"missing_bytes", json_of_bytes(place->missing_bytes)},
        {"processes", processes},
    };
    return json_of_members(members, COUNT_OF(members));
}

static json_t *json_of_places(const Fit *fit)
{
    json_t *places = json_array();
    FOR_EACH (place, fit->places)
        json_array_append_new(places, json_of_place(place));
    return places;
}

static json_t *json_of_fit(const Fit *fit)
{
    json_t *chosen = json_array();
    json_t *indices = json_array();
    for (size_t i = 0; fit->fits && i < fit->request.gpu_count; i++) {
        json_array_append_new(chosen, json_string(fit->places.items[i].uuid));
        json_array_append_new(indices, json_integer(fit->places.items[i].gpu->index));
    }
    const JsonMember members[] = {
        {"size_bytes", json_of_bytes(fit->request.bytes)},
        {"count", json_of_bytes(fit->request.gpu_count)},
        {"fits", json_boolean(fit->fits)},
        {"uuids", chosen},
        {"indices", indices},
        {"gpus", json_of_places(fit)},
    };
    return json_of_members(members, COUNT_OF(members));
}

void format_fit_json(const Fit *fit, Buffer *out)
{
    json_write_line(json_of_fit(fit), out);
}

static json_t *json_of_host(const HostFit *host, const HostMoment *now)
{
    Buffer status = {0};
    if (!host_state_is_current(host->host, now->time_ms))
        link_text_status(host->host, now, &status);
    const JsonMember members[] = {
        {"hostname", json_string(host->host->name)},
        {"fits", host->has_figures ? json_boolean(host->fit.fits) : json_null()},
        {"message", json_of_text(text_or(status.bytes, host->fit.no_figures_reason))},
        {"gpus", host->has_figures ? json_of_places(&host->fit) : json_array()},
    };
    buffer_free(&status);
    return json_of_members(members, COUNT_OF(members));
}

void format_host_fits_json(const FitRequest *request, const HostFits *fits, const HostMoment *now,
                           Buffer *out)
{
    const HostFit *best = fits->items;
    json_t *result = json_of_fit(best->has_figures ? &best->fit : &(Fit){.request = *request});
    json_t *hosts = json_array();
    FOR_EACH (host, *fits)
        json_array_append_new(hosts, json_of_host(host, now));
    const JsonMember members[] = {
        {"hostname", json_of_text(best->has_figures ? best->host->name : NULL)},
        {"hosts", hosts},
    };
    json_add_members(result, members, COUNT_OF(members));
    json_write_line(result, out);
}
