// Gives each user of the GPUs a colour, the same in the bars and in the table.
#pragma once

#include "gpumemtop/model/snapshot.h"
#include "gpumemtop/present/page.h"

typedef struct {
    int64_t uids[USER_STYLE_COUNT]; // who has each style, or NO_ID
    size_t user_count;
} UserStyles;

UserStyles user_styles_of(const Snapshot *snapshot);
// A user who has no GPU memory, or is unknown, gets the plain style.
Style user_style(const UserStyles *styles, int64_t uid);
