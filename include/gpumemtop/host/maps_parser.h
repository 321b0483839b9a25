// The one parser of /proc/PID/maps and smaps. It takes the text in pieces of any size.
#pragma once

#include "gpumemtop/model/mappings.h"

void mappings_feed(MappingList *list, const char *text, size_t length);
// Takes a last line that has no newline.
void mappings_finish(MappingList *list);
void mappings_free(MappingList *list);
