// The table of keys. What a key does, the help screen and --list-keys all come from it.
#pragma once

#include "gpumemtop/ui/session.h"

typedef struct {
    int key;
    void (*action)(Session *session);
} KeyBinding;

typedef enum { LIVE_AND_REPLAY, LIVE_ONLY, REPLAY_ONLY } KeyModes;
typedef enum { MAIN_SCREEN_ONLY, OVERVIEW_ONLY, MAIN_AND_OVERVIEW, ANY_SCREEN } KeyScreens;

enum { MOST_KEYS_IN_GROUP = 5 };

// The keys that share one line of the help.
typedef struct {
    const char *label; // NULL leaves the group out of the help
    const char *help;
    KeyModes modes;
    KeyScreens screens;
    KeyBinding bindings[MOST_KEYS_IN_GROUP]; // none, if the screens handle these keys themselves
} KeyGroup;

typedef struct {
    const KeyGroup *items;
    size_t count;
} KeyTable;
extern const KeyTable KEY_TABLE;

// Whether the keys work on this screen, or on all screens, in the session's mode.
bool key_group_works_on(const KeyGroup *group, const Session *session, const Screen *screen);
// Does what the table says for this key, if anything.
void keys_handle(Session *session, Input input);
