// The way to the GPU driver, through a helper process that is replaced when it hangs, crashes or loses a GPU.
// No call here waits longer than it is told to, and there is never more than one helper.
#pragma once

#include "gpumemtop/base/helper.h"
#include "gpumemtop/gpu/wire.h"

// A driver that has been silent this long since it was started is unresponsive.
#define DRIVER_START_SECONDS 4.5

// Gets every answer, a late one too. A crash of the helper counts as an answer in which every GPU has failed.
typedef void (*DriverListener)(void *context, const GpuReport *answer);

typedef struct {
    GpuReport report; // the latest answer
    DriverListener listener;
    void *listener_context;
    Helper helper;
    Buffer incoming;
    bool asking, helper_has_answered, fresh;
    bool overdue; // the answer awaited, or just taken, is to an earlier question than the latest
    double asked_at, report_at;
    char status_message[80];
    double silent_since, tolerated_silence; // NAN while no answer is owed
    double restart_at, restart_pause, start_patience;
} DriverLink;

// `listener` may be NULL.
void driver_link_init(DriverLink *link, DriverListener listener, void *listener_context);
// Sends ASK_MEMORY or ASK_EVERYTHING, unless an answer is still owed.
void driver_link_ask(DriverLink *link, char request);
// Waits up to a monotonic deadline, but not for a driver already known to hang. True if `report` is new.
bool driver_link_wait(DriverLink *link, double deadline);
// The state now, which silence can make worse than the report's. Its strings are valid until the next call.
Driver driver_link_status(DriverLink *link);
// Lets the helper go early; the report stays.
void driver_link_stop_helper(DriverLink *link);
void driver_link_free(DriverLink *link);
