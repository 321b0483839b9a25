// Sends a signal to a process, and never to another that has since taken its PID.
#pragma once

#include <stdint.h>

// Returns NULL, or why it was not sent.
const char *process_signal(int32_t pid, int64_t start_ms, int signal_number);
