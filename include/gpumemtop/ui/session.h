// All of the state of the live view, which its screens share.
#pragma once

#include "gpumemtop/present/table.h"
#include "gpumemtop/ui/cursor.h"
#include "gpumemtop/ui/explain_screen.h"
#include "gpumemtop/ui/hosts.h"
#include "gpumemtop/ui/overview_screen.h"
#include "gpumemtop/ui/prompt.h"
#include "gpumemtop/ui/signal_screen.h"
#include "gpumemtop/ui/ui.h"

typedef struct {
    RowId row;
    bool made_by_user; // until the user has moved it, the table does not scroll to follow it
} Selection;

struct Session {
    Source *source;
    Settings settings;
    SaveSettings save;
    void *save_context;
    bool quit, paused, show_deltas, whole_commands;

    // What the source has delivered.
    SessionHosts hosts;
    const Snapshot *snapshot; // of the open host; NULL if that has none, and in the overview
    double received_at;       // a monotonic time
    History *history;
    ReplayStatus replay;
    Summary summary;    // of the live view: of every sample, even those that a pause kept off the screen
    Timeline *timeline; // see session_timeline

    const Screen *screen;
    Page page;

    // The main screen.
    RowList row_list;
    Table table;
    bool rows_outdated;
    Cursor table_cursor;
    Selection selection;
    Folds folds;
    TagList tags;
    size_t screenful; // which of the bars and plots to show, if they do not all fit; Tab adds one
    int command_scroll;
    int timeline_y;         // the line on which a replay's timeline starts, or NO_ID
    double root_hint_until; // a monotonic time; 0 until the hint has been shown

    OverviewState overview;

    // The other screens.
    Cursor screen_cursor; // of whichever is open
    ExplainState explain;
    SignalQuestion signal_question;

    // The footer.
    const Prompt *prompt; // NULL if none is open
    char typed[MAX_FILTER_BYTES];
    Buffer message;
    Style message_style;
    double message_until;
};

static inline bool session_is_replay(const Session *session)
{
    return session->source->ops->replay_command != NULL;
}

static inline bool session_is_remote(const Session *session)
{
    return session->source->ops->link_status != NULL;
}

static inline bool session_has_open_host(const Session *session)
{
    return session->hosts.open != NO_HOST;
}

// Whether any sample has come yet.
static inline bool session_has_started(const Session *session)
{
    return session->received_at > 0;
}

// Takes the snapshots and the status that the source has delivered.
void session_receive(Session *session);
// The events and the GPUs' past under the current filter. It is valid until the session next receives
// something or its settings change.
const Timeline *session_timeline(Session *session);
void session_set_paused(Session *session, bool paused);
// Call it after any change to the settings.
void session_settings_changed(Session *session);
// Only for a replay.
void session_command_replay(Session *session, ReplayCommand command);
// Shows a message in the footer for a few seconds.
void session_say(Session *session, Style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void session_free(Session *session);
