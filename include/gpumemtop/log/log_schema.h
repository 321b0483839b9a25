// The keys of the JSON log, and where the value of each is in a snapshot. Writing and reading both follow
// these tables. A key that has been released is never removed. If a log lacks a key, its value is unknown.
#pragma once

#include "gpumemtop/model/snapshot.h"

enum { LOG_SCHEMA = 1 };

// The C type of a member.
typedef enum {
    FIELD_FIGURE,  // Figure
    FIELD_REAL,    // double
    FIELD_ID,      // int32_t
    FIELD_COUNT,   // int64_t
    FIELD_TIME,    // int64_t, in milliseconds
    FIELD_TEXT,    // const char *
    FIELD_FLAG,    // bool
    FIELD_FACT,    // Fact
    FIELD_NAME,    // an enum, which is written by name
    FIELD_PIDS,    // PidList
    FIELD_RECORD,  // a struct
    FIELD_POINTER, // a pointer to a struct, or NULL
    FIELD_LIST,    // a SPAN of structs
} FieldType;

typedef struct {
    const char *key;
    FieldType type;
    size_t offset;                     // of the member in its struct
    const struct RecordSchema *record; // for the last three types
    const NameList *names;             // for FIELD_NAME
} Field;

typedef struct RecordSchema {
    const Field *items;
    size_t count;
    size_t record_size;
    void (*blank)(void *record); // makes every member unknown; NULL if zeroes already mean that
} RecordSchema;

// It has the layout of every SPAN, so a FIELD_LIST can be copied to and from it.
typedef SPAN(char) AnySpan;

extern const RecordSchema SAMPLE_SCHEMA, PROCESS_SCHEMA, SHARE_SCHEMA;
