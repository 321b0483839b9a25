// Runs the user's own ssh, with a gpumemtop at its other end that prints JSON samples.
#pragma once

#include "gpumemtop/base/helper.h"
#include "gpumemtop/model/host_state.h"

// What every host is asked for. Its texts must last as long as the program.
typedef struct {
    HostNames hosts;
    const char *command; // for the remote shell, which gets our options after it
    double delay_seconds, poll_seconds;
    double timeout_seconds; // from the start of ssh to the first sample
    bool all_processes, with_pss;
} RemoteRequest;

// The status of a child that could not run ssh at all.
enum { STATUS_NO_SSH = 254 };

typedef struct {
    Helper process; // its descriptor has the standard output
    int errors;     // the standard error, or -1
} Ssh;

#define NO_SSH ((Ssh){.process = NO_HELPER, .errors = -1})

// Call it once, before any thread is started.
void ssh_prepare_environment(void);
// The descriptors do not block. ssh is killed when the calling thread ends. Returns 0 or an errno value.
int ssh_start(Ssh *ssh, const char *host, const RemoteRequest *request);
// Kills it and its children, such as a ProxyCommand. Returns its exit status, or NO_ID if it had not ended.
int ssh_stop(Ssh *ssh);
