// The text of `probe`.
#pragma once

#include "gpumemtop/model/probe.h"
#include "gpumemtop/present/page.h"

void probe_draw(Page *page, const Probe *probe);
