// Turns the signals that end batch mode, and the closing of its output, into one descriptor to wait for.
#include "gpumemtop/app/stop_request.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/thread.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

// The time for finishing the current sample. Without a limit, a stalled reader could block its write for
// ever.
enum { GRACE_SECONDS = 1 };

static int signal_wakeup;
static volatile sig_atomic_t stop_signal;

static void exit_at_once(int signal_number)
{
    (void)signal_number;
    _exit(STATUS_OK);
}

static void request_stop(int signal_number)
{
    stop_signal = signal_number;
    int saved_errno = errno;
    wakeup_send(signal_wakeup);
    alarm(GRACE_SECONDS);
    errno = saved_errno;
}

// A signal that was ignored when we started, as under nohup, stays ignored.
static void catch_unless_ignored(int signal_number)
{
    struct sigaction inherited;
    if (sigaction(signal_number, NULL, &inherited) < 0 || inherited.sa_handler == SIG_IGN)
        return;
    sigaction(signal_number, &(struct sigaction){.sa_handler = request_stop, .sa_flags = SA_RESTART}, NULL);
}

int stop_request_watch(int output_fd)
{
    signal_wakeup = wakeup_new();
    signal(SIGALRM, exit_at_once);
    catch_unless_ignored(SIGTERM);
    catch_unless_ignored(SIGINT);
    catch_unless_ignored(SIGHUP);
    int events = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(events, EPOLL_CTL_ADD, signal_wakeup, &(struct epoll_event){.events = EPOLLIN});
    // With no events asked for, epoll reports only an error or a hang-up.
    if (output_fd >= 0)
        epoll_ctl(events, EPOLL_CTL_ADD, output_fd, &(struct epoll_event){0});
    return events;
}

int stop_request_signal(void)
{
    return stop_signal;
}
