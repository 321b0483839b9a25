// Background threads, and a way for them to wake a poll loop.
#pragma once

#include <pthread.h>
#include <stdbool.h>

// Starts a detached thread with a small stack. It blocks signals, so that the main thread gets them.
// Returns false, and sets errno, if the thread can't be started.
bool thread_start(void *(*run)(void *), void *argument);
// The same, but the caller has to join it.
bool thread_start_joinable(void *(*run)(void *), void *argument, pthread_t *thread);

// Returns a descriptor to poll. It becomes readable at wakeup_send, and stays so until wakeup_clear.
// A signal handler may call wakeup_send.
int wakeup_new(void);
void wakeup_send(int wakeup);
void wakeup_clear(int wakeup);
