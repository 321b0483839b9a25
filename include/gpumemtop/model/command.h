// Understands a command line well enough to say what it runs. Its words are separated by spaces, so a path
// with a space in it is misread.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/base/text.h"

// A piece of a command line. It is not terminated.
typedef struct {
    const char *start;
    size_t length;
} Word;

// The comments give the parts of "/opt/env/bin/python -u src/train.py --lr 0.1".
typedef struct {
    Word program;     // "python"
    Word script;      // "train.py"; or a module; or, if neither is run, the program
    bool has_script;  // the program is an interpreter, and `script` is what it runs
    bool is_module;   // it is run with -m
    const char *rest; // " --lr 0.1"
} CommandParts;

CommandParts command_parts(const char *command);
// Whether the word matches a shell pattern.
bool word_matches(Word word, const char *pattern);
bool word_equal(Word a, Word b);

// Whether a process has replaced its command line by a title, such as VLLM::EngineCore.
bool command_is_title(const char *command);
// Whether Python's multiprocessing started the process. Such a command line does not name the program.
bool command_is_python_child(const char *command);

// Appends the command without folders or the interpreter's options: "python train.py --lr 0.1".
// Without `with_interpreter`, that is "train.py --lr 0.1". It stops soon after `most_bytes`.
void command_shorten(const char *command, bool with_interpreter, size_t most_bytes, Buffer *text);
