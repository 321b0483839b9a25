// Both ends of the talk with the witness. A question is one byte, a signal's number. The answer is the same
// byte if the witness has received that signal, and 0 if it has not.
#include "gpumemtop/app/signal_witness.h"

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/base/clock.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

// A scheduler signals its processes one by one, so the witness may get a signal a little after we do.
static const double SIGNAL_WAIT_SECONDS = 0.05;
static const double ANSWER_WAIT_SECONDS = 1;

enum { LONGEST_TITLE = 4096 };

// `pkill -f train.py` reaches both us and the command. So that it reaches the witness too, the witness has
// the command's words in its own command line.
void signal_witness_start(Helper *witness, char **command)
{
    Buffer title = {0};
    buffer_add(&title, SIGNAL_WITNESS_ROLE);
    for (char **word = command; *word && title.length < LONGEST_TITLE; word++)
        buffer_printf(&title, " %.*s", LONGEST_TITLE, *word);
    helper_start(witness, title.bytes, true);
    buffer_free(&title);
}

// A helper starts with every signal blocked, so each signal stays pending until it is asked about.
int signal_witness_main(void)
{
    unsigned char number = 0;
    while (read(HELPER_FD, &number, 1) == 1) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        struct timespec timeout = clock_timespec(SIGNAL_WAIT_SECONDS);
        bool received = sigtimedwait(&asked, NULL, &timeout) == number;
        unsigned char answer = received ? number : 0;
        if (write(HELPER_FD, &answer, 1) != 1)
            break;
    }
    return 0;
}

bool signal_witness_saw(const Helper *witness, int signal_number)
{
    unsigned char number = (unsigned char)signal_number;
    if (witness->fd < 0 || send(witness->fd, &number, 1, MSG_NOSIGNAL) != 1)
        return false;
    if (!clock_wait_readable(witness->fd, clock_now() + ANSWER_WAIT_SECONDS))
        return false;
    unsigned char answer = 0;
    return read(witness->fd, &answer, 1) == 1 && answer == number;
}
