// The only code that calls ncurses. The terminal is restored on every way out: exit, signal or crash.
#pragma once

#include "gpumemtop/present/page.h"

// A key is a Unicode character or one of these.
enum {
    INPUT_REDRAW = 'L' - '@',
    INPUT_CLEAR_LINE = 'U' - '@',
    INPUT_TAB = '\t',
    INPUT_ENTER = '\r',
    INPUT_ESCAPE = 0x1b,
    INPUT_BACKSPACE = 0x7f,
    INPUT_FIRST_SPECIAL = 0x110000,
    INPUT_UP = INPUT_FIRST_SPECIAL,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
    INPUT_CLICK,
    INPUT_OTHER,
    INPUT_F0,
};

typedef struct {
    int key;
    int x, y; // of a click
} Input;

typedef struct {
    bool keys_waiting;
    bool gone;      // the terminal has hung up
    int end_signal; // we were told to end
} TerminalEvents;

// Returns NULL, or why the terminal can't be used.
const char *terminal_open(bool with_color, bool with_mouse);
void terminal_close(void);
int terminal_width(void);
int terminal_height(void);

// Waits for a key, a signal, `wakeup` or the timeout. It sees to resizes and to Ctrl-Z.
TerminalEvents terminal_wait(int wakeup, double seconds);
// False when no key is waiting.
bool terminal_read(Input *input);
// Keeps the page's lines, to compare the next with, and leaves it empty.
void terminal_paint(Page *page);
void terminal_repaint_all(void);
