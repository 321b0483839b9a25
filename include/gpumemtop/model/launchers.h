// Tells a launcher, whose children make up one job, from a parent that starts separate programs.
#pragma once

#include "gpumemtop/model/readings.h"

// How many of the process's ancestors are part of its job. The last of those is the job's launcher.
size_t launchers_count(const ProcessReading *process);
