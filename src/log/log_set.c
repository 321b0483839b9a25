// Opens, orders and names the files of a log.
#include "gpumemtop/log/log_set.h"

#include "gpumemtop/log/log_reader.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int log_set_add(LogSet *set, int fd, const char *name)
{
    struct stat file;
    int error = fstat(fd, &file) < 0 ? errno : 0;
    if (!error && S_ISDIR(file.st_mode))
        error = EISDIR;
    if (error)
        close(fd);
    else
        *ARRAY_PUSH(set->parts) =
            (LogPart){.fd = fd, .name = alloc_string(name), .is_stream = !S_ISREG(file.st_mode)};
    return error;
}

typedef struct {
    LogPart part;
    int64_t first_ms;
    size_t position;
} DatedPart;

static int earliest_first(const void *a, const void *b)
{
    const DatedPart *first = a;
    const DatedPart *second = b;
    if (first->first_ms != second->first_ms)
        return COMPARE(first->first_ms, second->first_ms);
    return COMPARE(first->position, second->position);
}

void log_set_sort(LogSet *set)
{
    if (set->parts.count < 2)
        return;
    ARRAY(DatedPart) dated = {0};
    for (size_t i = 0; i < set->parts.count; i++) {
        LogPart part = set->parts.items[i];
        *ARRAY_PUSH(dated) = (DatedPart){part, part.is_stream ? INT64_MAX : log_first_time(part.fd), i};
    }
    ARRAY_SORT(dated, earliest_first);
    for (size_t i = 0; i < dated.count; i++)
        set->parts.items[i] = dated.items[i].part;
    ARRAY_FREE(dated);
}

size_t log_set_track_count(const LogSet *set)
{
    size_t count = 0;
    FOR_EACH (part, set->parts)
        count = MAX(count, part->track + 1);
    return count;
}

double log_set_share(const LogSet *set, uint64_t bytes)
{
    double total = 0;
    FOR_EACH (part, set->parts) {
        struct stat file;
        if (part->is_stream || fstat(part->fd, &file) < 0)
            return NAN;
        total += (double)file.st_size;
    }
    return fmin((double)bytes / fmax(total, 1), 1);
}

LogName log_set_name(const LogSet *set)
{
    LogName name;
    size_t others = set->parts.count - 1;
    if (others == 0)
        snprintf(name.text, sizeof name.text, "%s", set->parts.items[0].name);
    else
        snprintf(name.text, sizeof name.text, "%.200s (and %zu more file%s)", set->parts.items[0].name,
                 others, others > 1 ? "s" : "");
    return name;
}

void log_set_free(LogSet *set)
{
    FOR_EACH (part, set->parts) {
        close(part->fd);
        free(part->name);
    }
    ARRAY_FREE(set->parts);
}
