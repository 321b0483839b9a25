// The helper that runs addr2line. A request is its arguments, each ended by a NUL, and one more NUL. The
// answer is its output, a NUL, and a byte that says whether it could be run.
#include "gpumemtop/host/addr2line.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/size.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

const char ADDR2LINE_HELPER_ROLE[] = "gpumemtop-lines";

// It shares the job's memory limit, and the debug information of a large program can take gigabytes.
static const rlim_t MOST_MEMORY_BYTES = 2 * GIB;

// Returns whether it could be started.
static bool run(char **arguments)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, HELPER_FD, STDOUT_FILENO);
    pid_t child = 0;
    int error = posix_spawnp(&child, arguments[0], &files, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    if (error)
        return false;
    prlimit(child, RLIMIT_DATA, &(struct rlimit){MOST_MEMORY_BYTES, MOST_MEMORY_BYTES}, NULL);
    waitpid(child, NULL, 0);
    return true;
}

// Returns false at the end of the requests.
static bool answer_request(FILE *requests)
{
    Arena arena = {0};
    SPAN(const char *) arguments = {0};
    *SPAN_PUSH(&arena, arguments) = "addr2line";
    char *word = NULL;
    size_t capacity = 0;
    while (getdelim(&word, &capacity, '\0', requests) > 1)
        *SPAN_PUSH(&arena, arguments) = arena_string(&arena, word);
    *SPAN_PUSH(&arena, arguments) = NULL;
    bool goes_on = !feof(requests) && !ferror(requests);
    if (goes_on) {
        const char ending[] = {'\0', (char)run((char **)arguments.items)};
        goes_on = file_write_all(HELPER_FD, ending, sizeof ending) == 0;
    }
    free(word);
    arena_free(&arena);
    return goes_on;
}

int addr2line_helper_main(void)
{
    signal(SIGCHLD, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // addr2line would otherwise ask a server for debug information.
    unsetenv("DEBUGINFOD_URLS");
    FILE *requests = alloc_checked(fdopen(HELPER_FD, "r"));
    while (answer_request(requests)) {
    }
    fclose(requests);
    return 0;
}
