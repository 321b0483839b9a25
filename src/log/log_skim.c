// Walks over the members of JSON objects without building them.
#include "gpumemtop/log/log_skim.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/log/log_read.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

// The bytes from `start` up to `end`, which need not be terminated.
typedef struct {
    const char *start, *end;
} Slice;

// Returns the closing quote, or `end`.
static const char *end_of_string(const char *quote, const char *end)
{
    for (const char *at = quote + 1; at < end; at++) {
        if (*at == '"')
            return at;
        if (*at == '\\' && at + 1 < end)
            at++;
    }
    return end;
}

// Returns the comma, colon or closing bracket after the key or value that `text` starts with, or NULL.
static const char *end_of_item(Slice text)
{
    size_t depth = 0;
    for (const char *at = text.start; at < text.end; at++) {
        bool closes = *at == '}' || *at == ']';
        if (depth == 0 && (closes || *at == ',' || *at == ':'))
            return at;
        if (closes)
            depth--;
        else if (*at == '{' || *at == '[')
            depth++;
        else if (*at == '"')
            at = MIN(end_of_string(at, text.end), text.end - 1);
    }
    return NULL;
}

// Takes the next key or value from what is left of an object or an array.
static bool take_item(Slice *rest, Slice *item)
{
    const char *end = end_of_item(*rest);
    if (!end)
        return false;
    *item = (Slice){rest->start, end};
    while (item->start < end && *item->start == ' ')
        item->start++;
    bool was_last = *end == '}' || *end == ']';
    rest->start = was_last ? rest->end : end + 1;
    return true;
}

// What follows the first such bracket; empty if there is none.
static Slice inside(Slice text, char bracket)
{
    const char *found = memchr(text.start, bracket, (size_t)(text.end - text.start));
    return (Slice){found ? found + 1 : text.end, text.end};
}

// The value of a member of an object; empty if there is none.
static Slice member(Slice object, const char *name)
{
    size_t length = strlen(name);
    Slice rest = inside(object, '{');
    Slice key;
    Slice value;
    while (take_item(&rest, &key) && take_item(&rest, &value)) {
        bool is_long_enough = (size_t)(key.end - key.start) >= length + strlen("\"\"");
        if (is_long_enough && memcmp(key.start + 1, name, length) == 0 && key.start[length + 1] == '"')
            return value;
    }
    return (Slice){object.end, object.end};
}

static bool is_empty(Slice text)
{
    return text.start == text.end;
}

// Copies as much as fits.
static void copy(Slice value, char *text, size_t size)
{
    size_t length = MIN((size_t)(value.end - value.start), size - 1);
    memcpy(text, value.start, length);
    text[length] = '\0';
}

// Escapes stay as they are. Anything but a string gives an empty text.
static void copy_string(Slice value, char *text, size_t size)
{
    *text = '\0';
    if (!is_empty(value) && *value.start == '"')
        copy((Slice){value.start + 1, end_of_string(value.start, value.end)}, text, size);
}

// NAN unless it is a number from 0 to `max`.
static double number_in(Slice value, double max)
{
    ShortText digits;
    copy(value, digits.text, sizeof digits.text);
    char *end = NULL;
    double number = strtod(digits.text, &end);
    bool is_valid = end != digits.text && number >= 0 && number <= max;
    return is_valid ? number : NAN;
}

static Figure figure_in(Slice object, const char *name)
{
    double bytes = number_in(member(object, name), 0x1p62);
    return isnan(bytes) ? FIGURE_UNKNOWN : figure_of((uint64_t)bytes);
}

static int32_t id_in(Slice object, const char *name)
{
    double id = number_in(member(object, name), INT32_MAX);
    return isnan(id) ? NO_ID : (int32_t)id;
}

bool log_skim_stamp(const char *line, size_t length, LogStamp *stamp)
{
    Slice sample = {line + log_last_sample_offset(line, length), line + length};
    Slice host = member(sample, "hostname");
    Slice delay = member(sample, "delay_seconds");
    char time[64];
    copy_string(member(sample, "time"), time, sizeof time);
    if (!clock_iso_parse(time, &stamp->time_ms))
        stamp->time_ms = NO_ID;
    copy_string(host, stamp->host.text, sizeof stamp->host.text);
    stamp->delay_seconds = fmax(number_in(delay, INT32_MAX), 0);
    return stamp->time_ms != NO_ID && !is_empty(host) && !is_empty(delay);
}

LogStamp log_stamp_of(const char *line, size_t length)
{
    LogStamp stamp;
    bool is_complete = log_skim_stamp(line, MIN(length, LOG_LINE_START_BYTES), &stamp);
    // A tool may have put the keys in another order.
    if (!is_complete && length > LOG_LINE_START_BYTES)
        log_skim_stamp(line, length, &stamp);
    return stamp;
}

// An instance has no peak between samples.
static void add_instances(Figure *sum, Slice object, Gpu gpu, const Filter *filter)
{
    Slice rest = inside(member(object, "instances"), '[');
    Slice item;
    while (take_item(&rest, &item)) {
        char uuid[GPU_NAME_BYTES];
        copy_string(member(item, "uuid"), uuid, sizeof uuid);
        const MigInstance instance = {.id = id_in(item, "id"), .uuid = uuid};
        gpu.instances.items = &instance;
        gpu.instances.count = 1;
        if (filter_shows_instance(filter, &gpu, instance.id))
            *sum = figure_add_known(*sum, figure_in(item, "used_bytes"));
    }
}

static void add_gpu(Figure *sum, Slice object, const Filter *filter)
{
    char uuid[GPU_NAME_BYTES];
    copy_string(member(object, "uuid"), uuid, sizeof uuid);
    const Gpu gpu = {.index = id_in(object, "index"), .uuid = uuid};
    Figure whole = FIGURE_UNKNOWN;
    if (filter_shows_gpu(filter, &gpu)) {
        whole = figure_in(object, "interval_peak_used_bytes");
        if (!whole.known)
            whole = figure_in(object, "used_bytes");
    }
    if (whole.known)
        *sum = figure_add_known(*sum, whole);
    else
        add_instances(sum, object, gpu, filter);
}

Figure log_skim_peak(const char *line, size_t length, const Filter *filter)
{
    Slice sample = {line + log_last_sample_offset(line, length), line + length};
    Slice rest = inside(member(sample, "gpus"), '[');
    Figure sum = FIGURE_UNKNOWN;
    Slice gpu;
    while (take_item(&rest, &gpu))
        add_gpu(&sum, gpu, filter);
    return sum;
}

bool host_label_equal(const HostLabel *a, const HostLabel *b)
{
    return strcmp(a->text, b->text) == 0;
}
