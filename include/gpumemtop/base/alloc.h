// Allocation that ends the program when memory runs out, and growable arrays on top of it.
#pragma once

#include <stddef.h>
#include <stdlib.h>

// Returns `allocation`, or ends the program if that is NULL.
void *alloc_checked(void *allocation);
void *alloc_zeroed(size_t count, size_t size);
char *alloc_string(const char *text);

// Returns `items`, which may have moved, with room for one more item. That item is zeroed.
void *array_extend(void *items, size_t count, size_t *capacity, size_t item_size);

// qsort that accepts the null pointer of an empty array.
void array_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));

typedef struct {
    size_t first, count;
} IndexRange;

// In a sorted array, the items for which `compare(key, item)` gives 0. If there are none, `first` is the
// place where one would be inserted.
// It is inline so that `compare` is inlined too: a sample searches for every process several times.
static inline IndexRange array_find(const void *items, size_t count, size_t item_size, const void *key,
                                    int (*compare)(const void *key, const void *item))
{
    const char *bytes = items;
    size_t first = 0;
    size_t search_end = count;
    while (first < search_end) {
        size_t middle = first + (search_end - first) / 2;
        if (compare(key, bytes + middle * item_size) > 0)
            first = middle + 1;
        else
            search_end = middle;
    }
    size_t end = first;
    while (end < count && compare(key, bytes + end * item_size) == 0)
        end++;
    return (IndexRange){first, end - first};
}

// Moves the items from `position` onwards up by one place, which overwrites the last item. Returns the gap
// that this leaves, zeroed.
void *array_open_gap(void *items, size_t count, size_t item_size, size_t position);

// A growable array. A zeroed one is empty. Adding an item can move all the others.
#define ARRAY(Type)                                                                                          \
    struct {                                                                                                 \
        __typeof__(Type) *items;                                                                             \
        size_t count, capacity;                                                                              \
    }

#define ITEM_SIZE(array) sizeof(__typeof__(*(array).items))

// Yields a pointer to a new, zeroed last item.
#define ARRAY_PUSH(array)                                                                                    \
    ((array).items = array_extend((array).items, (array).count, &(array).capacity, ITEM_SIZE(array)),        \
     &(array).items[(array).count++])

// The same, but the new item is at `position`.
#define ARRAY_INSERT(array, position)                                                                        \
    ((void)ARRAY_PUSH(array),                                                                                \
     (__typeof__((array).items))array_open_gap((array).items, (array).count, ITEM_SIZE(array), position))

// The empty case is spelled out for the static analyzer, which does not always follow array_find's loops.
#define ARRAY_FIND(array, key, compare)                                                                      \
    ((array).count == 0 ? (IndexRange){0}                                                                    \
                        : array_find((array).items, (array).count, ITEM_SIZE(array), key, compare))

#define ARRAY_SORT(array, compare) array_sort((array).items, (array).count, ITEM_SIZE(array), compare)

#define ARRAY_FREE(array) (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

// Loops with `item` as a pointer to each item of an ARRAY or a SPAN in turn.
#define FOR_EACH(item, array)                                                                                \
    for (__typeof__ (&*(array).items)(item) = (array).items;                                                 \
         (item) && (item) < (array).items + (array).count; (item)++)

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

// -1 if a < b, 0 if they are equal, and 1 if a > b. Unlike a - b, it can't overflow.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
