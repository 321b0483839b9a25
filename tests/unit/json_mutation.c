#include "json_mutation.h"

#include "gpumemtop/base/json.h"

#include <stdbool.h>
#include <string.h>

static const char *const NUMBERS[] = {"0",
                                      "1",
                                      "2",
                                      "63",
                                      "64",
                                      "0.0004",
                                      "0.5",
                                      "99.9996",
                                      "1e10",
                                      "1e18",
                                      "1048576",
                                      "2147483647",
                                      "2147483648",
                                      "85520809984",
                                      "4611686018427387000",
                                      "4611686018427387904",
                                      "4611686018427387905"};
static const char *const TEXTS[] = {
    "",
    " ",
    "ok",
    "lost",
    "error",
    "missing",
    "no_permission",
    "unresponsive",
    "starting",
    "zombie",
    "gone",
    "hidden",
    "foreign",
    "compute",
    "graphics",
    "mps",
    "worker",
    "attached",
    "holder",
    "holders",
    "managed",
    "unreported",
    "other_namespace",
    "unknown",
    "maps",
    "NVIDIA ",
    "1970-01-01T00:00:00Z",
    "9999-12-31T23:59:59.999Z",
    "9999-12-31T23:59:59-1200",
    "=1,\"%s%n\\",
    "\033[2J\r\n",
    "e\u0301\u0301",
    "\u8a13\u7df4\u8a13\u7df4\u8a13\u7df4\u8a13\u7df4\u8a13\u7df4\u8a13\u7df4"};
static const char *const OTHERS[] = {
    "null",          "true", "false", "-1", "1e300", "[]", "{}", "[1,2]", "[[]]", "\"\\u0000\\u202e\"",
    "{\"schema\":1}"};

// Mostly of the same type, or else the reader would refuse nearly every line.
static json_t *replacement(Random *random, json_t *old)
{
    if (random_below(random, 4) == 0)
        return json_null();
    uint64_t type = random_below(random, 8);
    if (json_is_boolean(old) && type)
        return json_boolean(json_is_false(old));
    if (json_is_string(old) ? type : type == 0)
        return json_string(RANDOM_ITEM(random, TEXTS));
    bool number = (json_is_number(old) || json_is_null(old)) && type > 1;
    return json_loads(number ? RANDOM_ITEM(random, NUMBERS) : RANDOM_ITEM(random, OTHERS),
                      JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

static void mutate_array(Random *random, json_t *array, uint64_t odds);

// Each value changes with a chance of 1 in `odds`.
static void mutate_members(Random *random, json_t *object, uint64_t odds)
{
    for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member)) {
        json_t *value = json_object_iter_value(member);
        mutate_members(random, value, odds);
        mutate_array(random, value, odds);
        if (random_below(random, odds) == 0)
            json_object_iter_set_new(object, member, replacement(random, value));
    }
}

static void mutate_array(Random *random, json_t *array, uint64_t odds)
{
    for (size_t i = json_array_size(array); i-- > 0;) {
        json_t *item = json_array_get(array, i);
        if (random_below(random, odds / 4) == 0) {
            json_t *copy = json_deep_copy(item);
            // A repeated GPU is refused unless it has an index of its own.
            if (json_object_get(copy, "index"))
                json_object_set_new(copy, "index", json_integer((json_int_t)json_array_size(array)));
            json_array_append_new(array, copy);
        }
        mutate_members(random, item, odds);
        if (random_below(random, odds / 2) == 0)
            json_array_remove(array, i);
    }
}

void json_mutate_log(Random *random, const char *bytes, size_t length, Buffer *out)
{
    for (size_t at = 0, line_length = 0; at < length; at += line_length) {
        const char *newline = memchr(bytes + at, '\n', length - at);
        line_length = newline ? (size_t)(newline + 1 - bytes) - at : length - at;
        json_t *sample = json_loadb(bytes + at, line_length, JSON_ALLOW_NUL, NULL);
        // Now and then a line becomes two, for the history and the plots.
        for (int copies = random_below(random, 16) ? 1 : 2; sample && copies > 0; copies--) {
            mutate_members(random, sample, UINT64_C(16) << random_below(random, 4));
            json_write_line(json_incref(sample), out);
        }
        json_decref(sample);
    }
}
