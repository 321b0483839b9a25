// ssh has one exit status for all failures. Only its words, which are never translated, tell the cause.
#include "gpumemtop/remote/ssh_failure.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/remote/ssh.h"

#include <ctype.h>
#include <string.h>

enum { STATUS_NOT_FOUND = 127, STATUS_OF_SSH = 255 };

// The first that matches counts. A failure behind a jump host is followed by words about a closed connection.
static const struct {
    const char *words;
    LinkFailure failure;
} SSH_MESSAGES[] = {
    {"HOST IDENTIFICATION HAS CHANGED", LINK_CHANGED_HOST_KEY},
    {"Host key verification failed", LINK_UNKNOWN_HOST_KEY},
    {"Permission denied (", LINK_KEY_REFUSED},
    {"Too many authentication failures", LINK_KEY_REFUSED},
    {"Could not resolve hostname", LINK_UNKNOWN_NAME},
    {"Name or service not known", LINK_UNKNOWN_NAME},
    {"No route to host", LINK_NO_ROUTE},
    {"Network is unreachable", LINK_NO_ROUTE},
    {"Connection refused", LINK_REFUSED},
    {"timed out", LINK_TIMED_OUT},
    {"Connection closed by", LINK_CLOSED_AT_LOGIN},
    {"Connection reset by", LINK_CLOSED_AT_LOGIN},
};

// The detail is the line of `output` that `within` points into.
static void set(LinkFailure failure, const char *output, const char *within, LinkStatus *status)
{
    const char *start = within;
    while (start > output && start[-1] != '\n')
        start--;
    char *line = text_cleaned(start, strcspn(start, "\n"));
    status->failure = failure;
    status->is_on_the_way = false;
    text_copy_start(status->detail, sizeof status->detail, text_trim(line));
    free(line);
}

void ssh_failure_set(LinkFailure failure, const char *output, LinkStatus *status)
{
    const char *end = output + strlen(output);
    while (end > output && isspace((unsigned char)end[-1]))
        end--;
    set(failure, output, end, status);
}

static void explain_failure_of_ssh(const char *output, LinkStatus *status)
{
    ssh_failure_set(LINK_SSH_FAILED, output, status);
    for (size_t i = 0; i < COUNT_OF(SSH_MESSAGES) && status->failure == LINK_SSH_FAILED; i++) {
        const char *found = strstr(output, SSH_MESSAGES[i].words);
        if (found)
            set(SSH_MESSAGES[i].failure, output, found, status);
    }
    // If a jump host has been reached and can't reach the next, that is the next one's failure.
    bool has_another_cause = status->failure != LINK_CLOSED_AT_LOGIN && status->failure != LINK_SSH_FAILED;
    status->is_on_the_way = has_another_cause && strstr(output, "Connection closed by") &&
                            !strstr(output, "stdio forwarding failed");
    // A refusal lists the ways to log in that the host offers.
    bool offers_password =
        strstr(status->detail, "password") || strstr(status->detail, "keyboard-interactive");
    if (status->failure == LINK_KEY_REFUSED && offers_password)
        status->failure = LINK_NEEDS_PASSWORD;
}

// The loader has the same status as a shell that finds no command, and csh has another.
static bool command_was_not_found(const SshEnd *end, const char *last_line)
{
    if (end->status == STATUS_NOT_FOUND)
        return !strstr(last_line, "shared libraries");
    return text_ends_with(last_line, "Command not found.");
}

void ssh_failure_explain(const SshEnd *end, LinkStatus *status)
{
    ssh_failure_set(LINK_COMMAND_ENDED, end->output, status);
    bool is_of_ssh = end->status == STATUS_OF_SSH || end->status == NO_ID;
    if (end->gave_samples)
        status->failure = is_of_ssh ? LINK_LOST : LINK_COMMAND_ENDED;
    else if (is_of_ssh)
        explain_failure_of_ssh(end->output, status);
    else if (end->status == STATUS_NO_SSH && !*status->detail)
        status->failure = LINK_NO_SSH;
    else if (command_was_not_found(end, status->detail))
        status->failure = LINK_NOT_INSTALLED;
}
