// The terminal. There is only one, so its state is static. Only the files src/ui/terminal*.c call ncurses.
// The terminal is restored however the program ends: by exit, by a signal or by a crash.
#pragma once

#include "gpumemtop/ui/input.h"

#include <stdbool.h>

typedef struct {
    bool keys_waiting;
    bool hung_up;
    int end_signal; // a signal that tells us to end, or 0
} TerminalEvents;

// Returns NULL, or why the terminal can't be used.
const char *terminal_open(bool with_color, bool with_mouse);
void terminal_close(void);
int terminal_width(void);
int terminal_height(void);

// Waits for a key, a signal, `wakeup` or the timeout. It handles resizes and Ctrl-Z itself.
TerminalEvents terminal_wait(int wakeup, double seconds);
// Returns false if no key is waiting.
bool terminal_read(Input *input);
// Reads the terminal's size again, and makes the next paint start from a cleared screen.
void terminal_repaint_all(void);
