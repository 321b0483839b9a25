// Reads a list of hosts as people keep them, and refuses any name that ssh or a shell could misread.
#include "gpumemtop/remote/host_list.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { LONGEST_FILE_BYTES = 1 << 20 };
static const char BLANKS[] = " \t\r\n";
static const char URL_START[] = "ssh://";

typedef struct {
    Arena *arena;
    HostNames *names;
} List;

// The functions that return a text return NULL, or what is wrong.

// ssh puts a name into the shell command of a ProxyCommand, so only harmless characters will do.
static bool is_safe_name(const char *name)
{
    if (text_starts_with(name, URL_START))
        name += strlen(URL_START);
    const char *at_sign = strrchr(name, '@');
    const char *host = at_sign ? at_sign + 1 : name;
    if (*name == '-' || *name == '@' || *host == '-' || !*host)
        return false;
    for (const char *letter = name; *letter; letter++)
        if (!(isascii(*letter) && isalnum(*letter)) && !strchr("-_.:@+", *letter))
            return false;
    return true;
}

static const char *add_name(const List *list, const char *name)
{
    if (text_ends_with(name, ".txt") || *name == '/' || text_starts_with(name, "./"))
        return arena_printf(list->arena, "'%.60s' looks like a file; write @ before it", name);
    if (!is_safe_name(name))
        return arena_printf(list->arena, "'%.60s' is not a host name, such as node1 or me@node1", name);
    if (strlen(name) >= HOSTNAME_BYTES)
        return arena_printf(list->arena, "'%.60s...' is too long for a host name", name);
    FOR_EACH (earlier, *list->names)
        if (strcmp(*earlier, name) == 0)
            return NULL;
    if (list->names->count == MOST_HOSTS)
        return arena_printf(list->arena, "more than the limit of %d hosts; use Prometheus for so many",
                            MOST_HOSTS);
    *SPAN_PUSH(list->arena, *list->names) = name;
    return NULL;
}

// `numbers` is such as 7 or 01-08. The first of them sets the width.
static const char *add_range(const List *list, const char *prefix, char *numbers, const char *suffix)
{
    const char *first_text = strsep(&numbers, "-");
    uint64_t first = 0;
    uint64_t last = 0;
    bool are_numbers = text_to_number(first_text, UINT32_MAX, &first) &&
                       text_to_number(text_or(numbers, first_text), UINT32_MAX, &last);
    if (!are_numbers || last < first)
        return "expected a range such as gpu[01-08,12]";
    const char *problem = NULL;
    for (uint64_t number = first; number <= last && !problem; number++)
        problem = add_name(list, arena_printf(list->arena, "%s%0*" PRIu64 "%s", prefix,
                                              (int)strlen(first_text), number, suffix));
    return problem;
}

// A name, or names as Slurm and pdsh shorten them: gpu[01-08,12].
static const char *add_pattern(const List *list, char *pattern)
{
    char *opening = strchr(pattern, '[');
    char *closing = opening ? strchr(opening, ']') : NULL;
    if (!closing)
        return add_name(list, pattern);
    *opening = *closing = '\0';
    const char *problem = NULL;
    for (char *rest = opening + 1; rest && !problem;)
        problem = add_range(list, pattern, text_trim(strsep(&rest, ",")), closing + 1);
    return problem;
}

// Cuts the next word off a text. Commas and blanks separate words, except in brackets. NULL after the last.
static char *take_word(char **rest)
{
    char *word = *rest;
    while (*word && (*word == ',' || strchr(BLANKS, *word)))
        word++;
    char *end = word;
    for (bool in_brackets = false; *end && (in_brackets || (*end != ',' && !strchr(BLANKS, *end))); end++)
        if (*end == '[' || *end == ']')
            in_brackets = *end == '[';
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

static const char *add_line(const List *list, char *line)
{
    line[strcspn(line, "#")] = '\0';
    const char *problem = NULL;
    bool has_name = false;
    for (char *word = take_word(&line); word && !problem; word = take_word(&line)) {
        // The host files of MPI and DeepSpeed have such words as slots=8 after a name.
        if (!has_name || !strchr(word, '='))
            problem = add_pattern(list, word);
        has_name = true;
    }
    return problem;
}

static const char *add_lines(const List *list, const char *path, const Buffer *text)
{
    if (strlen(buffer_text(text)) != text->length)
        return arena_printf(list->arena, "%s holds NUL bytes; save it as UTF-8 text", path);
    const char *start = buffer_text(text) + text_bom_length(buffer_text(text), text->length);
    char *rest = (char *)arena_string(list->arena, start);
    for (unsigned number = 1; rest; number++) {
        const char *problem = add_line(list, strsep(&rest, "\n"));
        if (problem)
            return arena_printf(list->arena, "%s: line %u: %s", path, number, problem);
    }
    return NULL;
}

static const char *add_file(const List *list, const char *path)
{
    // A shell leaves a ~ as it is after the @.
    if (text_starts_with(path, "~/"))
        path = arena_printf(list->arena, "%s%s", text_or(getenv("HOME"), "~"), path + 1);
    Buffer text = {0};
    int error = file_read(path, &text, LONGEST_FILE_BYTES);
    if (!error && text.length > LONGEST_FILE_BYTES)
        error = EFBIG;
    const char *problem = error ? arena_printf(list->arena, "cannot read %s: %s", path, strerror(error))
                                : add_lines(list, path, &text);
    buffer_free(&text);
    return problem;
}

const char *host_list_add(Arena *arena, HostNames *names, const char *text)
{
    const List list = {arena, names};
    char *rest = (char *)arena_string(arena, text);
    // A file that stands alone may have any name.
    if (*rest == '@' && !strchr(rest, ','))
        return add_file(&list, rest + 1);
    const char *problem = NULL;
    for (char *word = take_word(&rest); word && !problem; word = take_word(&rest))
        problem = *word == '@' ? add_file(&list, word + 1) : add_pattern(&list, word);
    return problem;
}

const char *host_list_destination(Arena *arena, const char *name)
{
    const char *colon = strchr(name, ':');
    uint64_t port = 0;
    bool ends_in_port = colon && text_to_number(colon + 1, UINT16_MAX, &port);
    return ends_in_port ? arena_printf(arena, "%s%s", URL_START, name) : name;
}
