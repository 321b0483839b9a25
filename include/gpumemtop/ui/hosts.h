// The hosts of a session, and which of them the screen shows. This machine, or a log of one, is a single host
// that is always open. With several, the overview is the screen from which the user opens one.
#pragma once

#include "gpumemtop/model/filter.h"
#include "gpumemtop/present/link_text.h"
#include "gpumemtop/ui/screen.h"

#define NO_HOST SIZE_MAX

// Their part of the session.
typedef struct {
    HostStates list;
    const Snapshot *newest_while_paused[MOST_HOSTS]; // by position; each is shown when the pause ends
    size_t open;                                     // a position, or NO_HOST in the overview
    bool has_overview;
    bool send_only_gpu_processes;
    Filter overview_filter; // it comes back when the open host is closed
    int64_t time_ms;        // the moment that the screen shows
} SessionHosts;

void hosts_init(Session *session);
void hosts_free(SessionHosts *hosts);

// Takes over the reference to the snapshot.
void hosts_receive(Session *session, const Snapshot *snapshot);
// Adds a host that a log has somewhere, unless it is known.
void hosts_add_name(Session *session, const char *hostname);
// After a jump in a log.
void hosts_forget_samples(Session *session);
void hosts_end_pause(Session *session);
// Call it after any of the four above. It makes the session show the open host's latest sample.
void hosts_update(Session *session);

// NULL unless the user has opened one of several.
const HostState *hosts_opened(const Session *session);
void hosts_open(Session *session, size_t position);
void hosts_close(Session *session);
HostMoment hosts_moment(const Session *session);
