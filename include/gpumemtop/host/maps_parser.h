// Parses /proc/PID/maps and smaps. It takes the text in pieces of any size.
#pragma once

#include "gpumemtop/model/mappings.h"

void mappings_feed(MappingList *list, const char *text, size_t length);
// Call it after the last piece, in case the text does not end with a newline.
void mappings_finish(MappingList *list);
void mappings_free(MappingList *list);
