// Many small allocations that are freed together. A zeroed Arena is empty.
#pragma once

#include "gpumemtop/base/alloc.h"

typedef struct {
    struct ArenaChunk *newest;
} Arena;

void *arena_zeroed(Arena *arena, size_t count, size_t size);
// Copies the text. NULL stays NULL.
const char *arena_string(Arena *arena, const char *text);
// Copies text from outside the program, and cleans it as text_cleaned does. NULL and empty text give NULL.
const char *arena_cleaned(Arena *arena, const char *raw);
const char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Returns `items`, or a larger copy of them, with room for one more, which is zeroed.
void *arena_extend(Arena *arena, const void *items, size_t count, size_t item_size);
// The same, and copies `item` into that room.
void *arena_append(Arena *arena, const void *items, size_t count, const void *item, size_t item_size);
void arena_free(Arena *arena);

// An array that lives in an arena.
#define SPAN(Type)                                                                                           \
    struct {                                                                                                 \
        __typeof__(Type) *items;                                                                             \
        size_t count;                                                                                        \
    }

// Yields a pointer to a new, zeroed last item. The span must have started empty, and grown only by SPAN_PUSH
// and SPAN_APPEND, because its capacity is worked out from its count.
#define SPAN_PUSH(arena, span)                                                                               \
    ((span).items = arena_extend(arena, (span).items, (span).count, ITEM_SIZE(span)),                        \
     &(span).items[(span).count++])

// Appends a copy of a variable. Unlike SPAN_PUSH, it also works for a span of const items.
#define SPAN_APPEND(arena, span, item)                                                                       \
    do {                                                                                                     \
        __typeof__((span).items) appended = &(item);                                                         \
        (span).items = arena_append(arena, (span).items, (span).count, appended, ITEM_SIZE(span));           \
        (span).count++;                                                                                      \
    } while (0)
