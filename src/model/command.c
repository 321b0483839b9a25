// Finds the script or module in a command line.
#include "gpumemtop/model/command.h"

#include "gpumemtop/base/alloc.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

typedef struct {
    const char *name;               // it may be followed by a version, as in python3.12
    const char *options_with_value; // the letters of those that take the next word
} Interpreter;

static const Interpreter INTERPRETERS[] = {
    {"python", "WX"}, {"pypy", "WX"}, {"julia", "tpJ"}, {"node", "r"}, {"Rscript", ""},
    {"perl", "I"},    {"ruby", "Ir"}, {"bash", "oO"},   {"sh", "o"},   {"zsh", "o"},
};

// Debuggers and profilers, which run a Python script in their own process.
static const char *const WRAPPERS[] = {"debugpy", "pydevd.py", "pdb", "ipdb", "cProfile", "scalene"};

enum { LONGEST_MATCHED_WORD = 128 };
// An argument that is a path with this many slashes is cut to its last part.
enum { SLASHES_IN_LONG_PATH = 3 };

// Moves `text` past the word. At the end, the word is empty.
static Word take_word(const char **text)
{
    const char *start = *text + strspn(*text, " ");
    Word word = {start, strcspn(start, " ")};
    *text = start + word.length;
    return word;
}

bool word_matches(Word word, const char *pattern)
{
    char text[LONGEST_MATCHED_WORD + 1] = "";
    if (word.length > LONGEST_MATCHED_WORD)
        return false;
    memcpy(text, word.start, word.length);
    return fnmatch(pattern, text, 0) == 0;
}

bool word_equal(Word a, Word b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static bool word_is(Word word, const char *text)
{
    return word_equal(word, (Word){text, strlen(text)});
}

// A slash at the very end stays, with the name before it.
static Word without_folder(Word path)
{
    const char *slash = path.length > 1 ? memrchr(path.start, '/', path.length - 1) : NULL;
    if (!slash)
        return path;
    return (Word){slash + 1, (size_t)(path.start + path.length - (slash + 1))};
}

// NULL if the program is none.
static const Interpreter *interpreter_of(Word program)
{
    while (program.length > 0 && strchr("0123456789.", program.start[program.length - 1]))
        program.length--;
    for (size_t i = 0; i < COUNT_OF(INTERPRETERS); i++)
        if (word_is(program, INTERPRETERS[i].name))
            return &INTERPRETERS[i];
    return NULL;
}

// Whether the word is a run of short options, such as -u or -um, that ends with one of these letters.
static bool ends_with_option(Word word, const char *letters)
{
    for (size_t i = 1; i < word.length; i++)
        if (!isalpha((unsigned char)word.start[i]))
            return false;
    bool has_attached_value = word.length > 2 && strchr("WX", word.start[1]);
    return word.length > 1 && !has_attached_value && strchr(letters, word.start[word.length - 1]);
}

// Looks through an interpreter's own options for what it runs.
static void find_script(const Interpreter *interpreter, CommandParts *parts)
{
    const char *rest = parts->rest;
    bool is_module = false;
    Word word = take_word(&rest);
    while (word.length > 0 && *word.start == '-' && !is_module) {
        if (word_matches(word, "-m?*")) {
            word = (Word){word.start + strlen("-m"), word.length - strlen("-m")};
            is_module = true;
            break;
        }
        bool runs_inline_code = ends_with_option(word, "ce") || word_is(word, "-");
        if (runs_inline_code)
            return;
        is_module = ends_with_option(word, "m");
        if (ends_with_option(word, interpreter->options_with_value))
            take_word(&rest);
        word = take_word(&rest);
    }
    if (word.length == 0)
        return;
    parts->script = without_folder(word);
    parts->has_script = true;
    parts->is_module = is_module;
    parts->rest = rest;
}

static bool is_wrapper(Word script)
{
    for (size_t i = 0; i < COUNT_OF(WRAPPERS); i++)
        if (word_is(script, WRAPPERS[i]))
            return true;
    return false;
}

static void find_wrapped_script(CommandParts *parts)
{
    const char *rest = parts->rest;
    for (Word word = take_word(&rest); word.length > 0; word = take_word(&rest)) {
        if (!word_matches(without_folder(word), "*.py"))
            continue;
        parts->script = without_folder(word);
        parts->is_module = false;
        parts->rest = rest;
        return;
    }
}

CommandParts command_parts(const char *command)
{
    CommandParts parts = {.rest = command};
    Word first = take_word(&parts.rest);
    // A title or a kernel thread's name may have a slash in it too.
    const Interpreter *interpreter = interpreter_of(without_folder(first));
    bool is_path = *first.start == '/' || *first.start == '.' || interpreter;
    parts.program = parts.script = is_path ? without_folder(first) : first;
    if (interpreter)
        find_script(interpreter, &parts);
    if (parts.has_script && is_wrapper(parts.script))
        find_wrapped_script(&parts);
    return parts;
}

bool command_is_title(const char *command)
{
    Word first = take_word(&command);
    return *first.start != '/' && memmem(first.start, first.length, "::", 2) != NULL;
}

bool command_is_python_child(const char *command)
{
    return strstr(command, " -c from multiprocessing.") != NULL;
}

static bool is_long_path(Word word)
{
    size_t slashes = 0;
    for (size_t i = 0; i < word.length; i++)
        if (word.start[i] == '/')
            slashes++;
    return *word.start == '/' && slashes >= SLASHES_IN_LONG_PATH;
}

// A tool such as torchrun or vllm is a script too, but people start it by its own name.
static bool is_started_by_name(const CommandParts *parts)
{
    return !parts->is_module && !memchr(parts->script.start, '.', parts->script.length);
}

void command_shorten(const char *command, bool with_interpreter, size_t most_bytes, Buffer *text)
{
    size_t start = text->length;
    CommandParts parts = command_parts(command);
    if (with_interpreter && parts.has_script && !is_started_by_name(&parts)) {
        buffer_append(text, parts.program.start, parts.program.length);
        buffer_add(text, parts.is_module ? " -m " : " ");
    }
    buffer_append(text, parts.script.start, parts.script.length);

    while (text->length - start <= most_bytes) {
        Word argument = take_word(&parts.rest);
        if (argument.length == 0)
            return;
        buffer_add(text, " ");
        if (is_long_path(argument)) {
            buffer_add(text, ".../");
            argument = without_folder(argument);
        }
        buffer_append(text, argument.start, argument.length);
    }
}
