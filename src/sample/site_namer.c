// Reads the new modules, stacks and lines of a record, and looks up the addresses of each module together.
#include "gpumemtop/sample/site_namer.h"

typedef struct {
    TraceStack traced;
    Frames frames;
} NewStack;

typedef SPAN(NewStack) NewStacks;

static void read_modules(SiteNamer *namer, size_t count)
{
    while (namer->modules.count < count) {
        TraceModule module = trace_file_read_module(namer->file, namer->slot, (unsigned)namer->modules.count);
        *ARRAY_PUSH(namer->modules) = module;
        *ARRAY_PUSH(namer->module_paths) = arena_cleaned(namer->arena, module.path);
    }
}

static void read_lines(SiteNamer *namer, size_t count)
{
    while (namer->lines.count < count) {
        TraceLine line = trace_file_read_line(namer->file, namer->slot, (unsigned)namer->lines.count);
        *ARRAY_PUSH(namer->lines) = (CodePlace){.function = arena_cleaned(namer->arena, line.function),
                                                .path = arena_cleaned(namer->arena, line.path),
                                                .line = line.number};
    }
}

static NewStack read_stack(const SiteNamer *namer, size_t index, Arena *scratch)
{
    NewStack stack = {.traced = trace_file_read_stack(namer->file, namer->slot, (unsigned)index)};
    for (size_t i = 0; i < stack.traced.depth; i++) {
        Frame *frame = SPAN_PUSH(scratch, stack.frames);
        size_t module = stack.traced.modules[i];
        if (module >= namer->modules.count)
            continue;
        frame->module_path = namer->module_paths.items[module];
        frame->is_program = namer->modules.items[module].is_program;
    }
    return stack;
}

static int compare_lookups(const void *a, const void *b)
{
    return COMPARE(((const Lookup *)a)->offset, ((const Lookup *)b)->offset);
}

static void look_up_in_module(SiteNamer *namer, size_t module_index, NewStacks stacks)
{
    const TraceModule *module = &namer->modules.items[module_index];
    ARRAY(Lookup) lookups = {0};
    typedef struct {
        Frame *frame;
        Lookup lookup;
    } Wanted;
    ARRAY(Wanted) wanted = {0};
    FOR_EACH (stack, stacks) {
        for (size_t i = 0; i < stack->frames.count; i++) {
            if (stack->traced.modules[i] != module_index || !call_site_needs_places(stack->frames, i))
                continue;
            // A return address may be on the next line. The byte before it is in the call.
            Lookup lookup = {.offset = stack->traced.addresses[i] - module->load_address - 1};
            *ARRAY_PUSH(wanted) = (Wanted){&stack->frames.items[i], lookup};
            IndexRange found = ARRAY_FIND(lookups, &lookup, compare_lookups);
            if (found.count == 0)
                *ARRAY_INSERT(lookups, found.first) = lookup;
        }
    }
    addr2line_look_up(namer->tool, module, lookups.items, lookups.count, namer->arena);
    FOR_EACH (each, wanted)
        each->frame->places = lookups.items[ARRAY_FIND(lookups, &each->lookup, compare_lookups).first].places;
    ARRAY_FREE(wanted);
    ARRAY_FREE(lookups);
}

static void read_stacks(SiteNamer *namer, size_t count)
{
    Arena scratch = {0};
    NewStacks stacks = {0};
    for (size_t index = namer->stacks.count; index < count; index++) {
        NewStack stack = read_stack(namer, index, &scratch);
        SPAN_APPEND(&scratch, stacks, stack);
    }
    for (size_t module = 0; module < namer->modules.count; module++)
        look_up_in_module(namer, module, stacks);
    FOR_EACH (stack, stacks)
        *ARRAY_PUSH(namer->stacks) = call_site_of(namer->arena, stack->frames);
    arena_free(&scratch);
}

static void read_identity(SiteNamer *namer)
{
    TraceIdentity identity = trace_file_read_identity(namer->file, namer->slot);
    namer->sites.name = arena_cleaned(namer->arena, identity.name);
    namer->sites.rank = arena_cleaned(namer->arena, identity.rank);
    namer->sites.command = arena_cleaned(namer->arena, identity.command);
}

void site_namer_catch_up(SiteNamer *namer, const TraceCopy *copy)
{
    if (!namer->sites.name && copy->head.state != TRACE_STARTING)
        read_identity(namer);
    read_modules(namer, copy->head.module_count);
    read_lines(namer, copy->head.line_count);
    read_stacks(namer, copy->head.stack_count);
    for (size_t index = namer->sites.of_site.count; index < copy->sites.count; index++) {
        const TraceSite *traced = &copy->sites.items[index];
        CallSite site = {.owner = SITE_OWNER_UNKNOWN};
        if (traced->stack < namer->stacks.count)
            site = namer->stacks.items[traced->stack];
        if (traced->line < namer->lines.count)
            site.python = namer->lines.items[traced->line];
        named_sites_add(&namer->sites, traced, site);
    }
}

void site_namer_free(SiteNamer *namer)
{
    ARRAY_FREE(namer->module_paths);
    ARRAY_FREE(namer->modules);
    ARRAY_FREE(namer->stacks);
    ARRAY_FREE(namer->lines);
    named_sites_free(&namer->sites);
}
