#include "gpumemtop/base/text.h"

#include "gpumemtop/base/alloc.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>
#include <wctype.h>

bool text_init(void)
{
    // Only LC_CTYPE: numbers keep their decimal point in every locale.
    if (setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0)
        return true;
    setlocale(LC_CTYPE, "C.UTF-8");
    return false;
}

// An invalid byte decodes alone, as a control character.
static size_t decode(const char *bytes, size_t length, wchar_t *character)
{
    *character = (wchar_t)(unsigned char)*bytes;
    if (*character < 0x80)
        return 1;
    mbstate_t state = {0};
    size_t used = mbrtowc(character, bytes, length, &state);
    if (used <= length)
        return used;
    *character = 0x7f;
    return 1;
}

// iswprint accepts these, yet they reorder what follows them on the line.
static bool changes_direction(wchar_t c)
{
    return c == 0x061c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

char *text_cleaned(const char *bytes, size_t length)
{
    Buffer clean = {0};
    size_t kept_from = 0;
    for (size_t at = 0, used = 0; at < length; at += used) {
        wchar_t c = 0;
        used = decode(bytes + at, length - at, &c);
        if (iswprint((wint_t)c) && !changes_direction(c))
            continue;
        buffer_append(&clean, bytes + kept_from, at - kept_from);
        buffer_add(&clean, c == 0 || c == '\t' || c == '\n' || c == '\r' ? " " : "\uFFFD");
        kept_from = at + used;
    }
    buffer_append(&clean, bytes + kept_from, length - kept_from);
    return buffer_take(&clean);
}

char *text_cleaned_vprintf(const char *format, va_list arguments)
{
    Buffer raw = {0};
    buffer_vprintf(&raw, format, arguments);
    char *clean = text_cleaned(buffer_text(&raw), raw.length);
    buffer_free(&raw);
    return clean;
}

size_t text_bom_length(const char *bytes, size_t length)
{
    static const char MARK[] = "\uFEFF";
    return length >= strlen(MARK) && memcmp(bytes, MARK, strlen(MARK)) == 0 ? strlen(MARK) : 0;
}

size_t text_character(const char *text, int *width)
{
    // Bars and plots repeat one character, and the C library takes long over each.
    static _Thread_local struct {
        char bytes[4];
        size_t length;
        int width;
    } last;
    if (!last.length || *text != *last.bytes || strncmp(text, last.bytes, last.length) != 0) {
        wchar_t c = 0;
        size_t length = decode(text, strnlen(text, sizeof last.bytes), &c);
        *width = 1;
        if (length == 1)
            return length;
        memcpy(last.bytes, text, length);
        last.length = length;
        last.width = MAX(wcwidth(c), 0);
    }
    *width = last.width;
    return last.length;
}

int text_width(const char *text)
{
    int total = 0;
    for (int width = 0; *text; total += width)
        text += text_character(text, &width);
    return total;
}

static wchar_t *lowered(const char *text)
{
    size_t length = strlen(text);
    wchar_t *wide = alloc_zeroed(length + 1, sizeof *wide);
    for (size_t at = 0, count = 0; at < length; count++) {
        at += decode(text + at, length - at, &wide[count]);
        wide[count] = (wchar_t)towlower((wint_t)wide[count]);
    }
    return wide;
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

bool text_contains(const char *text, const char *sought)
{
    if (!text)
        return false;
    if (is_ascii(sought))
        return strcasestr(text, sought) != NULL;
    wchar_t *wide_text = lowered(text);
    wchar_t *wide_sought = lowered(sought);
    bool found = wcsstr(wide_text, wide_sought) != NULL;
    free(wide_text);
    free(wide_sought);
    return found;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

bool text_to_number(const char *text, uint64_t max, uint64_t *number)
{
    if (!isdigit((unsigned char)*text))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoumax(text, &end, 10);
    return errno == 0 && !*end && *number <= max;
}
