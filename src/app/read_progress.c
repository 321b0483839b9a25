// Writes the line of progress to standard error, while the terminal is ours.
#include "gpumemtop/app/read_progress.h"

#include "gpumemtop/base/clock.h"

#include <math.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

static const double FIRST_SECONDS = 1, REPEAT_SECONDS = 0.25;

ReadProgress read_progress_start(const char *activity)
{
    return (ReadProgress){.activity = activity, .next_at = clock_now() + FIRST_SECONDS};
}

// We must not write over the shell's prompt from the background, nor over a pager, which turns echo off.
static bool terminal_is_ours(void)
{
    struct termios modes;
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && tcgetattr(STDERR_FILENO, &modes) == 0 &&
           (modes.c_lflag & ECHO);
}

void read_progress_clear(ReadProgress *progress)
{
    if (progress->width > 0 && terminal_is_ours())
        fprintf(stderr, "%*s\r", progress->width, "");
    progress->width = 0;
}

bool read_progress_is_due(const ReadProgress *progress)
{
    return progress->activity && clock_now() >= progress->next_at;
}

// The cursor is left at the start of the line, so that any other message covers this one.
void read_progress_show(ReadProgress *progress, double share, uint64_t bytes)
{
    progress->next_at = clock_now() + REPEAT_SECONDS;
    if (!terminal_is_ours())
        return;
    read_progress_clear(progress);
    if (isnan(share))
        progress->width =
            fprintf(stderr, "gpumemtop: %s: %s\r", progress->activity, size_text(bytes, UNITS_AUTO).text);
    else
        progress->width = fprintf(stderr, "gpumemtop: %s: %.0f%%\r", progress->activity, floor(100 * share));
}
