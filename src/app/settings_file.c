// Reads the settings file, and rewrites it for the key W.
#include "gpumemtop/app/settings_file.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_SETTINGS_BYTES = 1 << 20 };
static const char BLANKS[] = " \t";

typedef struct {
    char *name;  // NULL on a blank line or a comment
    char *value; // NULL if there is none
} SettingLine;

// NULL if neither XDG_CONFIG_HOME nor HOME is set.
static const char *default_path(Arena *arena)
{
    const char *config_home = text_or(getenv("XDG_CONFIG_HOME"), "");
    if (*config_home == '/')
        return arena_printf(arena, "%s/gpumemtop/config", config_home);
    const char *home = text_or(getenv("HOME"), "");
    if (*home)
        return arena_printf(arena, "%s/.config/gpumemtop/config", home);
    return NULL;
}

// Returns 0 or an errno value.
static int read_file(const char *path, Buffer *text)
{
    int error = file_read(path, text, MAX_SETTINGS_BYTES);
    if (error)
        return error;
    return text->length > MAX_SETTINGS_BYTES ? EFBIG : 0;
}

// Cuts the next line off `*rest`, which becomes NULL after the last. A line ends with LF, CR or both.
static char *take_line(char **rest)
{
    char *end = strpbrk(*rest, "\r\n");
    bool ends_with_both = end && text_starts_with(end, "\r\n");
    char *line = strsep(rest, "\r\n");
    if (ends_with_both)
        *rest = end + 2;
    return line;
}

// NULL unless the value is in quotes, with nothing but a comment after them.
static char *find_closing_quote(char *value)
{
    if (*value != '"' && *value != '\'')
        return NULL;
    char *quote = strchr(value + 1, *value);
    if (!quote)
        return NULL;
    const char *next = quote + 1 + strspn(quote + 1, BLANKS);
    return *next == '\0' || *next == '#' ? quote : NULL;
}

// A # inside a word does not start a comment.
static void cut_comment(char *value)
{
    for (char *mark = strchr(value, '#'); mark; mark = strchr(mark + 1, '#')) {
        if (mark == value || strchr(BLANKS, mark[-1])) {
            *mark = '\0';
            return;
        }
    }
}

// Returns the value without quotes or a comment, or NULL if there is none.
static char *parse_value(char *text)
{
    text = text_trim(text);
    char *closing_quote = find_closing_quote(text);
    if (closing_quote) {
        *closing_quote = '\0';
        return text + 1;
    }
    cut_comment(text);
    text = text_trim(text);
    return *text ? text : NULL;
}

// Splits the line in place. "--name=value", "--name value" and "name = value" all mean the same.
static SettingLine parse_line(char *line)
{
    line = text_trim(line + text_bom_length(line, strlen(line)));
    if (!*line || *line == '#' || *line == ';')
        return (SettingLine){0};
    char *name = text_starts_with(line, "--") ? line + strlen("--") : line;
    char *name_end = name + strcspn(name, "= \t");
    char *rest = name_end + strspn(name_end, BLANKS);
    if (*rest == '=')
        rest++;
    char *value = parse_value(rest);
    *name_end = '\0';
    return (SettingLine){name, value};
}

static const char *apply_line(Options *options, char *line)
{
    SettingLine setting = parse_line(line);
    if (!setting.name)
        return NULL;
    const Option *option = option_named(setting.name);
    if (!option)
        return arena_printf(&options->arena, "unknown option '%.60s'", setting.name);
    if (option->setting == NOT_A_SETTING)
        return arena_printf(&options->arena, "--%s is not a setting of the live view", option->name);
    return option_apply(options, option, setting.value);
}

static const char *apply_text(Options *options, const char *path, Buffer *text)
{
    if (strlen(buffer_text(text)) != text->length)
        return arena_printf(&options->arena, "%s holds NUL bytes; save it as UTF-8 text", path);
    char *rest = text->bytes;
    for (unsigned number = 1; rest; number++) {
        const char *problem = apply_line(options, take_line(&rest));
        if (problem)
            return arena_printf(&options->arena, "%s: line %u: %s", path, number, problem);
    }
    return NULL;
}

const char *settings_file_load(Options *options, const char *path)
{
    bool must_exist = path != NULL;
    if (!path)
        path = default_path(&options->arena);
    if (!path)
        return NULL;
    Buffer text = {0};
    int error = read_file(path, &text);
    bool is_absent = error == ENOENT || error == ENOTDIR;
    const char *problem = NULL;
    if (!error)
        problem = apply_text(options, path, &text);
    else if (must_exist || !is_absent)
        problem = arena_printf(&options->arena, "cannot read %s: %s", path, strerror(error));
    buffer_free(&text);
    return problem;
}

// NULL unless the line sets an option that W saves.
static const Option *saved_option_on(const char *line)
{
    char *copy = alloc_string(line);
    const char *name = parse_line(copy).name;
    const Option *option = name ? option_named(name) : NULL;
    free(copy);
    return option && option->setting == SAVED_SETTING ? option : NULL;
}

// Carries the comment of an old line over to the new one, which starts at `line_start` in `out`. If there is
// no new line, because the option is back at its default, the comment gets a line of its own.
static void keep_comment(const char *old_line, size_t line_start, Buffer *out)
{
    const char *comment = strchr(old_line, '#');
    if (!comment)
        return;
    if (out->length > line_start) {
        buffer_truncate(out, out->length - strlen("\n"));
        buffer_add(out, "  ");
    }
    buffer_printf(out, "%s\n", comment);
}

// An option that the file has stays on its line, near the user's comments on it. Others go at the end.
static void merge_settings(char *old_text, const Settings *settings, Buffer *out)
{
    bool *written = alloc_zeroed(OPTIONS.count, sizeof *written);
    for (char *rest = old_text; rest && *rest;) {
        const char *line = take_line(&rest);
        const Option *option = saved_option_on(line);
        if (!option) {
            buffer_printf(out, "%s\n", line);
            continue;
        }
        size_t line_start = out->length;
        if (!written[option - OPTIONS.items])
            option_save(option, settings, out);
        written[option - OPTIONS.items] = true;
        keep_comment(line, line_start, out);
    }
    FOR_EACH (option, OPTIONS)
        if (!written[option - OPTIONS.items])
            option_save(option, settings, out);
    free(written);
}

// Like `mkdir -p` of the file's folder. Returns 0 or an errno value.
static int make_parent_folders(const char *path)
{
    int error = 0;
    char *folder = alloc_string(path);
    for (char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (slash == folder)
            continue;
        *slash = '\0';
        // After one failure, the folders below fail with ENOENT. The first error is the one to report.
        if (mkdir(folder, S_IRWXU) == 0 || errno == EEXIST)
            error = 0;
        else if (errno != ENOENT || !error)
            error = errno;
        *slash = '/';
    }
    free(folder);
    return error;
}

static unsigned mode_to_keep(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0)
        return file.st_mode & ALLPERMS;
    return S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH;
}

// Returns 0 or an errno value.
static int save_to(const char *path, const Settings *settings)
{
    Buffer old_text = {0};
    Buffer text = {0};
    int error = read_file(path, &old_text);
    if (error == ENOENT) {
        error = make_parent_folders(path);
        buffer_add(&text, "# Settings of gpumemtop's live view: long options, one a line.\n");
    }
    if (!error) {
        merge_settings(old_text.bytes, settings, &text);
        error = file_replace(path, &text, mode_to_keep(path));
    }
    buffer_free(&old_text);
    buffer_free(&text);
    return error;
}

static bool save_and_tell(const char *path, const Settings *settings, Buffer *message)
{
    if (!path) {
        buffer_add(message, "Not saved: neither XDG_CONFIG_HOME nor HOME is set");
        return false;
    }
    // The file is often a link into the user's repository of dotfiles, and the link must stay.
    char *link_target = realpath(path, NULL);
    int error = save_to(text_or(link_target, path), settings);
    free(link_target);
    if (error)
        buffer_printf(message, "Not saved: %s: %s", file_replace_cause(error), path);
    else
        buffer_printf(message, "Saved the settings to %s", path);
    return !error;
}

bool settings_file_save(const Settings *settings, void *path, Buffer *message)
{
    Arena arena = {0};
    bool is_saved = save_and_tell(path ? path : default_path(&arena), settings, message);
    arena_free(&arena);
    return is_saved;
}
