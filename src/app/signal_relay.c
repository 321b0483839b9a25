// Decides which signals the command of `run` gets from us, and stops us when the command is stopped.
#include "gpumemtop/app/signal_relay.h"

#include "gpumemtop/app/signal_witness.h"
#include "gpumemtop/base/alloc.h"

#include <unistd.h>

sigset_t signal_relay_set(void)
{
    // With the first two, the terminal stops our whole process group. The others mean a fault in our code.
    static const int NOT_RELAYED[] = {SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < COUNT_OF(NOT_RELAYED); i++)
        sigdelset(&signals, NOT_RELAYED[i]);
    return signals;
}

static bool continue_is_pending(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT) == 1;
}

// Returns once we are continued.
static void stop_ourselves(void)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

// The witness is in our process group. If the command has left that group, the witness tells us nothing.
static bool reached_command(const Helper *witness, pid_t command, int signal_number)
{
    bool reached_witness = signal_witness_saw(witness, signal_number);
    return reached_witness && getpgid(command) == getpgrp();
}

void signal_relay(const Helper *witness, pid_t command, const siginfo_t *signal)
{
    int number = signal->si_signo;
    if (number == SIGCHLD || signal->si_pid == getpid())
        return;
    bool command_has_it = reached_command(witness, command, number);
    // Asking the witness takes a moment, and a SIGCONT that came meanwhile cancels the stop.
    if (number == SIGTSTP && continue_is_pending())
        return;
    bool command_sent_it = signal->si_pid == command;
    if (!command_has_it && !command_sent_it)
        kill(command, number);
    // The shell waits for us, not for the command, so it sees the job as stopped only if we stop too.
    if (number == SIGTSTP)
        stop_ourselves();
}
