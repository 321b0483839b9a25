// Says which process this is: what it runs, where it came from, and what it does with the GPUs.
#pragma once

#include "gpumemtop/model/origin.h"
#include "gpumemtop/model/snapshot.h"
#include "gpumemtop/present/page.h"

typedef struct {
    const Snapshot *snapshot;
    const Process *process;
    const Origin *origin; // may be NULL
    bool short_command;
    // The most lines for its command. With 0 there is no limit, and its ancestors' commands are whole too.
    size_t command_lines;
} Identity;

void identity_draw(Page *page, const Identity *identity);
