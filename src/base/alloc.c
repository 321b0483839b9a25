// Checked allocation, and the functions behind the ARRAY macros.
#include "gpumemtop/base/alloc.h"

#include "gpumemtop/base/report.h"

#include <stdio.h>
#include <string.h>

void *alloc_checked(void *allocation)
{
    if (!allocation) {
        fputs("gpumemtop: out of memory\n", stderr);
        exit(STATUS_FAILURE);
    }
    return allocation;
}

void *alloc_zeroed(size_t count, size_t size)
{
    // For 0 items calloc may return NULL, which would look like a failure.
    return alloc_checked(calloc(count > 0 ? count : 1, size));
}

char *alloc_string(const char *text)
{
    return alloc_checked(strdup(text));
}

void *array_extend(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count == *capacity) {
        *capacity = count > 0 ? 2 * count : 2;
        items = alloc_checked(reallocarray(items, *capacity, item_size));
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

void array_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}

void *array_open_gap(void *items, size_t count, size_t item_size, size_t position)
{
    char *gap = (char *)items + position * item_size;
    memmove(gap + item_size, gap, (count - 1 - position) * item_size);
    return memset(gap, 0, item_size);
}
