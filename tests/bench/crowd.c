/*
 * Fills the machine with processes: crowd IDLE SHORT_LIVED_PER_SECOND
 *
 * Prints "ok" once the idle ones are there, and goes on until it is killed.
 */
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { LIFE_MILLISECONDS = 50, FOR_EVER = -1, NANOSECONDS_PER_SECOND = 1000000000 };

static void start_child(int life_milliseconds)
{
    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
        poll(NULL, 0, life_milliseconds);
        _exit(0);
    }
}

/* At a rate of 0 it never fires. */
static int start_timer(long per_second)
{
    long nanoseconds = per_second > 0 ? NANOSECONDS_PER_SECOND / per_second : 0;
    struct timespec period = {nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND};
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    if (timer < 0 || timerfd_settime(timer, 0, &(struct itimerspec){period, period}, NULL) < 0)
        err(1, "timer");
    return timer;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: crowd IDLE SHORT_LIVED_PER_SECOND");
    (void)signal(SIGCHLD, SIG_IGN); /* no zombies */
    for (long idle = strtol(argv[1], NULL, 10); idle > 0; idle--)
        start_child(FOR_EVER);
    int timer = start_timer(strtol(argv[2], NULL, 10));
    if (puts("ok") < 0 || fflush(stdout) != 0)
        err(1, "stdout");

    uint64_t due = 0;
    while (read(timer, &due, sizeof due) > 0)
        for (; due > 0; due--)
            start_child(LIFE_MILLISECONDS);
    err(1, "timer");
}
