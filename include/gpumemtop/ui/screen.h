// What a screen is, and the helpers that screens share. One screen is open at a time.
#pragma once

#include "gpumemtop/present/page.h"
#include "gpumemtop/ui/input.h"

typedef struct Session Session;

// A reminder of a key, for the footer. A list of hints ends with {0}. Its last hint says how to leave, and is
// shown however narrow the terminal is.
typedef struct {
    const char *key, *action;
} Hint;

typedef struct {
    // Adds up to `height` lines to the session's page.
    void (*draw)(Session *session, size_t height);
    // Returns false to leave the input to the table in keys.c.
    bool (*handle)(Session *session, Input input);
    const Hint *hints;
    const Hint *replay_hints, *remote_hints; // NULL if they are the same
} Screen;

extern const Screen MAIN_SCREEN, HELP_SCREEN, NOTES_SCREEN, EVENTS_SCREEN, COLUMNS_SCREEN;

void screen_open(Session *session, const Screen *screen);
// Goes back to the main screen of the open host, or else to the overview.
void screen_close(Session *session);
// In a replay: selects the latest event up to the sample on the screen, or else the first event.
void events_screen_select_shown(Session *session);

// An empty page with the width and the units of the session's.
Page screen_scratch_page(const Session *session);
// Fills the session's page up to `height` lines with the part of `content` that the user has scrolled to.
// Frees `content`.
void screen_draw_scrolled(Session *session, Page *content, size_t height);

// The `handle` and the hints of a screen that is only text to scroll through.
bool screen_handle_scrolling(Session *session, Input input);
extern const Hint SCROLLING_HINTS[];
