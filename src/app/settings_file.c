#include "gpumemtop/app/settings_file.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_SETTINGS_BYTES = 1 << 20 };

typedef struct {
    char *name;  // NULL on a blank line or a comment
    char *value; // NULL if there is none
} Setting;

// NULL if there is no home for it.
static const char *default_path(Arena *arena)
{
    const char *config_home = text_or(getenv("XDG_CONFIG_HOME"), "");
    const char *home = text_or(getenv("HOME"), "");
    if (*config_home == '/')
        return arena_printf(arena, "%s/gpumemtop/config", config_home);
    return *home ? arena_printf(arena, "%s/.config/gpumemtop/config", home) : NULL;
}

static char *unquote_or_cut_comment(char *value)
{
    char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (closing && strchr("#", closing[1 + strspn(closing + 1, " \t")])) {
        *closing = '\0';
        return value + 1;
    }
    char *end = value;
    while (*end && !(*end == '#' && (end == value || end[-1] == ' ' || end[-1] == '\t')))
        end++;
    *end = '\0';
    value = text_trim(value);
    return *value ? value : NULL;
}

// --name=value, --name value and name = value are all the same.
static Setting split(char *line)
{
    line = text_trim(line + text_bom_length(line, strlen(line)));
    if (!*line || *line == '#' || *line == ';')
        return (Setting){0};
    char *name = line + (text_starts_with(line, "--") ? 2 : 0);
    char *name_end = name + strcspn(name, "= \t");
    char *value = name_end + strspn(name_end, " \t");
    value += *value == '=';
    value = *value ? unquote_or_cut_comment(text_trim(value)) : NULL;
    *name_end = '\0';
    return (Setting){name, value};
}

static const char *apply_line(Options *options, char *line)
{
    Setting setting = split(line);
    const Option *option = setting.name ? option_named(setting.name) : NULL;
    if (!setting.name)
        return NULL;
    if (!option)
        return arena_printf(&options->arena, "unknown option '%.60s'", setting.name);
    if (!(option->commands & IN_SETTINGS))
        return arena_printf(&options->arena, "--%s is not a setting of the live view", option->name);
    return option_apply(options, option, setting.value);
}

static char *take_line(char **rest)
{
    char *end = strpbrk(*rest, "\r\n");
    bool crlf = end && text_starts_with(end, "\r\n");
    char *line = strsep(rest, "\r\n");
    if (crlf)
        *rest = end + 2;
    return line;
}

static int read_whole(const char *path, Buffer *text)
{
    int error = file_read(path, text, MAX_SETTINGS_BYTES);
    return !error && text->length > MAX_SETTINGS_BYTES ? EFBIG : error;
}

const char *settings_file_load(Options *options, const char *path)
{
    Arena *arena = &options->arena;
    bool optional = !path;
    path = path ? path : default_path(arena);
    Buffer text = {0};
    int error = path ? read_whole(path, &text) : 0;
    const char *problem = NULL;
    if (error && !(optional && (error == ENOENT || error == ENOTDIR)))
        problem = arena_printf(arena, "cannot read %s: %s", path, strerror(error));
    else if (strlen(buffer_text(&text)) != text.length)
        problem = arena_printf(arena, "%s holds NUL bytes; save it as UTF-8 text", path);
    char *rest = text.bytes;
    for (unsigned number = 1; rest && !problem; number++) {
        problem = apply_line(options, take_line(&rest));
        if (problem)
            problem = arena_printf(arena, "%s: line %u: %s", path, number, problem);
    }
    buffer_free(&text);
    return problem;
}

// An option that is back at its default leaves only its comment.
static void rewrite_line(const char *line, const Option *option, const Settings *settings, Buffer *out)
{
    size_t start = out->length;
    if (option)
        option_save(option, settings, out);
    const char *comment = strchr(line, '#');
    if (!comment)
        return;
    if (out->length > start) {
        buffer_truncate(out, out->length - 1);
        buffer_add(out, "  ");
    }
    buffer_printf(out, "%s\n", comment);
}

// Each option stays where it was, under the comment that the user wrote for it.
static void merge(char *old, const Settings *settings, Buffer *out)
{
    bool *written = alloc_zeroed(OPTIONS.count, sizeof *written);
    for (char *rest = old; rest && *rest;) {
        const char *line = take_line(&rest);
        char *copy = alloc_string(line);
        const char *name = split(copy).name;
        const Option *option = name ? option_named(name) : NULL;
        if (option && option_is_saved(option)) {
            rewrite_line(line, written[option - OPTIONS.items] ? NULL : option, settings, out);
            written[option - OPTIONS.items] = true;
        } else {
            buffer_printf(out, "%s\n", line);
        }
        free(copy);
    }
    FOR_EACH (option, OPTIONS)
        if (!written[option - OPTIONS.items])
            option_save(option, settings, out);
    free(written);
}

static int make_parents(const char *path)
{
    int error = 0;
    char *copy = alloc_string(path);
    for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        // ENOENT only follows from the failure before.
        if (mkdir(copy, S_IRWXU) == 0 || errno == EEXIST)
            error = 0;
        else if (errno != ENOENT || !error)
            error = errno;
    }
    free(copy);
    return error;
}

static int save_to(const char *path, const Settings *settings)
{
    Buffer old = {0};
    Buffer text = {0};
    int error = read_whole(path, &old);
    if (error == ENOENT) {
        error = make_parents(path);
        buffer_add(&text, "# Settings of gpumemtop's live view: long options, one a line.\n");
    }
    merge(old.bytes, settings, &text);
    struct stat file = {.st_mode = S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH};
    stat(path, &file);
    if (!error)
        error = file_replace(path, &text, file.st_mode & ALLPERMS);
    buffer_free(&old);
    buffer_free(&text);
    return error;
}

bool settings_file_save(const Settings *settings, void *path, Buffer *message)
{
    Arena arena = {0};
    const char *target = path ? path : default_path(&arena);
    // Settings are often a link into a repository of the user's.
    char *resolved = target ? realpath(target, NULL) : NULL;
    int error = target ? save_to(text_or(resolved, target), settings) : ENOENT;
    free(resolved);
    if (!target)
        buffer_add(message, "Not saved: neither XDG_CONFIG_HOME nor HOME is set");
    else if (error)
        buffer_printf(message, "Not saved: %s: %s", file_replace_cause(error), target);
    else
        buffer_printf(message, "Saved the settings to %s", target);
    arena_free(&arena);
    return !error;
}
