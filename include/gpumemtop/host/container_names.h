// The names of a container and its pod, from its runtime's files. Most need root, and all can block.
#pragma once

#include "gpumemtop/host/procfs.h"
#include "gpumemtop/model/cgroup_path.h"

// Fills in the names that can be read. `member` and `uid` are of one of its processes.
void container_names_read(Arena *arena, const ContainerId *id, ProcId member, int64_t uid,
                          Container *container);
