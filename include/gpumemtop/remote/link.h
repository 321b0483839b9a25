// The connection to one host. It starts ssh, takes the samples, and starts again after a failure. No function
// here waits for the host.
#pragma once

#include "gpumemtop/model/remote_clock.h"
#include "gpumemtop/remote/sample_stream.h"
#include "gpumemtop/remote/ssh.h"

#include <poll.h>

typedef struct {
    HostState *host; // the link keeps this up to date
    const RemoteRequest *request;
    // What the last call of link_advance has brought.
    bool has_new_sample, has_new_status;
    unsigned failure_count; // in a row

    // The rest is the link's own.
    Ssh ssh;
    SampleStream stream;
    RemoteClock clock;
    bool gave_samples; // since ssh was started
    bool is_behind;    // the last of them was old when it came
    double deadline;   // the monotonic time at which we give up on this ssh
} Link;

enum { LINK_FD_COUNT = 2 };

// It will start ssh at this monotonic time.
Link link_new(HostState *host, const RemoteRequest *request, double start_at);
// Whether it is reading a line that is longer than its pipe, so that the host has to wait for us.
bool link_is_in_large_sample(const Link *link);
// Says what to poll, and returns the monotonic time at which it has work even if that brings nothing.
double link_prepare_wait(const Link *link, struct pollfd polled[LINK_FD_COUNT]);
// Takes at most one sample.
void link_advance(Link *link, const struct pollfd polled[LINK_FD_COUNT]);
// Ends ssh, if it is running, and will start it again at this time.
void link_restart(Link *link, double start_at);
void link_close(Link *link);

// How long to wait before the next try. `failure_count` is 1 after the first failure.
double link_backoff_seconds(LinkFailure failure, unsigned failure_count);
