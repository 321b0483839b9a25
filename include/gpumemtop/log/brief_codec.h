// Briefs as bytes: numbers of variable length, and each text and each process spelled out only once.
#pragma once

#include "gpumemtop/base/json.h"
#include "gpumemtop/model/brief.h"

// A zeroed one is empty.
typedef struct {
    Buffer bytes;
    json_t *numbers; // of the texts and processes that have been spelled out
} BriefEncoder;

// The brief keeps its values.
void brief_encode(BriefEncoder *encoder, Brief *brief);
void brief_encoder_free(BriefEncoder *encoder);

// NULL unless the bytes are exactly `count` valid briefs. They need not be trusted.
BriefList *briefs_decode(const char *bytes, size_t length, size_t count);
