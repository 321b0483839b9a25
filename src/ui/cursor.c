#include "gpumemtop/ui/cursor.h"

#include <sys/param.h>

enum { WHEEL_LINES = 3 };

void cursor_fit(Cursor *cursor, size_t count, size_t window, int first_y)
{
    cursor->count = count;
    cursor->window = window;
    cursor->first_y = first_y;
    cursor->position = MIN(cursor->position, size_minus(count, 1));
    cursor->top = MAX(cursor->top, size_minus(cursor->position + 1, MAX(window, 1)));
    cursor->top = MIN(MIN(cursor->top, cursor->position), size_minus(count, window));
}

static bool step(size_t *value, size_t last, size_t window, int key)
{
    bool up = key == INPUT_UP || key == INPUT_WHEEL_UP || key == INPUT_PAGE_UP || key == INPUT_HOME;
    size_t distance = 0;
    if (key == INPUT_UP || key == INPUT_DOWN)
        distance = 1;
    else if (key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN)
        distance = WHEEL_LINES;
    else if (key == INPUT_PAGE_UP || key == INPUT_PAGE_DOWN)
        distance = MAX(window, 1);
    else if (key == INPUT_HOME || key == INPUT_END)
        distance = *value + last + 1;
    *value = MIN(up ? size_minus(*value, distance) : *value + distance, last);
    return distance > 0;
}

bool cursor_move(Cursor *cursor, Input input)
{
    if (input.key != INPUT_CLICK)
        return step(&cursor->position, size_minus(cursor->count, 1), cursor->window, input.key);
    size_t line = (size_t)(input.y - cursor->first_y);
    bool within = input.y >= cursor->first_y && line < cursor->window && cursor->top + line < cursor->count;
    if (within)
        cursor->position = cursor->top + line;
    return within;
}

bool cursor_scroll(Cursor *cursor, Input input)
{
    bool moved = step(&cursor->top, size_minus(cursor->count, cursor->window), cursor->window, input.key);
    cursor->position = cursor->top;
    return moved;
}
