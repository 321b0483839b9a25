// Moves a cursor by keys, the wheel and clicks, and keeps it within its list.
#include "gpumemtop/ui/cursor.h"

#include "gpumemtop/base/size.h"

#include <sys/param.h>

enum { WHEEL_LINES = 3 };

void cursor_fit(Cursor *cursor, size_t count, size_t window, int first_y)
{
    cursor->count = count;
    cursor->window = window;
    cursor->first_y = first_y;
    cursor->position = MIN(cursor->position, size_minus(count, 1));

    // Scroll down or up as far as is needed to show the position, but never past the end of the list.
    size_t top_with_position_last = size_minus(cursor->position + 1, MAX(window, 1));
    cursor->top = MAX(cursor->top, top_with_position_last);
    cursor->top = MIN(cursor->top, cursor->position);
    cursor->top = MIN(cursor->top, size_minus(count, window));
}

// Applies a movement key to a value between 0 and `last`. Returns false for any other key.
static bool apply_movement(size_t *value, size_t last, size_t window, int key)
{
    size_t page = MAX(window, 1);
    switch (key) {
    case INPUT_UP:
        *value = size_minus(*value, 1);
        break;
    case INPUT_DOWN:
        *value += 1;
        break;
    case INPUT_WHEEL_UP:
        *value = size_minus(*value, WHEEL_LINES);
        break;
    case INPUT_WHEEL_DOWN:
        *value += WHEEL_LINES;
        break;
    case INPUT_PAGE_UP:
        *value = size_minus(*value, page);
        break;
    case INPUT_PAGE_DOWN:
        *value += page;
        break;
    case INPUT_HOME:
        *value = 0;
        break;
    case INPUT_END:
        *value = last;
        break;
    default:
        return false;
    }
    *value = MIN(*value, last);
    return true;
}

static bool move_to_click(Cursor *cursor, int y)
{
    if (y < cursor->first_y)
        return false;
    size_t line = (size_t)(y - cursor->first_y);
    if (line >= cursor->window || cursor->top + line >= cursor->count)
        return false;
    cursor->position = cursor->top + line;
    return true;
}

bool cursor_move(Cursor *cursor, Input input)
{
    if (input.key == INPUT_CLICK)
        return move_to_click(cursor, input.y);
    return apply_movement(&cursor->position, size_minus(cursor->count, 1), cursor->window, input.key);
}

bool cursor_scroll(Cursor *cursor, Input input)
{
    size_t last_top = size_minus(cursor->count, cursor->window);
    bool moved = apply_movement(&cursor->top, last_top, cursor->window, input.key);
    // Otherwise cursor_fit would scroll back to the position.
    cursor->position = cursor->top;
    return moved;
}
