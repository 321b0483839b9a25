// Writes splits as JSON. split_read.c reads the same keys.
#include "gpumemtop/log/split_json.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <string.h>

static json_t *json_of_place(const CodePlace *place, bool short_command)
{
    bool shows_folder = !short_command && place->path && strchr(place->path, '/');
    const JsonMember members[] = {
        {"function", json_of_text(place->function)},
        {"file", json_of_text(place->path ? text_base_name(place->path) : NULL)},
        {"line", place->line > 0 ? json_integer(place->line) : json_null()},
        {"path", json_of_text(shows_folder ? place->path : NULL)},
    };
    return json_of_members(members, COUNT_OF(members));
}

static json_t *json_of_site(const CallSite *site, bool short_command)
{
    json_t *object = json_of_place(site->code.count > 0 ? site->code.items : &(CodePlace){0}, short_command);
    json_t *callers = json_array();
    for (size_t i = 1; i < site->code.count; i++)
        json_array_append_new(callers, json_of_place(&site->code.items[i], short_command));
    const JsonMember members[] = {
        {"callers", callers},
        {"python", site->python.path ? json_of_place(&site->python, short_command) : json_null()},
        {"owner", json_of_text(site->owner)},
        {"library", json_of_text(site->library)},
    };
    json_add_members(object, members, COUNT_OF(members));
    return object;
}

static json_t *json_of_sites(const Holdings *holdings, bool short_command)
{
    json_t *sites = json_array();
    FOR_EACH (share, holdings->sites) {
        json_t *object = json_of_site(&share->site, short_command);
        const JsonMember members[] = {
            {"bytes", json_of_bytes(share->bytes)},
            {"blocks", json_of_bytes(share->blocks)},
            {"growth_bytes_per_second", json_of_real(share->growth)},
        };
        json_add_members(object, members, COUNT_OF(members));
        json_array_append_new(sites, object);
    }
    return sites;
}

static json_t *json_of_owners(const Holdings *holdings)
{
    json_t *owners = json_array();
    FOR_EACH (owner, holdings->owners) {
        const JsonMember members[] = {
            {"library", json_of_text(owner->library)},
            {"name", json_of_text(owner->name)},
            {"bytes", json_of_bytes(owner->bytes)},
            {"blocks", json_of_bytes(owner->blocks)},
        };
        json_array_append_new(owners, json_of_members(members, COUNT_OF(members)));
    }
    return owners;
}

static json_t *json_of_holdings(const GpuSplit *split, HoldingsKind kind, bool short_command)
{
    const Holdings *holdings = &split->holdings[kind];
    if (kind == HOLDINGS_RESET && split->moment != MOMENT_EXIT)
        return json_null();
    const JsonMember members[] = {
        {"bytes", json_of_bytes(holdings->bytes)},
        {"owners", json_of_owners(holdings)},
        {"sites", json_of_sites(holdings, short_command)},
    };
    return json_of_members(members, COUNT_OF(members));
}

static json_t *json_of_neighbors(const Failure *failure)
{
    if (!failure->neighbors_known)
        return json_null();
    json_t *neighbors = json_array();
    FOR_EACH (neighbor, failure->neighbors) {
        const JsonMember members[] = {
            {"pid", json_integer(neighbor->pid)},
            {"user", json_of_text(neighbor->user)},
            {"name", json_of_text(neighbor->name)},
            {"gpu_bytes", json_of_figure(neighbor->bytes)},
            {"same_command", json_boolean(neighbor->is_of_command)},
        };
        json_array_append_new(neighbors, json_of_members(members, COUNT_OF(members)));
    }
    return neighbors;
}

static json_t *json_of_failures(const GpuSplit *split, bool short_command)
{
    json_t *failures = json_array();
    FOR_EACH (failure, split->failures) {
        const JsonMember members[] = {
            {"time", json_string(clock_iso_text(failure->time_ms).text)},
            {"requested_bytes", json_of_figure(failure->requested)},
            {"free_bytes", json_of_figure(failure->free)},
            {"gpu_bytes", json_of_figure(failure->held)},
            {"total_bytes", json_of_figure(failure->gpu_total)},
            {"call", json_of_text(failure->call)},
            {"pinned", json_boolean(failure->is_of_host)},
            {"attempts", json_of_bytes(failure->attempts)},
            {"outcome", json_of_text(FAILURE_OUTCOMES.items[failure->outcome])},
            {"site", json_of_site(&failure->site, short_command)},
            {"others", json_of_neighbors(failure)},
        };
        json_array_append_new(failures, json_of_members(members, COUNT_OF(members)));
    }
    return failures;
}

static json_t *json_of_parts(const GpuSplit *split)
{
    json_t *parts = json_array();
    for (size_t part = 0; part < SPLIT_PART_COUNT; part++) {
        const JsonMember members[] = {
            {"name", json_string(SPLIT_PARTS.items[part])},
            {"bytes", json_of_figure(split->parts[part])},
        };
        json_array_append_new(parts, json_of_members(members, COUNT_OF(members)));
    }
    return parts;
}

static json_t *json_of_split(const GpuSplit *split, bool short_command)
{
    const JsonMember not_counted[] = {
        {"arrays", json_of_bytes(split->array_count)},
        {"imports", json_of_bytes(split->import_count)},
    };
    const JsonMember members[] = {
        {"pid", json_integer(split->pid)},
        {"name", json_of_text(split->name)},
        {"command", json_of_text(short_command ? split->name : split->command)},
        {"rank", json_of_text(split->rank)},
        {"gpu", json_of_id(split->gpu_index)},
        {"moment", json_string(MOMENTS.items[split->moment])},
        {"gpu_bytes", json_of_figure(split_total(split))},
        {"estimated", json_boolean(split->is_estimate)},
        {"parts", json_of_parts(split)},
        {"owners", json_of_owners(&split->holdings[HOLDINGS_DEVICE])},
        {"sites", json_of_sites(&split->holdings[HOLDINGS_DEVICE], short_command)},
        {"managed", json_of_holdings(split, HOLDINGS_MANAGED, short_command)},
        {"pinned", json_of_holdings(split, HOLDINGS_PINNED, short_command)},
        {"reset", json_of_holdings(split, HOLDINGS_RESET, short_command)},
        {"not_counted", json_of_members(not_counted, COUNT_OF(not_counted))},
        {"failures", json_of_failures(split, short_command)},
        {"failure_count", json_of_bytes(split->failure_count)},
    };
    return json_of_members(members, COUNT_OF(members));
}

json_t *json_of_splits(GpuSplits splits, bool short_command)
{
    json_t *array = json_array();
    FOR_EACH (split, splits)
        json_array_append_new(array, json_of_split(split, short_command));
    return array;
}

void board_write(GpuSplits splits, BoardProblems problems, int64_t time_ms, bool short_command, Buffer *out)
{
    json_t *problem_list = json_array();
    FOR_EACH (problem, problems) {
        const JsonMember members[] = {{"pid", json_of_id(problem->pid)},
                                      {"text", json_string(problem->text)}};
        json_array_append_new(problem_list, json_of_members(members, COUNT_OF(members)));
    }
    const JsonMember members[] = {
        {"time", json_string(clock_iso_text(time_ms).text)},
        {"trace", json_of_splits(splits, short_command)},
        {"problems", problem_list},
    };
    json_write_line(json_of_members(members, COUNT_OF(members)), out);
}
