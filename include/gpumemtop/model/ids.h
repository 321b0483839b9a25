// Small types that all of the model shares: ids, lists of PIDs, and the names of an enum's values.
#pragma once

#include "gpumemtop/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

// NO_ID stands for any id, index or time that is unknown or absent.
enum { NO_ID = -1, MAX_PID = 4194304 };

enum { MOST_HOSTS = 256, HOSTNAME_BYTES = 128 };

// For a fact that may be unknown, such as one that an older log did not record.
typedef enum { FACT_UNKNOWN, FACT_FALSE, FACT_TRUE } Fact;

static inline Fact fact_of(bool is_true)
{
    return is_true ? FACT_TRUE : FACT_FALSE;
}

// The names that every format uses for the values of an enum, in the enum's order.
typedef struct {
    const char *const *items;
    size_t count;
} NameList;

typedef SPAN(const int32_t) PidList;

static inline bool pid_list_has(PidList list, int32_t pid)
{
    FOR_EACH (member, list)
        if (*member == pid)
            return true;
    return false;
}

static inline void pid_list_add(Arena *arena, PidList *list, int32_t pid)
{
    SPAN_APPEND(arena, *list, pid);
}

typedef ARRAY(int32_t) PidArray;

// It is valid until the array changes.
static inline PidList pid_array_list(const PidArray *pids)
{
    return (PidList){pids->items, pids->count};
}

static inline bool pid_array_has(const PidArray *pids, int32_t pid)
{
    return pid_list_has(pid_array_list(pids), pid);
}
