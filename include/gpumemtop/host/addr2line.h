// Gives addresses their functions and lines, with binutils' addr2line. It runs under a helper process, so
// that it does not count as a part of the command.
#pragma once

#include "gpumemtop/base/helper.h"
#include "gpumemtop/model/call_site.h"
#include "gpumemtop/trace/record.h"

typedef struct {
    Helper helper;
    bool is_missing; // it was needed, and is not installed
} Addr2line;

typedef struct {
    uint64_t offset; // in the module's file
    CodePlaces places;
} Lookup;

// Call it before the command is forked.
void addr2line_start(Addr2line *tool);
void addr2line_stop(Addr2line *tool);
// Fills in the places that can be found. It can take seconds. A file that has changed since it was loaded
// gives none.
void addr2line_look_up(Addr2line *tool, const TraceModule *module, Lookup *lookups, size_t count,
                       Arena *arena);

// Reads the output of `addr2line -aifC`. In a file without a symbol table, a name without a line is only that
// of the nearest exported function, and is left out. It changes the text.
void addr2line_parse(char *text, bool has_symbols, Lookup *lookups, size_t count, Arena *arena);

extern const char ADDR2LINE_HELPER_ROLE[];
int addr2line_helper_main(void);
