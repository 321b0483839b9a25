// Stores each distinct stack, line and site once. Addresses get their names outside the job.
#include "gpumemtop/trace/sites.h"

#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// The last sites are kept for blocks with no stack and no line, so that every block has a site.
enum { MOST_NAMED_SITES = TRACE_MOST_SITES - TRACE_MOST_GPUS * TRACE_MEMORY_COUNT };

void sites_capture_stack(TraceStack *stack)
{
    void *addresses[TRACE_MOST_FRAMES];
    int depth = backtrace(addresses, TRACE_MOST_FRAMES);
    *stack = (TraceStack){.depth = (uint8_t)depth};
    for (int i = 0; i < depth; i++)
        stack->addresses[i] = (uintptr_t)addresses[i];
}

static void describe_module(TraceModule *module, const struct dl_phdr_info *loaded)
{
    module->load_address = loaded->dlpi_addr;
    module->is_program = *loaded->dlpi_name == '\0';
    const char *name = module->is_program ? "/proc/self/exe" : loaded->dlpi_name;
    char *real_path = realpath(name, NULL);
    strncpy(module->path, real_path ? real_path : name, sizeof module->path - 1);
    free(real_path);
    struct stat file;
    if (stat(name, &file) != 0)
        return;
    module->inode = file.st_ino;
    module->modified_ns = trace_nanoseconds(file.st_mtim);
}

static uint8_t module_index(TraceRecord *record, const struct dl_phdr_info *loaded)
{
    uint32_t count = record->head.module_count;
    for (uint32_t i = 0; i < count; i++)
        if (record->modules[i].load_address == loaded->dlpi_addr)
            return (uint8_t)i;
    if (count == TRACE_MOST_MODULES)
        return TRACE_NO_MODULE;
    describe_module(&record->modules[count], loaded);
    record->head.module_count++;
    return (uint8_t)count;
}

static bool contains(const struct dl_phdr_info *loaded, uint64_t address)
{
    for (unsigned i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - loaded->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

typedef struct {
    TraceRecord *record;
    TraceStack *stack;
} ModuleSearch;

static int mark_frames_in_module(struct dl_phdr_info *loaded, size_t size, void *argument)
{
    (void)size;
    ModuleSearch *search = argument;
    for (unsigned i = 0; i < search->stack->depth; i++)
        if (contains(loaded, search->stack->addresses[i]))
            search->stack->modules[i] = module_index(search->record, loaded);
    return 0;
}

static int compare_stacks(const void *a, const void *b)
{
    const TraceStack *first = a;
    const TraceStack *second = b;
    return memcmp(first->addresses, second->addresses, sizeof first->addresses);
}

uint16_t sites_stack(SiteIndex *index, const TraceStack *stack)
{
    TraceRecord *record = index->record;
    TraceStack **found = tfind(stack, &index->stacks, compare_stacks);
    if (found)
        return (uint16_t)(*found - record->stacks);
    if (record->head.stack_count == TRACE_MOST_STACKS)
        return TRACE_NONE;

    TraceStack *added = &record->stacks[record->head.stack_count];
    *added = *stack;
    memset(added->modules, TRACE_NO_MODULE, sizeof added->modules);
    // Not dladdr: it is slow, and waits while another thread runs a library's constructors.
    dl_iterate_phdr(mark_frames_in_module, &(ModuleSearch){record, added});
    if (!tsearch(added, &index->stacks, compare_stacks))
        return TRACE_NONE;
    return (uint16_t)record->head.stack_count++;
}

static int compare_lines(const void *a, const void *b)
{
    const TraceLine *first = a;
    const TraceLine *second = b;
    if (first->number != second->number)
        return first->number < second->number ? -1 : 1;
    return strcmp(first->path, second->path);
}

uint16_t sites_line(SiteIndex *index, const TraceLine *line)
{
    TraceRecord *record = index->record;
    TraceLine **found = tfind(line, &index->lines, compare_lines);
    if (found)
        return (uint16_t)(*found - record->lines);
    if (record->head.line_count == TRACE_MOST_LINES)
        return TRACE_NONE;

    TraceLine *added = &record->lines[record->head.line_count];
    *added = *line;
    if (!tsearch(added, &index->lines, compare_lines))
        return TRACE_NONE;
    return (uint16_t)record->head.line_count++;
}

static int64_t number_of(const TraceSite *site)
{
    return (int64_t)site->stack << 32 | (int64_t)site->line << 16 | site->gpu << 8 | site->memory;
}

static int compare_sites(const void *a, const void *b)
{
    int64_t difference = number_of(a) - number_of(b);
    return (difference > 0) - (difference < 0);
}

TraceSite *sites_site(SiteIndex *index, TraceSite key)
{
    TraceRecord *record = index->record;
    TraceSite **found = tfind(&key, &index->sites, compare_sites);
    if (!found && record->head.site_count >= MOST_NAMED_SITES) {
        key.stack = TRACE_NONE;
        key.line = TRACE_NONE;
        found = tfind(&key, &index->sites, compare_sites);
    }
    if (found)
        return *found;

    TraceSite *added = &record->sites[record->head.site_count];
    *added = (TraceSite){.stack = key.stack, .line = key.line, .gpu = key.gpu, .memory = key.memory};
    if (!tsearch(added, &index->sites, compare_sites))
        return NULL;
    record->head.site_count++;
    return added;
}
