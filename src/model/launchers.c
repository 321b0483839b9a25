// Most parents, such as a shell, a notebook server, an editor or a script that runs a sweep, start separate
// programs. So a parent is in its child's job only if it is a known launcher, or both are the same program.
#include "gpumemtop/model/launchers.h"

#include "gpumemtop/model/command.h"

#include <string.h>

// These start the ranks of one distributed job. Each is a program, a script or a module.
static const char *const LAUNCHERS[] = {
    "torchrun",
    "pt_elastic",
    "torch.distributed.*",
    "deepspeed",
    "deepspeed.launcher.*",
    "accelerate",
    "accelerate.*",
    "accelerate-launch",
    "fabric",
    "horovodrun",
    "composer",
    "mpirun*",
    "mpiexec*",
    "orterun",
    "orted",
    "prterun",
    "prted",
    "hydra_pmi_proxy",
    "colossalai",
    "paddle.distributed.*",
};
static const char *const SHELLS[] = {"sh", "bash", "dash", "zsh"};

static Word word_of(const char *text)
{
    return (Word){text, strlen(text)};
}

static bool matches_any(Word word, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (word_matches(word, patterns[i]))
            return true;
    return false;
}

static bool is_launcher(const Ancestor *process)
{
    if (matches_any(word_of(process->name), LAUNCHERS, COUNT_OF(LAUNCHERS)))
        return true;
    return matches_any(command_parts(process->command).script, LAUNCHERS, COUNT_OF(LAUNCHERS));
}

static bool is_shell(const Ancestor *process)
{
    return matches_any(command_parts(process->command).program, SHELLS, COUNT_OF(SHELLS));
}

static bool is_python(const Ancestor *process)
{
    return word_matches(command_parts(process->command).program, "python*");
}

// Such a child's command says nothing of its program. Its parent may also be a service manager that has
// adopted it, or a server such as Ray's raylet, and those are not written in Python.
static bool is_helper_of_python(const Ancestor *child, const Ancestor *parent)
{
    if (!is_python(parent) && !command_is_title(parent->command))
        return false;
    return command_is_title(child->command) || command_is_python_child(child->command);
}

static bool is_same_program(const Ancestor *child, bool child_is_fork, const Ancestor *parent)
{
    if (is_shell(parent))
        return false;
    // With setproctitle, a fork can take any name.
    if (child_is_fork && is_python(parent) && !is_python(child))
        return true;
    if (is_helper_of_python(child, parent) || text_equal(child->command, parent->command))
        return true;
    // A script that starts its other ranks itself, as one that uses Lightning does.
    CommandParts own = command_parts(child->command);
    CommandParts parents = command_parts(parent->command);
    return own.has_script && parents.has_script && word_equal(own.script, parents.script);
}

size_t launchers_count(const ProcessReading *process)
{
    const Ancestor self = {.name = process->name, .command = text_or(process->command, "")};
    const Ancestor *child = &self;
    size_t count = 0;
    for (size_t i = 0; i < process->ancestors.count; i++) {
        const Ancestor *parent = &process->ancestors.items[i];
        if (!parent->command)
            break;
        // A launcher may start each rank through a shell script, so we look past shells for one.
        bool is_direct_parent = count == i;
        bool child_is_fork = child == &self && process->is_fork;
        if (is_launcher(parent) || (is_direct_parent && is_same_program(child, child_is_fork, parent)))
            count = i + 1;
        else if (!is_shell(parent))
            break;
        child = parent;
    }
    return count;
}
