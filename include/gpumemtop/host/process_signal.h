// Sends a signal to one very process, never to another that has taken over its PID.
#pragma once

#include <stdint.h>

// Returns NULL, or why it was not sent.
const char *process_signal(int32_t pid, int64_t start_ms, int signal_number);
