// Reads the names of a container and its pod from the runtime's files. Most of those need root, and any read
// can block.
#pragma once

#include "gpumemtop/host/procfs.h"
#include "gpumemtop/model/cgroup_path.h"

// Fills in the names that can be read. `member` is a process in the container, and `uid` is its user.
void container_names_read(Arena *arena, const ContainerId *id, ProcId member, int64_t uid,
                          Container *container);
