#include "unit.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"

#include <string.h>

int set_up_text(void **state)
{
    (void)state;
    text_init();
    return 0;
}

Buffer file_text(const char *format, ...)
{
    Buffer path = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&path, format, arguments);
    va_end(arguments);
    Buffer text = {0};
    int error = file_read(path.bytes, &text, SIZE_MAX);
    if (error)
        fail_msg("cannot read %s: %s", path.bytes, strerror(error));
    buffer_free(&path);
    return text;
}

MappingList mappings_in(const char *text)
{
    MappingList list = {0};
    mappings_feed(&list, text, strlen(text));
    mappings_finish(&list);
    return list;
}

Footprint footprint_in(const char *text, bool from_smaps)
{
    MappingList list = mappings_in(text);
    Footprint footprint = footprint_of(&list, from_smaps);
    mappings_free(&list);
    return footprint;
}

Explanation *explanation_in(const char *text)
{
    MappingList list = mappings_in(text);
    Explanation *explanation = alloc_zeroed(1, sizeof *explanation);
    explanation_split(explanation, &list, NULL);
    mappings_free(&list);
    return explanation;
}

static uint64_t figure_in(const char *text, Figure (*read)(const Footprint *))
{
    Footprint footprint = footprint_in(text, true);
    Figure figure = read(&footprint);
    footprint_free(&footprint);
    assert_true(figure.known);
    return figure.bytes;
}

uint64_t uva_in(const char *text)
{
    return figure_in(text, footprint_uva);
}

uint64_t pinned_in(const char *text)
{
    return figure_in(text, footprint_pinned);
}
