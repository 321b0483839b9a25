// Works out why ssh has ended, from its exit status and from what it and the host printed last.
#pragma once

#include "gpumemtop/model/host_state.h"

typedef struct {
    int status;         // NO_ID if it was killed
    const char *output; // all but the samples; it need not be clean
    bool gave_samples;
} SshEnd;

// Sets `failure` and `detail`.
void ssh_failure_explain(const SshEnd *end, LinkStatus *status);
// Sets them for a failure that is known. The detail is the last line of `output`.
void ssh_failure_set(LinkFailure failure, const char *output, LinkStatus *status);
