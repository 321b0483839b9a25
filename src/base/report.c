#include "gpumemtop/base/report.h"

#include "gpumemtop/base/text.h"

#include <stdio.h>
#include <stdlib.h>

void report(const char *format, ...)
{
    Buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    char *clean = text_cleaned(buffer_text(&message), message.length);
    fprintf(stderr, "gpumemtop: %s\n", clean);
    free(clean);
    buffer_free(&message);
}
