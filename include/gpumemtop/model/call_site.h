// Who asked for a block of GPU memory, and where in the code. Its text is clean.
#pragma once

#include "gpumemtop/model/ids.h"

typedef struct {
    const char *function, *path; // either may be NULL
    uint32_t line;               // 0 if unknown
} CodePlace;

typedef SPAN(const CodePlace) CodePlaces;

enum { MOST_SITE_PLACES = 5 };

typedef struct {
    const char *owner;   // in the users' words, such as "PyTorch's cache"
    const char *library; // the name of the owner's file, or NULL
    CodePlaces code;     // the nearest code of the user's own, then its callers
    CodePlace python;    // without a path if there is none
} CallSite;

extern const char SITE_OWNER_PROGRAM[], SITE_OWNER_UNKNOWN[], SITE_OWNER_GRAPHS[];
extern const char SITE_OWNER_PYTORCH_CACHE[], SITE_OWNER_XLA[];

// One return address of a stack.
typedef struct {
    const char *module_path; // NULL if unknown
    bool is_program;
    CodePlaces places; // innermost first; an address has several if functions were inlined
} Frame;

// The innermost frame comes first.
typedef SPAN(Frame) Frames;

// Whether the site depends on this frame's places. Those of a framework are slow to look up, and say little.
bool call_site_needs_places(Frames frames, size_t index);
// The site of a stack, without its line of Python.
CallSite call_site_of(Arena *arena, Frames frames);
bool call_site_equal(const CallSite *a, const CallSite *b);
// Whether more is known of it than its owner.
bool call_site_has_place(const CallSite *site);
// Whether it is the user who has to free its blocks, and not a framework.
bool call_site_is_users_own(const CallSite *site);
