// Looks up each uid once, and remembers the answer.
#include "gpumemtop/host/user_names.h"

#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

typedef struct NameLookup {
    Task task;
    int64_t uid;
    char number[24];
    char *name; // NULL if there is none; it may be read only once the task is done
} NameLookup;

static void look_up(Task *task)
{
    NameLookup *lookup = (NameLookup *)task;
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[16384];
    if (getpwuid_r((uid_t)lookup->uid, &entry, strings, sizeof strings, &found) == 0 && found)
        lookup->name = text_cleaned(found->pw_name, strlen(found->pw_name));
}

static void destroy(Task *task)
{
    free(((NameLookup *)task)->name);
    free(task);
}

static const char *name_or_number(const NameLookup *lookup)
{
    if (lookup->task.done && lookup->name)
        return lookup->name;
    return lookup->number;
}

const char *user_names_get(UserNames *names, int64_t uid)
{
    if (uid < 0)
        return NULL;
    FOR_EACH (known, names->lookups)
        if ((*known)->uid == uid)
            return name_or_number(*known);
    NameLookup *lookup = alloc_zeroed(1, sizeof *lookup);
    *lookup = (NameLookup){.task = {.run = look_up, .destroy = destroy}, .uid = uid};
    snprintf(lookup->number, sizeof lookup->number, "%" PRId64, uid);
    *ARRAY_PUSH(names->lookups) = lookup;
    task_pool_submit(names->pool, &lookup->task);
    return lookup->number;
}

void user_names_free(UserNames *names)
{
    FOR_EACH (lookup, names->lookups)
        task_discard(&(*lookup)->task);
    ARRAY_FREE(names->lookups);
}
