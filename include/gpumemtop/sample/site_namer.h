// Gives the sites of one traced process their owners, functions and lines.
#pragma once

#include "gpumemtop/host/addr2line.h"
#include "gpumemtop/host/trace_file.h"
#include "gpumemtop/model/named_sites.h"

// Set the first four, and leave the rest zeroed.
typedef struct {
    const TraceFile *file;
    unsigned slot;
    Addr2line *tool;
    Arena *arena; // for the names

    ARRAY(const char *) module_paths;
    ARRAY(TraceModule) modules;
    ARRAY(CallSite) stacks;
    ARRAY(CodePlace) lines;
    NamedSites sites;
} SiteNamer;

// Names what is new in the copy. It can take seconds.
void site_namer_catch_up(SiteNamer *namer, const TraceCopy *copy);
void site_namer_free(SiteNamer *namer);
