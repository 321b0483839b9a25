// Helper processes: this same program, started again in a role, with a socket to its parent. What may hang,
// crash or need a fresh start runs in one.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define HELPER_FLAG "--internal-helper"
// Where a helper finds the socket.
enum { HELPER_FD = 3 };

typedef struct {
    pid_t pid; // 0: none, or reaped
    int fd;    // -1 once it has been told to go
    int wait_status;
} Helper;

#define NO_HELPER ((Helper){.fd = -1})

// The role is also its name in ps. It starts with all signals blocked, and in a process group of its own
// unless it is to `share_group`. Returns 0 or an errno value.
int helper_start(Helper *helper, const char *role, bool share_group);
// Kills it, without waiting.
void helper_kill(Helper *helper);
// Whether it is gone. One that is stuck in the kernel can outlive its SIGKILL, so the wait is bounded.
bool helper_reap(Helper *helper, double patience_seconds);

// In the helper, first of all.
void helper_enter(const char *role);
