// Turns the JSON of one sample into a snapshot.
#pragma once

#include "gpumemtop/base/json.h"
#include "gpumemtop/log/json_cursor.h"
#include "gpumemtop/model/snapshot.h"

typedef struct {
    int32_t schema;           // 0 if it is missing or wrong
    const Snapshot *snapshot; // NULL if there is a bad key; the caller releases it
    const char *bad_key;      // one that is missing or has a wrong value
} DecodedSample;

// Takes one value from the cursor. The result means nothing if the cursor has a problem afterwards.
DecodedSample log_decode_sample(JsonCursor *cursor);

// Returns false unless the value is a whole number from 0 to `max`. The value may be NULL.
bool log_decode_whole(const json_t *value, int64_t max, int64_t *number);
// Returns false unless the value is one of the names. The value may be NULL.
bool log_decode_name(const NameList *names, const json_t *value, unsigned *index);
