// Turns the JSON of one sample into a snapshot.
#pragma once

#include "gpumemtop/base/json.h"
#include "gpumemtop/model/snapshot.h"

// `sample` is an object whose text has been cleaned. If a key is missing or has a wrong value, returns NULL
// and names it in `bad_key`.
const Snapshot *log_decode_sample(const json_t *sample, const char **bad_key);

// Returns false unless the value is a whole number from 0 to `max`. The value may be NULL.
bool log_decode_whole(const json_t *value, int64_t max, int64_t *number);
// Returns false unless the value is one of the names. The value may be NULL.
bool log_decode_name(const NameList *names, const json_t *value, unsigned *index);
