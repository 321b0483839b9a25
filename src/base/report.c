// Prints a message on stderr.
#include "gpumemtop/base/report.h"

#include "gpumemtop/base/text.h"

#include <stdio.h>
#include <stdlib.h>

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *clean = text_cleaned_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "gpumemtop: %s\n", clean);
    free(clean);
}
