// Background threads, and a way for them to wake a poll loop.
#pragma once

#include <stdbool.h>

// Detached, with a small stack, and with signals left to the main thread. False if it can't be started.
bool thread_start(void *(*run)(void *), void *argument);

// A descriptor that is readable from wakeup_send, which a signal handler may call, until wakeup_clear.
int wakeup_new(void);
void wakeup_send(int wakeup);
void wakeup_clear(int wakeup);
