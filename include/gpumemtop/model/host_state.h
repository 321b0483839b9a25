// One of several hosts: its latest sample, and how the connection to it is doing.
#pragma once

#include "gpumemtop/model/snapshot.h"

// Why no samples are coming. present/link_text.c has the words.
typedef enum {
    LINK_NO_FAILURE,
    LINK_NO_SSH,
    LINK_UNKNOWN_NAME,
    LINK_NO_ROUTE,
    LINK_REFUSED,
    LINK_TIMED_OUT,
    LINK_CLOSED_AT_LOGIN,
    LINK_UNKNOWN_HOST_KEY,
    LINK_CHANGED_HOST_KEY,
    LINK_NEEDS_PASSWORD,
    LINK_KEY_REFUSED,
    LINK_SSH_FAILED, // in a way that we don't know
    LINK_NOT_INSTALLED,
    LINK_COMMAND_ENDED,
    LINK_LOST,
    LINK_NO_FIRST_SAMPLE,
    LINK_SILENT,
    LINK_UNREADABLE,
    LINK_FAILURE_COUNT
} LinkFailure;

// It holds no pointers, so another thread may take a copy. In a log, it stays zeroed.
typedef struct {
    LinkFailure failure;    // it stays until the next sample has come
    bool is_on_the_way;     // the failure is that of a jump host or a proxy
    char detail[240];       // what ssh or the host said of it; may be empty
    bool is_running;        // ssh is
    double start_at;        // the monotonic time at which ssh was started, or will be
    int64_t clock_ahead_ms; // of ours; 0 unless it is seconds
} LinkStatus;

typedef struct {
    char name[HOSTNAME_BYTES];
    const Snapshot *snapshot; // NULL if there is none
    LinkStatus link;
} HostState;

typedef ARRAY(HostState) HostStates;

// The names as the user typed them, which are also the `hostname` of their samples.
typedef SPAN(const char *) HostNames;

// Whether it is of a kind that ends by itself, as when a host reboots or a network is down for a while.
bool link_failure_may_pass(LinkFailure failure);

// The host must have a sample.
double host_state_age_seconds(const HostState *host, int64_t now_ms);
// Whether it has a sample that may pass for the present.
bool host_state_is_current(const HostState *host, int64_t now_ms);

HostStates host_states_of(HostNames names);
void host_states_free(HostStates *hosts);
