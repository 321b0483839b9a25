// Turns our figures into JSON values. Whatever is unknown becomes null.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/base/figure.h"

#include <jansson.h>

json_t *json_of_figure(Figure figure);
json_t *json_of_bytes(uint64_t bytes);
// Rounded to three decimals, so that reading it back gives the same number.
// A whole number gets no decimal point.
json_t *json_of_real(double number);
json_t *json_of_text(const char *text);
json_t *json_of_id(int64_t id);
// A negative time is unknown.
json_t *json_of_time(int64_t calendar_ms);

typedef struct {
    const char *key;
    json_t *value;
} JsonMember;

// Makes an object, which takes over the members' values.
json_t *json_of_members(const JsonMember *members, size_t count);
// The same for an object that exists.
void json_add_members(json_t *object, const JsonMember *members, size_t count);

// Appends the value as one line, and releases it.
void json_write_line(json_t *value, Buffer *out);
