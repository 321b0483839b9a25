// Makes Jansson values from our types, and writes them out.
#include "gpumemtop/base/json.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/clock.h"

#include <math.h>

// Numbers that are not whole are written with this many significant digits.
enum { REAL_DIGITS = 15 };
// A number this large is written without its decimals, so that it surely fits in REAL_DIGITS.
static const double WHOLE_FROM = 1e11;
// Well within what a JSON integer can hold.
static const double LARGEST_REAL = 0x1p62;

json_t *json_of_bytes(uint64_t bytes)
{
    return bytes <= INT64_MAX ? json_integer((json_int_t)bytes) : json_null();
}

json_t *json_of_figure(Figure figure)
{
    return figure.known ? json_of_bytes(figure.bytes) : json_null();
}

json_t *json_of_real(double number)
{
    if (isnan(number) || fabs(number) >= LARGEST_REAL)
        return json_null();
    double rounded = round(number * 1000) / 1000;
    if (rounded == floor(rounded) || fabs(rounded) >= WHOLE_FROM)
        return json_integer(llround(rounded));
    return json_real(rounded);
}

json_t *json_of_text(const char *text)
{
    return text ? json_string(text) : json_null();
}

json_t *json_of_id(int64_t id)
{
    return id < 0 ? json_null() : json_integer(id);
}

json_t *json_of_time(int64_t calendar_ms)
{
    return calendar_ms < 0 ? json_null() : json_string(clock_iso_text(calendar_ms).text);
}

void json_add_members(json_t *object, const JsonMember *members, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, members[i].key, members[i].value);
}

json_t *json_of_members(const JsonMember *members, size_t count)
{
    json_t *object = json_object();
    json_add_members(object, members, count);
    return object;
}

static int append(const char *bytes, size_t length, void *out)
{
    buffer_append(out, bytes, length);
    return 0;
}

void json_write_line(json_t *value, Buffer *out)
{
    json_dump_callback(alloc_checked(value), append, out, JSON_COMPACT | JSON_REAL_PRECISION(REAL_DIGITS));
    buffer_add(out, "\n");
    json_decref(value);
}
