// The hosts of --hosts, as one source of all their snapshots.
#pragma once

#include "gpumemtop/remote/ssh.h"
#include "gpumemtop/source/source.h"

// Starts connecting. Returns NULL, with errno set, if the thread can't be started.
Source *remote_source_open(const RemoteRequest *request);
