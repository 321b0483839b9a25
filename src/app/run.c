#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/output.h"
#include "gpumemtop/app/run_report.h"
#include "gpumemtop/app/signal_witness.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/sample/run_meter.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const double DEFAULT_POLL_SECONDS = 0.01;
// The SIGKILL that follows a SIGTERM comes after 10 seconds from Docker, and 30 from Slurm and Kubernetes.
static const double EARLY_REPORT_SECONDS = 8;

typedef struct {
    const Options *options;
    Output output;
    Helper witness;
    RunMeter *meter;
    pid_t command;
    double started;
    RunResult result;
    uint64_t largest_rss_bytes;
} Run;

// What the command inherits, as we inherited it.
typedef struct {
    sigset_t mask;
    struct sigaction child_action;
} Inheritance;

// All but those that mean a fault of our own, and those by which the terminal stops the whole group.
static sigset_t relayed_signals(void)
{
    static const int KEPT[] = {SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < COUNT_OF(KEPT); i++)
        sigdelset(&signals, KEPT[i]);
    return signals;
}

static _Noreturn void become_command(char **command, const Inheritance *inheritance)
{
    sigaction(SIGCHLD, &inheritance->child_action, NULL);
    sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
    execvp(command[0], command);
    int error = errno;
    report("cannot run '%s': %s", command[0],
           error == ENOENT && !strchr(command[0], '/') ? "command not found" : strerror(error));
    _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

// Or the other end of a pipe would not notice when the command closes its own.
static void let_go_of_streams(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0)
        return;
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    close(nothing);
}

static void write_report(Run *run, RunPeaks peaks)
{
    RunResult *result = &run->result;
    result->peaks = peaks;
    result->peaks.rss_peak_bytes = MAX(result->peaks.rss_peak_bytes, run->largest_rss_bytes);
    result->peaks.rss_sum_peak_bytes = MAX(result->peaks.rss_sum_peak_bytes, result->peaks.rss_peak_bytes);
    Buffer text = {0};
    run_report_write(run->options, result, &text);
    // A progress bar leaves its line unfinished. Of a pipe or a terminal there is no telling.
    output_check_line_end(&run->output);
    run->output.needs_newline |= !run->options->output && lseek(STDERR_FILENO, 0, SEEK_CUR) < 0;
    // A report that can't be written is not lost, and does not change the command's status.
    if (output_write(&run->output, &text) == WRITE_FAILED && run->options->output)
        output_write(&(Output){.fd = STDERR_FILENO, .name = "stderr"}, &text);
    buffer_free(&text);
}

static bool has_finished(Run *run)
{
    struct rusage usage = {0};
    run->result.finished = wait4(run->command, &run->result.wait_status, WNOHANG, &usage) == run->command;
    run->result.seconds = clock_now() - run->started;
    run->largest_rss_bytes = (uint64_t)usage.ru_maxrss * KIB;
    return run->result.finished;
}

static bool continue_is_pending(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT) == 1;
}

// The shell watches us, not the command.
static void stop_with_command(void)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
}

// The witness speaks for the command only while the command stays in our process group.
static void relay(const Run *run, const siginfo_t *signal)
{
    bool shared = signal_witness_saw(&run->witness, signal->si_signo) && getpgid(run->command) == getpgrp();
    bool stops = signal->si_signo == SIGTSTP;
    if (stops && continue_is_pending())
        return;
    if (!shared && signal->si_pid != run->command)
        kill(run->command, signal->si_signo);
    if (stops)
        stop_with_command();
}

static void wait_for_command(Run *run, const sigset_t *signals)
{
    double early_report_at = INFINITY;
    while (!has_finished(run)) {
        if (clock_now() >= early_report_at) {
            write_report(run, run_meter_peaks(run->meter));
            early_report_at = INFINITY;
        }
        siginfo_t signal;
        struct timespec timeout = clock_timespec(early_report_at - clock_now());
        int number = sigtimedwait(signals, &signal, &timeout);
        if (number > 0 && number != SIGCHLD && signal.si_pid != getpid())
            relay(run, &signal);
        if (number == SIGTERM)
            early_report_at = fmin(early_report_at, clock_now() + EARLY_REPORT_SECONDS);
    }
}

int command_run(const Options *options)
{
    if (!options->operands[0]) {
        report("run takes a command: gpumemtop run -- python3 train.py");
        return STATUS_RUN_FAILED;
    }
    Run run = {.options = options,
               .result.poll_seconds =
                   options->poll_seconds > 0 ? options->poll_seconds : DEFAULT_POLL_SECONDS};
    if (!output_open(&run.output, options->output, STDERR_FILENO))
        return STATUS_RUN_FAILED;
    Inheritance inheritance;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance.child_action);
    signal_witness_start(&run.witness, options->operands);
    run.meter = run_meter_new(run.result.poll_seconds);
    sigset_t signals = relayed_signals();
    sigprocmask(SIG_BLOCK, &signals, &inheritance.mask);
    run.started = clock_now();
    run.command = fork();
    if (run.command == 0)
        become_command(options->operands, &inheritance);
    if (run.command < 0) {
        report("cannot start '%s': %s", options->operands[0], strerror(errno));
        run_meter_finish(run.meter);
        return STATUS_RUN_FAILED;
    }
    let_go_of_streams();
    run_meter_start(run.meter, run.command);
    wait_for_command(&run, &signals);
    helper_kill(&run.witness);
    write_report(&run, run_meter_finish(run.meter));
    output_close(&run.output);
    helper_reap(&run.witness, DEFAULT_POLL_SECONDS);
    int wait_status = run.result.wait_status;
    return WIFSIGNALED(wait_status) ? command_end_by_signal(WTERMSIG(wait_status))
                                    : run_exit_status(wait_status);
}
