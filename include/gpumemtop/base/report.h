// Messages on stderr, and the exit statuses that go with them.
#pragma once

enum {
    STATUS_OK = 0,
    STATUS_FAILURE = 1,
    STATUS_USAGE = 2,
    STATUS_NO_GPU = 3,
    STATUS_OVER_LIMIT = 123,
    STATUS_RUN_FAILED = 125,
};

// When a signal kills a program, a shell gives its exit status as this plus the signal's number.
enum { SIGNAL_STATUS_BASE = 128 };

// Prints "gpumemtop: " and the message, cleaned, as one line.
void report(const char *format, ...) __attribute__((format(printf, 1, 2)));
