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
    return alloc_checked(calloc(count ? count : 1, size));
}

char *alloc_string(const char *text)
{
    return alloc_checked(strdup(text));
}

void *array_extend(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count == *capacity) {
        *capacity = count ? 2 * count : 2;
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
