// Grows a buffer as text is added, and keeps a NUL after the text.
#include "gpumemtop/base/buffer.h"

#include "gpumemtop/base/alloc.h"

#include <stdio.h>
#include <string.h>

// Leaves room for the NUL, and saves a short text from growing at every addition.
enum { SPARE_BYTES = 32 };

char *buffer_make_room(Buffer *buffer, size_t extra)
{
    if (buffer->capacity <= buffer->length + extra) {
        buffer->capacity = 2 * buffer->length + extra + SPARE_BYTES;
        buffer->bytes = alloc_checked(realloc(buffer->bytes, buffer->capacity));
    }
    return buffer->bytes + buffer->length;
}

const char *buffer_text(const Buffer *buffer)
{
    return buffer->bytes ? buffer->bytes : "";
}

void buffer_append(Buffer *buffer, const void *bytes, size_t length)
{
    if (length > 0)
        memcpy(buffer_make_room(buffer, length), bytes, length);
    buffer_truncate(buffer, buffer->length + length);
}

void buffer_add(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_repeat(Buffer *buffer, char byte, size_t count)
{
    memset(buffer_make_room(buffer, count), byte, count);
    buffer_truncate(buffer, buffer->length + count);
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments)
{
    va_list retry;
    va_copy(retry, arguments);
    char *end = buffer_make_room(buffer, 0);
    size_t room = buffer->capacity - buffer->length;
    int printed = vsnprintf(end, room, format, arguments);
    size_t length = printed < 0 ? 0 : (size_t)printed;
    if (length >= room)
        vsnprintf(buffer_make_room(buffer, length), length + 1, format, retry);
    va_end(retry);
    buffer_truncate(buffer, buffer->length + length);
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_truncate(Buffer *buffer, size_t length)
{
    buffer->length = length;
    if (buffer->bytes)
        buffer->bytes[length] = '\0';
}

void buffer_drop_start(Buffer *buffer, size_t length)
{
    if (length == 0)
        return;
    memmove(buffer->bytes, buffer->bytes + length, buffer->length - length);
    buffer_truncate(buffer, buffer->length - length);
}

char *buffer_take(Buffer *buffer)
{
    char *text = buffer->bytes ? buffer->bytes : alloc_string("");
    *buffer = (Buffer){0};
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (Buffer){0};
}
