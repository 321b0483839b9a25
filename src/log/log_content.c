// The table of the first bytes of each kind of content.
#include "gpumemtop/log/log_content.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/text.h"

#include <ctype.h>

#define PIPE_THROUGH(command) "use " command " FILE | gpumemtop replay -"
#define RECORD_JSON "a log is written by gpumemtop --format json"
// The reader unpacks gzip and zstd, so it finds them in a line only inside or after other data.
#define ONE_ENCODING "name each file instead of joining them, and compress it only once"
// A pattern may hold a NUL.
#define PATTERN(text) text, sizeof(text) - 1

// In a pattern, it stands for any digit.
enum { ANY_DIGIT = '9' };

static const struct {
    const char *pattern;
    size_t length;
    LogContent content;
} STARTS[] = {
    {PATTERN("\x1f\x8b"), {CONTENT_CONVERTED, "gzip data", ONE_ENCODING}},
    {PATTERN("\3757zXZ"), {CONTENT_CONVERTED, "xz data", PIPE_THROUGH("xz -dc")}},
    {PATTERN("\x28\xb5\x2f\xfd"), {CONTENT_CONVERTED, "zstd data", ONE_ENCODING}},
    {PATTERN("BZh9"), {CONTENT_CONVERTED, "bzip2 data", PIPE_THROUGH("bzip2 -dc")}},
    {PATTERN("\x04\x22\x4d\x18"), {CONTENT_CONVERTED, "lz4 data", PIPE_THROUGH("lz4 -dc")}},
    {PATTERN("PK\3\4"), {CONTENT_CONVERTED, "a zip archive", PIPE_THROUGH("unzip -p")}},
    {PATTERN("\xff\xfe"), {CONTENT_CONVERTED, "UTF-16 text", PIPE_THROUGH("iconv -f UTF-16 -t UTF-8")}},
    {PATTERN("\xfe\xff"), {CONTENT_CONVERTED, "UTF-16 text", PIPE_THROUGH("iconv -f UTF-16 -t UTF-8")}},
    {PATTERN("{\0\"\0"), {CONTENT_CONVERTED, "UTF-16 text", PIPE_THROUGH("iconv -f UTF-16LE -t UTF-8")}},
    {PATTERN("{"), {CONTENT_JSON, NULL, NULL}},
    // A lone brace may be a sample that was cut off, so indented JSON is known by a later line.
    {PATTERN("\"schema\":"), {CONTENT_JSON, "pretty-printed JSON", PIPE_THROUGH("jq -c .")}},
    {PATTERN("gpumemtop  "), {CONTENT_TEXT, "text output", RECORD_JSON}},
    {PATTERN("gpumemtop run: "), {CONTENT_TEXT, "a report of gpumemtop run", RECORD_JSON}},
    {PATTERN("time,"), {CONTENT_CSV, "CSV output", RECORD_JSON}},
    {PATTERN("9999-99-99T99:99:99.999Z,"), {CONTENT_CSV_ROWS, "CSV output", RECORD_JSON}},
    {PATTERN("# HELP gpumemtop_"), {CONTENT_METRICS, "Prometheus metrics", RECORD_JSON}},
};

static const char *after_spaces(const char *at, const char *end)
{
    while (at < end && isspace((unsigned char)*at))
        at++;
    return at;
}

static bool matches(const char *bytes, const char *pattern, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool is_wanted_digit = pattern[i] == ANY_DIGIT && isdigit((unsigned char)bytes[i]);
        if (bytes[i] != pattern[i] && !is_wanted_digit)
            return false;
    }
    return true;
}

// Many lines of a job's output start with a bracket too, as in "[INFO]".
static bool starts_array_of_objects(const char *start, const char *end)
{
    if (start == end || *start != '[')
        return false;
    const char *next = after_spaces(start + 1, end);
    return next == end || *next == '{';
}

LogContent log_content_of(const char *bytes, size_t length)
{
    const char *end = bytes + length;
    const char *start = after_spaces(bytes + text_bom_length(bytes, length), end);
    if (starts_array_of_objects(start, end))
        return (LogContent){CONTENT_CONVERTED, "a JSON array", PIPE_THROUGH("jq -c '.[]'")};
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (STARTS[i].length <= (size_t)(end - start) && matches(start, STARTS[i].pattern, STARTS[i].length))
            return STARTS[i].content;
    return (LogContent){.kind = CONTENT_UNKNOWN};
}
