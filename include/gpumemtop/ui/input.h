// Keys and mouse events, as the screens see them.
#pragma once

// A key is a Unicode character or one of these.
enum {
    INPUT_CTRL_L = 0x0c,
    INPUT_CTRL_U = 0x15,
    INPUT_TAB = '\t',
    INPUT_ENTER = '\r',
    INPUT_ESCAPE = 0x1b,
    INPUT_BACKSPACE = 0x7f,
    INPUT_FIRST_SPECIAL = 0x110000, // just past the last Unicode character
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
    INPUT_OTHER, // a key or a mouse event that we have no use for
    INPUT_F0,
};

// The function key with this number.
#define INPUT_F(number) (INPUT_F0 + (number))

typedef struct {
    int key;
    int x, y; // of a click
} Input;
