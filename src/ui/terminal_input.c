// Turns the key codes and mouse events of ncurses into an Input.
#include "gpumemtop/ui/terminal.h"

#include "gpumemtop/base/alloc.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>

enum { LAST_FUNCTION_KEY = 12 };

static const struct {
    int code, key;
} SPECIAL_KEYS[] = {
    {KEY_UP, INPUT_UP},         {KEY_DOWN, INPUT_DOWN},
    {KEY_LEFT, INPUT_LEFT},     {KEY_RIGHT, INPUT_RIGHT},
    {KEY_PPAGE, INPUT_PAGE_UP}, {KEY_NPAGE, INPUT_PAGE_DOWN},
    {KEY_HOME, INPUT_HOME},     {KEY_END, INPUT_END},
    {KEY_ENTER, INPUT_ENTER},   {KEY_BACKSPACE, INPUT_BACKSPACE},
};

static Input read_mouse(void)
{
    MEVENT event = {0};
    if (getmouse(&event) != OK)
        return (Input){.key = INPUT_OTHER};
    if (event.bstate & BUTTON4_PRESSED)
        return (Input){.key = INPUT_WHEEL_UP};
    if (event.bstate & BUTTON5_PRESSED)
        return (Input){.key = INPUT_WHEEL_DOWN};
    if (event.bstate & BUTTON1_PRESSED)
        return (Input){.key = INPUT_CLICK, .x = event.x, .y = event.y};
    return (Input){.key = INPUT_OTHER};
}

static int key_of_code(int code)
{
    for (size_t i = 0; i < COUNT_OF(SPECIAL_KEYS); i++)
        if (SPECIAL_KEYS[i].code == code)
            return SPECIAL_KEYS[i].key;
    if (code >= KEY_F(1) && code <= KEY_F(LAST_FUNCTION_KEY))
        return INPUT_F(code - KEY_F0);
    return INPUT_OTHER;
}

// Terminals differ in what they send for Enter and Backspace.
static int key_of_character(int character)
{
    if (character == '\n')
        return INPUT_ENTER;
    if (character == '\b')
        return INPUT_BACKSPACE;
    return character;
}

bool terminal_read(Input *input)
{
    wint_t code = 0;
    int result = get_wch(&code);
    if (result == ERR)
        return false;
    if (result != KEY_CODE_YES)
        *input = (Input){.key = key_of_character((int)code)};
    else if (code == KEY_MOUSE)
        *input = read_mouse();
    else
        *input = (Input){.key = key_of_code((int)code)};
    return true;
}
