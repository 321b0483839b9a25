// Builds ssh's command line, and starts it where it can ask no questions and can't outlive us.
#include "gpumemtop/remote/ssh.h"

#include "gpumemtop/remote/host_list.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// The rest of the timeout is for the login, and for a driver that is slow to start.
static const double SHARE_OF_TIMEOUT_FOR_CONNECTING = 0.25;
static const double LONGEST_REAP_SECONDS = 0.1;

// None of these is about users, keys, jump hosts or host keys: those are for the user's configuration.
static const char *const SSH_OPTIONS[] = {
    "-T",                        // a terminal would mangle the samples
    "-C",                        // they shrink to a tenth
    "-a",                        // a host that we only watch needs no agent,
    "-x",                        // no display,
    "-oClearAllForwardings=yes", // and no port
    "-oBatchMode=yes",           // fail instead of asking
    "-oControlMaster=no",        // use a shared connection if there is one, but leave none behind
    "-oRemoteCommand=none",      // one from the configuration would rule out ours
    "-oLogLevel=ERROR",          // say why it fails, even if the configuration asks for quiet
};

typedef SPAN(const char *) Words;

static void add_word(Arena *arena, Words *words, const char *word)
{
    SPAN_APPEND(arena, *words, word);
}

// The first release has all of these options.
static void add_remote_command(Arena *arena, Words *words, const RemoteRequest *request)
{
    add_word(arena, words, request->command);
    add_word(arena, words, "--format=json");
    add_word(arena, words, arena_printf(arena, "--delay=%g", request->delay_seconds));
    if (request->poll_seconds > 0)
        add_word(arena, words, arena_printf(arena, "--poll=%g", request->poll_seconds));
    if (request->all_processes)
        add_word(arena, words, "--all");
    if (request->with_pss)
        add_word(arena, words, "--columns=+pss");
}

static char *const *command_line(Arena *arena, const char *host, const RemoteRequest *request)
{
    Words words = {0};
    add_word(arena, &words, "ssh");
    for (size_t i = 0; i < COUNT_OF(SSH_OPTIONS); i++)
        add_word(arena, &words, SSH_OPTIONS[i]);
    double connect_seconds = ceil(request->timeout_seconds * SHARE_OF_TIMEOUT_FOR_CONNECTING);
    add_word(arena, &words, arena_printf(arena, "-oConnectTimeout=%.0f", connect_seconds));
    add_word(arena, &words, "--");
    add_word(arena, &words, host_list_destination(arena, host));
    add_remote_command(arena, &words, request);
    add_word(arena, &words, NULL);
    return (char *const *)words.items;
}

// The ssh for a jump host does not inherit BatchMode, and would open a window to ask for a password.
void ssh_prepare_environment(void)
{
    setenv("SSH_ASKPASS_REQUIRE", "never", 1);
}

// In the child. A session of its own has no terminal, so no prompt can be drawn over our screen.
static _Noreturn void become_ssh(char *const *arguments, pid_t parent, int output, int errors)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    if (getppid() == parent)
        execvp(arguments[0], arguments);
    _exit(STATUS_NO_SSH);
}

// Returns the end to write to, or -1.
static int open_pipe(int *reading_end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *reading_end = ends[0];
    return ends[1];
}

int ssh_start(Ssh *ssh, const char *host, const RemoteRequest *request)
{
    *ssh = NO_SSH;
    Arena arena = {0};
    char *const *arguments = command_line(&arena, host, request);
    int output = open_pipe(&ssh->process.fd);
    int errors = output < 0 ? -1 : open_pipe(&ssh->errors);
    pid_t parent = getpid();
    pid_t pid = errors < 0 ? -1 : fork();
    if (pid == 0)
        become_ssh(arguments, parent, output, errors);
    int error = pid < 0 ? errno : 0;
    if (!error)
        ssh->process.pid = pid;
    if (output >= 0)
        close(output);
    if (errors >= 0)
        close(errors);
    arena_free(&arena);
    return error;
}

int ssh_stop(Ssh *ssh)
{
    Helper *process = &ssh->process;
    bool was_started = process->pid != 0;
    helper_kill(process);
    if (was_started)
        kill(-process->pid, SIGKILL);
    if (ssh->errors >= 0)
        close(ssh->errors);
    bool has_exited =
        was_started && helper_reap(process, LONGEST_REAP_SECONDS) && WIFEXITED(process->wait_status);
    int status = has_exited ? WEXITSTATUS(process->wait_status) : NO_ID;
    *ssh = NO_SSH;
    return status;
}
