// Tells batch mode when to stop: on SIGTERM, SIGINT or SIGHUP, or when the reader of its output has gone.
#pragma once

// Returns a descriptor that becomes readable then. With an `output_fd` of -1, only the signals count.
// A second after such a signal, the program exits, whatever it is doing. Call this only once.
int stop_request_watch(int output_fd);
// The signal that has told us to stop, or 0.
int stop_request_signal(void);
