// Hands out memory from the end of the newest chunk, and adds a chunk when that is full.
#include "gpumemtop/base/arena.h"

#include "gpumemtop/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { CHUNK_BYTES = 8192, ALIGNMENT = 8 };

typedef struct ArenaChunk {
    struct ArenaChunk *older;
    size_t used, size;
    char bytes[];
} ArenaChunk;

void *arena_zeroed(Arena *arena, size_t count, size_t size)
{
    size_t needed = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; // rounded up
    ArenaChunk *chunk = arena->newest;
    if (!chunk || chunk->size - chunk->used < needed) {
        size_t room = MAX(needed, CHUNK_BYTES);
        chunk = alloc_checked(malloc(sizeof *chunk + room));
        *chunk = (ArenaChunk){.older = arena->newest, .size = room};
        arena->newest = chunk;
    }
    char *start = chunk->bytes + chunk->used;
    chunk->used += needed;
    return memset(start, 0, needed);
}

const char *arena_string(Arena *arena, const char *text)
{
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    return memcpy(arena_zeroed(arena, size, 1), text, size);
}

const char *arena_cleaned(Arena *arena, const char *raw)
{
    if (!raw || !*raw)
        return NULL;
    char *clean = text_cleaned(raw, strlen(raw));
    const char *copy = arena_string(arena, clean);
    free(clean);
    return copy;
}

const char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        text = NULL;
    const char *copy = arena_string(arena, alloc_checked(text));
    free(text);
    return copy;
}

void *arena_extend(Arena *arena, const void *items, size_t count, size_t item_size)
{
    if (count == 0)
        return arena_zeroed(arena, 1, item_size);
    // The capacity is not stored. It doubles from 1, so the span is full when its count is a power of two.
    if (!powerof2(count))
        return (void *)items;
    void *grown = arena_zeroed(arena, 2 * count, item_size);
    return memcpy(grown, items, count * item_size);
}

void *arena_append(Arena *arena, const void *items, size_t count, const void *item, size_t item_size)
{
    char *extended = arena_extend(arena, items, count, item_size);
    memcpy(extended + count * item_size, item, item_size);
    return extended;
}

void arena_free(Arena *arena)
{
    while (arena->newest) {
        ArenaChunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}
