// A user's colour follows from the uid, so it stays the same from day to day unless another user has it too.
#include "gpumemtop/present/user_styles.h"

static size_t preferred_slot(int64_t uid)
{
    return (size_t)uid % USER_STYLE_COUNT;
}

// USER_STYLE_COUNT if the uid has none.
static size_t find_slot(const UserStyles *styles, int64_t uid)
{
    size_t slot = 0;
    while (slot < USER_STYLE_COUNT && styles->uids[slot] != uid)
        slot++;
    return slot;
}

static void add_user(UserStyles *styles, int64_t uid)
{
    if (styles->user_count == USER_STYLE_COUNT || find_slot(styles, uid) < USER_STYLE_COUNT)
        return;
    size_t slot = preferred_slot(uid);
    while (styles->uids[slot] != NO_ID)
        slot = (slot + 1) % USER_STYLE_COUNT;
    styles->uids[slot] = uid;
    styles->user_count++;
}

UserStyles user_styles_of(const Snapshot *snapshot)
{
    UserStyles styles = {0};
    for (size_t slot = 0; slot < USER_STYLE_COUNT; slot++)
        styles.uids[slot] = NO_ID;
    FOR_EACH (process, snapshot->processes)
        if (process_is_listed(process) && process->uid != NO_ID)
            add_user(&styles, process->uid);
    return styles;
}

Style user_style(const UserStyles *styles, int64_t uid)
{
    if (uid == NO_ID)
        return STYLE_PLAIN;
    size_t slot = find_slot(styles, uid);
    if (slot < USER_STYLE_COUNT)
        return (Style)(STYLE_FIRST_USER + slot);
    // With more users than colours, some have to share one.
    bool all_are_taken = styles->user_count == USER_STYLE_COUNT;
    return all_are_taken ? (Style)(STYLE_FIRST_USER + preferred_slot(uid)) : STYLE_PLAIN;
}
