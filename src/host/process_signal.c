// Sends a signal through a pidfd, which stays tied to one process even if its PID is reused.
#include "gpumemtop/host/process_signal.h"

#include "gpumemtop/host/procfs.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// Older headers lack these numbers. They are the same on every architecture but Alpha.
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

static const char ENDED[] = "it has ended";

static const char *cause_text(int error)
{
    if (error == ENOSYS)
        return "this kernel is too old to send it safely (no pidfd); use kill";
    return error == ESRCH ? ENDED : strerror(error);
}

const char *process_signal(int32_t pid, int64_t start_ms, int signal_number)
{
    // glibc has functions for these system calls only from version 2.36.
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        return cause_text(errno);
    // The start time is checked after the open, which proves that the pidfd is that of the intended process.
    ProcStat stat = {0};
    const char *cause = NULL;
    if (proc_read_stat(pid, &stat) != 0 || proc_start_ms(stat.start_ticks) != start_ms)
        cause = ENDED;
    else if (syscall(SYS_pidfd_send_signal, pidfd, signal_number, NULL, 0) < 0)
        cause = cause_text(errno);
    close(pidfd);
    return cause;
}
