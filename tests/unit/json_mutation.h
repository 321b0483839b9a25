// Changes that keep a log valid JSON, since damage to bytes seldom gets past the JSON parser.
#pragma once

#include "seeded.h"

#include "gpumemtop/base/buffer.h"

// Appends the log with a few values replaced, removed or repeated. Lines that are not JSON are dropped.
void json_mutate_log(Random *random, const char *bytes, size_t length, Buffer *out);
