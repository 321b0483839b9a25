// User names by uid. The look-up can block on a directory server, so it runs in the task pool.
#pragma once

#include "gpumemtop/base/alloc.h"

#include <stdint.h>

typedef ARRAY(struct NameLookup *) UserNames;

// The number stands in until the name has arrived, or if there is none. Valid until user_names_free.
const char *user_names_get(UserNames *names, int64_t uid);
void user_names_free(UserNames *names);
