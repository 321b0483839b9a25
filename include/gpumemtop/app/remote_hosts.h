// The hosts of --hosts, for the commands that have no screen. What happens to a host goes to standard error.
#pragma once

#include "gpumemtop/app/options.h"
#include "gpumemtop/present/link_text.h"
#include "gpumemtop/remote/links.h"

// What the options ask of each host.
RemoteRequest remote_request_of(const Options *options);

// What we have last said of a host.
typedef struct {
    LinkFailure failure;
    bool has_other_clock, lacks_figures;
} Reported;

// It must not be moved.
typedef struct {
    Links links;
    const Filter *filter;
    int stop_request;
    bool is_quiet;        // set it to say only who is being waited for
    bool prints_no_times; // set it to say nothing of clocks
    Reported reported[MOST_HOSTS];
    double say_waiting_at; // a monotonic time
} RemoteHosts;

// For `output_fd`, see stop_request_watch.
void remote_hosts_open(RemoteHosts *hosts, const Options *options, int output_fd);
// As links_advance, but it returns several times a second. Returns false if we have been told to stop.
bool remote_hosts_advance(RemoteHosts *hosts);
void remote_hosts_close(RemoteHosts *hosts);

// For the words of link_text.h, when there will be no more tries.
HostMoment remote_hosts_last_moment(void);
