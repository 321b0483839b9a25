// Starts, kills and reaps helper processes.
#include "gpumemtop/base/helper.h"

#include "gpumemtop/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int spawn(pid_t *pid, const char *role, int socket, bool share_group)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, HELPER_FD);
    // It gets none of our standard streams. If it hung, it would keep our output pipe open, and the driver's
    // libraries would print over our screen.
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes, &all);
    short flags = POSIX_SPAWN_SETSIGMASK;
    if (!share_group)
        flags |= POSIX_SPAWN_SETPGROUP;
    posix_spawnattr_setflags(&attributes, flags);
    char *arguments[] = {(char *)role, (char *)HELPER_FLAG, NULL};
    int error = posix_spawn(pid, "/proc/self/exe", &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

int helper_start(Helper *helper, const char *role, bool share_group)
{
    *helper = NO_HELPER;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return errno;
    pid_t pid = 0;
    int error = spawn(&pid, role, ends[1], share_group);
    close(ends[1]);
    if (error)
        close(ends[0]);
    else
        *helper = (Helper){.pid = pid, .fd = ends[0]};
    return error;
}

void helper_kill(Helper *helper)
{
    if (helper->pid)
        kill(helper->pid, SIGKILL);
    if (helper->fd >= 0)
        close(helper->fd);
    helper->fd = -1;
}

bool helper_reap(Helper *helper, double timeout_seconds)
{
    static const struct timespec POLL_INTERVAL = {.tv_nsec = 200000};
    double deadline = clock_now() + timeout_seconds;
    while (helper->pid && waitpid(helper->pid, &helper->wait_status, WNOHANG) == 0) {
        if (clock_now() >= deadline)
            return false;
        nanosleep(&POLL_INTERVAL, NULL);
    }
    helper->pid = 0;
    return true;
}

void helper_enter(const char *role)
{
    prctl(PR_SET_NAME, role);
    // Die with the parent: a helper that hangs in the driver would never notice that the socket has closed.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(HELPER_FD, F_SETFD, FD_CLOEXEC);
}
