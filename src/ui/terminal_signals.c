// Catches resizes, job control, requests to end and crashes.
#include "gpumemtop/ui/terminal_signals.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static const int NOTED_SIGNALS[] = {SIGWINCH, SIGTSTP, SIGCONT, SIGINT,  SIGTERM, SIGHUP,
                                    SIGQUIT,  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
static const int CRASH_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

static struct {
    int wakeup;
    atomic_int end_signal;
    atomic_bool resize, suspend, resume;
    void (*restore_terminal)(void);
    struct sigaction earlier_crash_actions[COUNT_OF(CRASH_SIGNALS)];
} signals;

static void note_signal(int number)
{
    int saved_errno = errno;
    if (number == SIGWINCH)
        signals.resize = true;
    else if (number == SIGTSTP)
        signals.suspend = true;
    else if (number == SIGCONT)
        signals.resume = true;
    else
        signals.end_signal = number;
    wakeup_send(signals.wakeup);
    errno = saved_errno;
}

// Calling ncurses from a handler is not safe, but the program is dying anyway.
static void restore_and_crash(int number)
{
    for (size_t i = 0; i < COUNT_OF(CRASH_SIGNALS); i++)
        sigaction(CRASH_SIGNALS[i], &signals.earlier_crash_actions[i], NULL);
    signals.restore_terminal();
    raise(number);
}

static void catch_signal(int number)
{
    // Every other signal must be able to interrupt the wait for the foreground in terminal.c.
    bool restarts_calls = number == SIGWINCH || number == SIGTSTP;
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = restarts_calls ? SA_RESTART : 0};
    sigaction(number, &action, NULL);
}

static bool is_ignored(int number)
{
    struct sigaction action;
    sigaction(number, NULL, &action);
    return action.sa_handler == SIG_IGN;
}

void terminal_signals_catch(void (*restore_terminal)(void))
{
    signals.wakeup = wakeup_new();
    signals.restore_terminal = restore_terminal;
    for (size_t i = 0; i < COUNT_OF(NOTED_SIGNALS); i++) {
        int number = NOTED_SIGNALS[i];
        // A signal that our parent ignores, as nohup does, stays ignored. But we always need resizes.
        if (number == SIGWINCH || !is_ignored(number))
            catch_signal(number);
    }
    const struct sigaction on_crash = {.sa_handler = restore_and_crash};
    for (size_t i = 0; i < COUNT_OF(CRASH_SIGNALS); i++)
        sigaction(CRASH_SIGNALS[i], &on_crash, &signals.earlier_crash_actions[i]);
}

int terminal_signals_wakeup(void)
{
    return signals.wakeup;
}

int terminal_signals_end_signal(void)
{
    return signals.end_signal;
}

bool terminal_signals_take_resize(void)
{
    return atomic_exchange(&signals.resize, false);
}

bool terminal_signals_take_suspend(void)
{
    return atomic_exchange(&signals.suspend, false);
}

bool terminal_signals_take_resume(void)
{
    return atomic_exchange(&signals.resume, false);
}

void terminal_signals_stop_process(void)
{
    signal(SIGTSTP, SIG_DFL);
    kill(getpid(), SIGTSTP);
    catch_signal(SIGTSTP);
    // SIGCONT may not be caught, and the kernel does not stop a process whose shell has gone.
    signals.resume = true;
}
