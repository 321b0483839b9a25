// What a sample means, in sentences, the most urgent first.
#pragma once

#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

void notes_draw(Page *page, const Snapshot *snapshot, const View *view);
