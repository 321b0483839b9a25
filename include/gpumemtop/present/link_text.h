// The words for why a host has no current figures.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/host_state.h"

// A few words, such as "no route to it". If they alone would say too little, the host's own follow.
void link_text_reason(const LinkStatus *link, Buffer *text);
// Whole sentences, each after a space: what ssh said, and what to do about it. There may be none.
void link_text_help(const LinkStatus *link, Buffer *text);
// Such as "its clock is 5m ahead of ours".
void link_text_clock(const LinkStatus *link, Buffer *text);

typedef struct {
    int64_t time_ms;
    double monotonic_seconds; // NAN in a log, which has no connections
    bool goes_on;             // there will be more tries
} HostMoment;

// For a host that is not current: the reason, the age of its figures, and when we try again.
void link_text_status(const HostState *host, const HostMoment *now, Buffer *text);
