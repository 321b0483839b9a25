// Parses maps and smaps, which a running process can change while we read.
#include "gpumemtop/host/maps_parser.h"

#include "gpumemtop/base/size.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/vendor.h"

#include <string.h>
#include <sys/param.h>

// Far above PATH_MAX with every byte escaped; the rest of a longer name is dropped.
enum { MAX_LINE_BYTES = 65536 };

// [vsyscall] lies above this: it is in the file but not in VIRT.
#define USER_SPACE_END (UINT64_C(1) << 63)

// Hand-rolled because strtoull took half of the time of a whole parse.
static const char *read_address(const char *text, uint64_t *address)
{
    *address = 0;
    for (;; text++) {
        if (*text >= '0' && *text <= '9')
            *address = *address << 4 | (uint64_t)(*text - '0');
        else if (*text >= 'a' && *text <= 'f')
            *address = *address << 4 | (uint64_t)(*text - 'a' + 10);
        else
            return text;
    }
}

static const char *skip_field(const char *text)
{
    while (*text && *text != ' ')
        text++;
    while (*text == ' ')
        text++;
    return text;
}

static void read_heading(MappingList *list, uint64_t start, const char *text)
{
    uint64_t end = 0;
    text = read_address(text, &end);
    const Mapping *last = list->count ? &list->items[list->count - 1] : NULL;
    // A process that changes its mappings during the read makes lines overlap.
    start = MAX(start, last ? last->end : 0);
    list->in_entry = start < end && end <= USER_SPACE_END && *text == ' ' && strnlen(text, 5) == 5;
    if (list->in_entry && list->count == MAX_MAPPINGS) {
        list->too_many = true;
        list->in_entry = false;
    }
    if (!list->in_entry)
        return;
    Mapping mapping = {.start = start, .end = end};
    memcpy(mapping.permissions, text + 1, 4);
    const char *name = skip_field(skip_field(skip_field(skip_field(text + 1))));
    if (!*name) {
        mapping.name = "";
    } else if (last && strcmp(last->name, name) == 0) {
        mapping.name = last->name;
        mapping.gpu_file = last->gpu_file;
    } else {
        mapping.name = arena_string(&list->names, name);
        mapping.gpu_file = vendor_file_of(name);
    }
    *ARRAY_PUSH(*list) = mapping;
}

static uint64_t read_kibibytes(const char *line, const Mapping *mapping)
{
    uint64_t kibibytes = strtoull(skip_field(line), NULL, 10);
    return MIN(kibibytes, mapping_bytes(mapping) / KIB) * KIB;
}

static void read_detail(Mapping *mapping, const char *line)
{
    if (text_starts_with(line, "Rss:"))
        mapping->rss_bytes = read_kibibytes(line, mapping);
    else if (text_starts_with(line, "Swap:"))
        mapping->swap_bytes = read_kibibytes(line, mapping);
    else if (text_starts_with(line, "VmFlags:"))
        mapping->noreserve = strstr(line, " nr") != NULL;
}

static void read_line(MappingList *list)
{
    const char *line = buffer_text(&list->line);
    uint64_t start = 0;
    const char *after = read_address(line, &start);
    if (after != line && *after == '-')
        read_heading(list, start, after + 1);
    else if (list->in_entry)
        read_detail(&list->items[list->count - 1], line);
    buffer_truncate(&list->line, 0);
}

void mappings_feed(MappingList *list, const char *text, size_t length)
{
    while (length) {
        const char *newline = memchr(text, '\n', length);
        size_t piece = newline ? (size_t)(newline - text) : length;
        buffer_append(&list->line, text, MIN(piece, MAX_LINE_BYTES - list->line.length));
        if (!newline)
            return;
        read_line(list);
        text = newline + 1;
        length -= piece + 1;
    }
}

void mappings_finish(MappingList *list)
{
    if (list->line.length)
        read_line(list);
}

void mappings_free(MappingList *list)
{
    free(list->items);
    arena_free(&list->names);
    buffer_free(&list->line);
    *list = (MappingList){0};
}
