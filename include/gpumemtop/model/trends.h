// Follows figures from sample to sample, and fills in their growth and each process's CPU use.
#pragma once

#include "gpumemtop/model/readings.h"
#include "gpumemtop/model/snapshot.h"

typedef struct Trends Trends;

Trends *trends_new(void);
void trends_free(Trends *trends);

// Takes the draft's figures, and writes the rates into it. Its stale figures must be marked.
void trends_update(Trends *trends, Snapshot *draft, const Readings *readings);
