// The command `run`: starts a command, waits for it, and reports its peak memory.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/output.h"
#include "gpumemtop/app/signal_relay.h"
#include "gpumemtop/app/trace_poster.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/format/command_json.h"
#include "gpumemtop/present/limit_text.h"
#include "gpumemtop/present/run_text.h"
#include "gpumemtop/sample/run_meter.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// As in a shell.
enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

static const double DEFAULT_POLL_SECONDS = 0.01;
// After a SIGTERM, Docker sends a SIGKILL within 10 seconds, and Slurm and Kubernetes within 30.
static const double EARLY_REPORT_SECONDS = 8;

typedef struct {
    const Options *options;
    Output output;
    SignalRelay relay;
    RunMeter *meter;
    TraceMeter *trace; // NULL without --trace
    TracePoster poster;
    pid_t command;
    double started_at;
    RunResult result;
    uint64_t kernel_rss_peak_bytes; // from wait4, which misses no spike
} Run;

// The state of the signals as we inherited it. The command must inherit the same.
typedef struct {
    sigset_t mask;
    struct sigaction child_action;
} InheritedSignals;

static _Noreturn void exec_command(char **command, const InheritedSignals *inherited)
{
    sigaction(SIGCHLD, &inherited->child_action, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    execvp(command[0], command);
    int error = errno;
    bool not_on_path = error == ENOENT && !strchr(command[0], '/');
    report("cannot run '%s': %s", command[0], not_on_path ? "command not found" : strerror(error));
    _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

// While we hold a pipe open, the process at its other end does not notice that the command has closed it.
static void release_input_and_output(void)
{
    int null_device = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null_device < 0)
        return;
    dup2(null_device, STDIN_FILENO);
    dup2(null_device, STDOUT_FILENO);
    close(null_device);
}

static const char *command_text(Arena *arena, const Options *options)
{
    Buffer text = {0};
    buffer_add(&text, options->operands[0]);
    if (!options->settings.view.short_command)
        for (char **word = options->operands + 1; *word; word++)
            buffer_printf(&text, " %s", *word);
    const char *clean = arena_cleaned(arena, buffer_text(&text));
    buffer_free(&text);
    return text_or(clean, "");
}

static void send_report(Run *run, const Buffer *text)
{
    // The command may have left its last line unfinished, as a progress bar does. We can check that in a
    // file, but not in a pipe or a terminal, so there the report always starts with a line break.
    bool to_stderr = !run->options->output;
    output_check_line_end(&run->output);
    if (to_stderr && lseek(STDERR_FILENO, 0, SEEK_CUR) < 0)
        run->output.needs_newline = true;
    // If the file can't be written, the report goes to stderr. The exit status stays the command's.
    if (output_write(&run->output, text) == WRITE_FAILED && !to_stderr)
        output_write(&(Output){.fd = STDERR_FILENO, .name = "stderr"}, text);
}

// With --output, a CI log would otherwise show a failure without a reason.
static bool check_limits(const Run *run, const RunResult *result, Arena *arena)
{
    bool all_hold = true;
    for (RunLimitKind kind = 0; kind < RUN_LIMIT_COUNT; kind++) {
        if (!run_limit_fails(&result->limits[kind]))
            continue;
        all_hold = false;
        if (run->options->output && result->exit_status == STATUS_OK)
            report("--%s %s", RUN_LIMIT_NAMES[kind],
                   limit_verdict(arena, kind, &result->limits[kind], run->options->settings.view.units));
    }
    return all_hold;
}

// Returns whether the limits hold.
static bool write_report(Run *run, RunPeaks peaks)
{
    peaks.rss_peak_bytes = MAX(peaks.rss_peak_bytes, run->kernel_rss_peak_bytes);
    peaks.rss_sum_peak_bytes = MAX(peaks.rss_sum_peak_bytes, peaks.rss_peak_bytes);
    Arena arena = {0};
    RunResult result = run->result;
    result.command = command_text(&arena, run->options);
    result.peaks = peaks;
    RunTrace trace = {0};
    if (run->trace) {
        trace = trace_meter_result(run->trace, &arena);
        result.trace = &trace;
    }
    run_limits_measure(result.limits, &peaks, result.trace);

    const View *view = &run->options->settings.view;
    Buffer text = {0};
    if (run->options->format == FORMAT_JSON)
        format_run_json(&result, view->short_command, &text);
    else
        run_text(&result,
                 &(RunStyle){view->units, output_width(run->options), view->filter.all, view->short_command},
                 &text);
    send_report(run, &text);
    bool limits_hold = check_limits(run, &result, &arena);
    buffer_free(&text);
    arena_free(&arena);
    return limits_hold;
}

static void record_exit(RunResult *result, int wait_status)
{
    if (WIFSIGNALED(wait_status)) {
        result->signal = WTERMSIG(wait_status);
        result->exit_status = SIGNAL_STATUS_BASE + result->signal;
        return;
    }
    int status = WEXITSTATUS(wait_status);
    result->exit_status = status;
    result->failed_to_start = status == STATUS_NOT_EXECUTABLE || status == STATUS_NOT_FOUND;
}

// Brings the result up to date, and returns whether the command has ended.
static bool check_on_command(Run *run)
{
    int wait_status = 0;
    struct rusage usage = {0};
    bool has_ended = wait4(run->command, &wait_status, WNOHANG, &usage) == run->command;
    run->result.seconds = clock_now() - run->started_at;
    if (!has_ended)
        return false;
    record_exit(&run->result, wait_status);
    run->kernel_rss_peak_bytes = (uint64_t)usage.ru_maxrss * KIB;
    return true;
}

static void wait_for_command(Run *run)
{
    double early_report_at = INFINITY;
    while (!check_on_command(run)) {
        if (clock_now() >= early_report_at) {
            write_report(run, run_meter_peaks(run->meter));
            early_report_at = INFINITY;
        }
        bool had_sigterm = signal_relay_wait(&run->relay, run->command, early_report_at);
        if (had_sigterm)
            early_report_at = fmin(early_report_at, clock_now() + EARLY_REPORT_SECONDS);
    }
}

// Leaves the relay's signals blocked, so that it can wait for them.
static bool start_command(Run *run)
{
    char **command = run->options->operands;
    InheritedSignals inherited;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.child_action);
    if (!signal_relay_open(&run->relay, command)) {
        report("cannot start '%s': %s", command[0], strerror(errno));
        return false;
    }
    if (run->options->trace)
        run->trace = trace_meter_new(command);
    run->meter = run_meter_new(run->result.poll_seconds, run->options->timeout_seconds, run->trace);
    sigprocmask(SIG_BLOCK, &run->relay.signals, &inherited.mask);
    run->started_at = clock_now();
    run->command = fork();
    if (run->command == 0 && run->trace)
        trace_meter_export(run->trace);
    if (run->command == 0)
        exec_command(command, &inherited);
    if (run->command < 0) {
        report("cannot start '%s': %s", command[0], strerror(errno));
        run_meter_finish(run->meter);
        trace_meter_free(run->trace);
        return false;
    }
    release_input_and_output();
    run_meter_start(run->meter, run->command);
    return true;
}

static void start_poster(Run *run)
{
    const Options *options = run->options;
    bool json_goes_to_stderr = options->format == FORMAT_JSON && !options->output;
    run->poster = (TracePoster){.meter = run->trace,
                                .short_command = options->settings.view.short_command,
                                .may_warn = !json_goes_to_stderr};
    trace_poster_start(&run->poster);
}

int command_run(const Options *options)
{
    if (!options->operands[0]) {
        report("run takes a command, as in: gpumemtop run -- python3 train.py");
        return STATUS_RUN_FAILED;
    }
    double poll_seconds = options->poll_seconds > 0 ? options->poll_seconds : DEFAULT_POLL_SECONDS;
    Run run = {.options = options,
               .result = {.exit_status = NO_ID, .signal = NO_ID, .poll_seconds = poll_seconds}};
    run.result.limits[LIMIT_GPU].most = options->max_gpu;
    run.result.limits[LIMIT_UNFREED].most = options->max_unfreed;
    if (!output_open(&run.output, options, STDERR_FILENO))
        return STATUS_RUN_FAILED;
    if (!start_command(&run))
        return STATUS_RUN_FAILED;
    if (run.trace)
        start_poster(&run);
    wait_for_command(&run);

    RunPeaks peaks = run_meter_finish(run.meter);
    if (run.trace)
        trace_poster_stop(&run.poster);
    bool limits_hold = write_report(&run, peaks);
    trace_meter_free(run.trace);
    output_close(&run.output);
    signal_relay_close(&run.relay);
    if (run.result.signal != NO_ID)
        return command_end_by_signal(run.result.signal);
    if (run.result.exit_status == STATUS_OK && !limits_hold)
        return STATUS_OVER_LIMIT;
    return run.result.exit_status;
}
