// The value of --hosts: names, ranges such as gpu[01-08], and files as @FILE.
#pragma once

#include "gpumemtop/model/host_state.h"

// Adds the hosts that `names` lacks. Returns NULL, or what is wrong. No name that it adds can be taken for an
// option, or means anything to a shell.
const char *host_list_add(Arena *arena, HostNames *names, const char *text);
// What ssh must be given to reach the host. It is the name, unless that ends in a port.
const char *host_list_destination(Arena *arena, const char *name);
