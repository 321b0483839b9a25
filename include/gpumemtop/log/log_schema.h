// The keys of the JSON log and where each lives in a snapshot. Writing and reading both follow these tables.
// A key, once released, stays; a reader takes a missing one as unknown.
#pragma once

#include "gpumemtop/model/snapshot.h"

enum { LOG_SCHEMA = 1 };

typedef enum {
    FIELD_FIGURE,
    FIELD_REAL,
    FIELD_ID,    // int32_t
    FIELD_COUNT, // int64_t
    FIELD_TIME,  // int64_t milliseconds
    FIELD_TEXT,
    FIELD_FLAG,
    FIELD_FACT, // a flag that may be unknown
    FIELD_NAME, // an enum
    FIELD_PIDS,
    FIELD_RECORD,  // embedded
    FIELD_POINTER, // to a record, or NULL
    FIELD_LIST,    // a span of records
} FieldType;

typedef struct {
    const char *key;
    FieldType type;
    size_t offset;
    const struct RecordSchema *record;
    const NameList *names;
} Field;

typedef struct RecordSchema {
    const Field *items;
    size_t count;
    size_t record_size;
    void (*blank)(void *record); // where zeroes would not mean unknown
} RecordSchema;

// Any SPAN, for copying in and out of a record.
typedef SPAN(char) AnySpan;

extern const RecordSchema SAMPLE_SCHEMA, PROCESS_SCHEMA, SHARE_SCHEMA;
