// The connections to all hosts of --hosts, served by one thread that never waits for any one of them.
#pragma once

#include "gpumemtop/remote/link.h"

// It must not be moved. The thread that calls links_advance must be the one that closes it.
typedef struct {
    RemoteRequest request;
    HostStates hosts;
    ARRAY(Link) links; // in the order of the hosts
    double advanced_at;
    double answered_at; // the monotonic time at which a host last gave its first sample, or 0
} Links;

void links_open(Links *links, const RemoteRequest *request);
// Waits for any host, for `wakeup`, or for the monotonic `deadline`, and advances every link. Returns whether
// `wakeup` is readable.
bool links_advance(Links *links, int wakeup, double deadline);
// Tries those that have failed again, without waiting for their turn.
void links_retry(Links *links);
// Connects to all hosts again, if the delay is a new one.
void links_set_delay(Links *links, double delay_seconds);
void links_close(Links *links);

// For a command that answers once: whether the link has failed in a way that is not worth waiting out.
bool link_has_given_up(const Link *link);
// Whether its host has given a sample, or it has given up.
bool link_has_answered(const Link *link);
bool links_have_all_answered(const Links *links);
// As links_have_all_answered, except that a host which is seconds behind all the others is not waited for.
bool links_have_mostly_answered(const Links *links);
