// The state of the live view, shared by its screens.
#pragma once

#include "gpumemtop/present/table.h"
#include "gpumemtop/ui/cursor.h"
#include "gpumemtop/ui/tags.h"
#include "gpumemtop/ui/ui.h"

typedef struct Session Session;

typedef struct {
    void (*draw)(Session *session, size_t height);
    // False leaves the input to the key table.
    bool (*handle)(Session *session, Input input);
    const char *hints;        // for the last line: "key:action|key:action"
    const char *replay_hints; // where they differ
} Screen;

typedef struct Prompt Prompt;

struct Session {
    Source *source;
    Settings settings;
    SaveSettings save;
    void *save_context;
    bool quit, paused, show_deltas;

    const Snapshot *snapshot; // on the screen; NULL before the first
    const Snapshot *withheld; // the newest, while paused
    double received_at;
    History *history;
    ReplayStatus replay;

    const Screen *screen;
    Page page;
    RowList rows;
    Table table;
    bool rows_outdated;
    Cursor list;
    ProcessKey selected;
    char selected_group[MAX_FILTER_BYTES]; // set, with a marker first, when a group's heading is selected
    bool selection_made;                   // by the user, so it is worth scrolling to
    TagList tags;
    size_t meter_sheet;
    int command_scroll;
    Cursor detail; // of whichever other screen is open

    const Prompt *prompt;
    char typed[MAX_FILTER_BYTES];
    Buffer message;
    Style message_style;
    double message_until;
};

static inline bool session_is_replay(const Session *session)
{
    return session->source->ops->replay_command != NULL;
}

// Takes what the source has delivered.
void session_receive(Session *session);
void session_set_paused(Session *session, bool paused);
// Call after any change to the settings.
void session_view_changed(Session *session);
// Brings the rows and the table up to date, and finds the selection among them.
void session_update_rows(Session *session);
// Call after the user has moved the list's cursor.
void session_select_at_cursor(Session *session);
// NULL when the table is empty.
const Row *session_selected_row(const Session *session);

void session_open(Session *session, const Screen *screen);
// Shown on the last line for a few seconds.
void session_say(Session *session, Style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void session_free(Session *session);
