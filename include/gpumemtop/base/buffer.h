// A growable string. A zeroed Buffer is empty.
#pragma once

#include <stdarg.h>
#include <stddef.h>

typedef struct {
    char *bytes;
    size_t length, capacity;
} Buffer;

// The text, with a NUL after it. Never NULL.
const char *buffer_text(const Buffer *buffer);
void buffer_append(Buffer *buffer, const void *bytes, size_t length);
void buffer_add(Buffer *buffer, const char *text);
void buffer_repeat(Buffer *buffer, char byte, size_t count);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
// Returns the end of the text, where `extra` more bytes now fit. Fill them in, and then set the length with
// buffer_truncate.
char *buffer_make_room(Buffer *buffer, size_t extra);
void buffer_truncate(Buffer *buffer, size_t length);
void buffer_drop_start(Buffer *buffer, size_t length);
// Hands the string over to the caller, who frees it, and leaves the buffer empty.
char *buffer_take(Buffer *buffer);
void buffer_free(Buffer *buffer);
