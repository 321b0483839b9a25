// Starts threads, and wraps the eventfd through which they wake a poll loop.
#include "gpumemtop/base/thread.h"

#include "gpumemtop/base/report.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

// The default is 8 MiB. With many threads, that could exceed the address-space limit that a scheduler sets.
enum { STACK_BYTES = 1 << 20 };

bool thread_start_joinable(void *(*run)(void *), void *argument, pthread_t *thread)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    // The new thread inherits our signal mask, so that is changed for as long as the thread is being made.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    // A crash must still reach the handler that restores the terminal.
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    errno = error;
    return error == 0;
}

bool thread_start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    if (!thread_start_joinable(run, argument, &thread))
        return false;
    pthread_detach(thread);
    return true;
}

int wakeup_new(void)
{
    int wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wakeup < 0) {
        report("cannot make an event descriptor: %s", strerror(errno));
        exit(STATUS_FAILURE);
    }
    return wakeup;
}

void wakeup_send(int wakeup)
{
    eventfd_write(wakeup, 1);
}

void wakeup_clear(int wakeup)
{
    eventfd_t count = 0;
    eventfd_read(wakeup, &count);
}
