#include "gpumemtop/app/signal_witness.h"

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/base/clock.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

// A scheduler signals its processes one by one.
static const double STRAGGLER_SECONDS = 0.05;
static const double ANSWER_SECONDS = 1;

enum { LONGEST_TITLE = 4096 };

// It bears the command's words, as we do, so that `pkill -f train.py` reaches it along with the two of us.
void signal_witness_start(Helper *witness, char **command)
{
    Buffer title = {0};
    buffer_add(&title, SIGNAL_WITNESS_ROLE);
    for (; *command && title.length < LONGEST_TITLE; command++)
        buffer_printf(&title, " %.*s", LONGEST_TITLE, *command);
    helper_start(witness, title.bytes, true);
    buffer_free(&title);
}

// It was started with every signal blocked, so they wait for it.
int signal_witness_main(void)
{
    for (unsigned char number = 0; read(HELPER_FD, &number, 1) == 1;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        struct timespec patience = clock_timespec(STRAGGLER_SECONDS);
        unsigned char answer = sigtimedwait(&asked, NULL, &patience) == number ? number : 0;
        if (write(HELPER_FD, &answer, 1) != 1)
            break;
    }
    return 0;
}

bool signal_witness_saw(const Helper *witness, int signal_number)
{
    unsigned char number = (unsigned char)signal_number;
    unsigned char answer = 0;
    return witness->fd >= 0 && send(witness->fd, &number, 1, MSG_NOSIGNAL) == 1 &&
           clock_wait_readable(witness->fd, clock_now() + ANSWER_SECONDS) &&
           read(witness->fd, &answer, 1) == 1 && answer == number;
}
