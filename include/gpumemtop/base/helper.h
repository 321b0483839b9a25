// A helper process is this same program, started again to do one job, with a socket to its parent. Code that
// may hang, crash or need a fresh start runs in one.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define HELPER_FLAG "--internal-helper"
// The descriptor of the socket, in the helper.
enum { HELPER_FD = 3 };

typedef struct {
    pid_t pid;       // 0 if there is none, or it has been reaped
    int fd;          // our end of the socket; -1 once the helper has been killed
    int wait_status; // as waitpid gave it
} Helper;

#define NO_HELPER ((Helper){.fd = -1})

// `role` says which job it is to do, and is also its name in ps. It starts with all signals blocked. It gets
// a process group of its own, unless `share_group` is set. Returns 0 or an errno value.
int helper_start(Helper *helper, const char *role, bool share_group);
// Kills it, without waiting.
void helper_kill(Helper *helper);
// Waits for its exit, and returns whether it is gone. The wait is limited, because a helper that is stuck in
// the kernel can outlive its SIGKILL.
bool helper_reap(Helper *helper, double timeout_seconds);

// The helper calls this before anything else.
void helper_enter(const char *role);
