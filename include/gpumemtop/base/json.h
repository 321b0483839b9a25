// Our figures as JSON values; unknown is null.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/base/figure.h"

#include <jansson.h>

json_t *json_of_figure(Figure figure);
json_t *json_of_bytes(uint64_t bytes);
// To a thousandth, which reads back exactly; whole numbers have no decimal point.
json_t *json_of_real(double number);
json_t *json_of_text(const char *text);
json_t *json_of_id(int64_t id);

typedef struct {
    const char *key;
    json_t *value;
} JsonMember;

// Takes over the values.
json_t *json_of_members(const JsonMember *members, size_t count);

// Appends one line, and releases the value.
void json_write_line(json_t *value, Buffer *out);
