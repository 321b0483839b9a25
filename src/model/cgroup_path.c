// Knows how each container runtime, and Slurm, names its cgroups.
#include "gpumemtop/model/cgroup_path.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/text.h"

#include <stdio.h>
#include <string.h>

enum { HEX_ID_DIGITS = 64, SLURM_OPAQUE_NAME_LENGTH = 14, POD_UID_DIGITS = 32 };

// A line of the file reads "NUMBER:CONTROLLERS:PATH".
typedef struct {
    const char *controllers,
        *controllers_end; // separated by commas; there are none in the line for version 2
    const char *path;
    size_t path_length;
} CgroupLine;

static bool split_line(const char *start, const char *end, CgroupLine *line)
{
    const char *first_colon = memchr(start, ':', (size_t)(end - start));
    if (!first_colon)
        return false;
    line->controllers = first_colon + 1;
    line->controllers_end = memchr(line->controllers, ':', (size_t)(end - line->controllers));
    if (!line->controllers_end)
        return false;
    line->path = line->controllers_end + 1;
    line->path_length = (size_t)(end - line->path);
    return true;
}

static bool has_memory_controller(const CgroupLine *line)
{
    const char *controller = line->controllers;
    while (controller < line->controllers_end) {
        size_t length = strcspn(controller, ",:");
        if (length == strlen("memory") && text_starts_with(controller, "memory"))
            return true;
        controller += length + 1;
    }
    return false;
}

// Returns false if the path is too long.
static bool take_path(CgroupPath *cgroup, const CgroupLine *line, bool version1)
{
    snprintf(cgroup->path, sizeof cgroup->path, "%.*s", (int)line->path_length, line->path);
    cgroup->version1 = version1;
    return line->path_length < MAX_CGROUP_PATH;
}

bool cgroup_path_parse(const char *text, CgroupPath *cgroup)
{
    bool found = false;
    while (*text) {
        const char *end = strchrnul(text, '\n');
        CgroupLine line;
        if (split_line(text, end, &line)) {
            // A host that has both versions has both lines, and counts memory under version 1.
            if (has_memory_controller(&line))
                return take_path(cgroup, &line, true);
            bool is_version2 = line.controllers == line.controllers_end;
            if (is_version2)
                found = take_path(cgroup, &line, false);
        }
        text = *end ? end + 1 : end;
    }
    return found;
}

static bool is_hex_id(const char *text)
{
    return strlen(text) == HEX_ID_DIGITS && strspn(text, "0123456789abcdef") == HEX_ID_DIGITS;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static bool is_number(const char *text)
{
    return *text != '\0' && strspn(text, "0123456789") == strlen(text);
}

static void set_id(ContainerId *container, const char *kind, const char *id)
{
    container->kind = kind;
    snprintf(container->id, sizeof container->id, "%s", id);
}

// One directory of a cgroup's path. Each match_ function below returns whether the directory is a container
// of its kind, and if so, fills in `container`.
typedef struct {
    const char *name, *parent_name; // without a ".scope" at the end
    const char *whole_path;
} Directory;

// Such as "docker-ID", or a bare ID.
static bool match_runtime(ContainerId *container, const Directory *directory)
{
    static const struct {
        const char *prefix, *kind;
    } RUNTIMES[] = {{"docker-", "docker"},
                    {"libpod-", "podman"},
                    {"cri-containerd-", "kubernetes"},
                    {"crio-", "kubernetes"},
                    {"nerdctl-", "containerd"}};
    // containerd under systemd may write SLICE:cri-containerd:ID.
    const char *colon = strrchr(directory->name, ':');
    const char *id = colon ? colon + 1 : directory->name;
    const char *kind = NULL;
    for (size_t i = 0; !kind && i < COUNT_OF(RUNTIMES); i++) {
        if (text_starts_with(id, RUNTIMES[i].prefix)) {
            id += strlen(RUNTIMES[i].prefix);
            kind = RUNTIMES[i].kind;
        }
    }
    if (!is_hex_id(id))
        return false;
    bool is_in_pod = *container->pod_uid != '\0';
    if (is_in_pod)
        kind = "kubernetes";
    else if (!kind)
        kind = strstr(directory->whole_path, "/docker/") ? "docker" : "containerd";
    set_id(container, kind, id);
    return true;
}

// "podUID", or under systemd "kubepods-QOS-podUID.slice".
static bool match_pod(ContainerId *container, const Directory *directory)
{
    const char *uid = after_prefix(directory->name, "pod");
    if (!uid) {
        const char *marker = strstr(directory->name, "-pod");
        if (!marker)
            return false;
        uid = marker + strlen("-pod");
    }
    size_t length = strspn(uid, "0123456789abcdef-_");
    if (length < POD_UID_DIGITS || !strstr(directory->whole_path, "kubepods"))
        return false;
    snprintf(container->pod_uid, sizeof container->pod_uid, "%.*s", (int)length, uid);
    // systemd writes the dashes of the UID as underscores.
    for (char *at = container->pod_uid; *at; at++)
        if (*at == '_')
            *at = '-';
    set_id(container, "kubernetes", container->pod_uid);
    return true;
}

// "job_NUMBER", or from Slurm 26.05 an opaque name that starts with "s".
static bool match_slurm(ContainerId *container, const Directory *directory)
{
    const char *name = directory->name;
    const char *number = after_prefix(name, "job_");
    if (number && is_number(number) && strstr(directory->whole_path, "slurm")) {
        set_id(container, "slurm", number);
        return true;
    }
    bool is_opaque_name = *name == 's' && strlen(name) == SLURM_OPAQUE_NAME_LENGTH;
    if (!is_opaque_name || !text_ends_with(directory->parent_name, "slurmstepd"))
        return false;
    set_id(container, "slurm", name);
    return true;
}

static bool match_lxc(ContainerId *container, const Directory *directory)
{
    const char *name = after_prefix(directory->name, "lxc.payload.");
    if (!name || *name == '\0')
        return false;
    set_id(container, "lxc", name);
    return true;
}

// systemd writes a dash in a unit's name as \x2d.
static void unescape_dashes(char *name)
{
    static const char ESCAPE[] = "\\x2d";
    for (char *escape = strstr(name, ESCAPE); escape; escape = strstr(escape, ESCAPE)) {
        const char *rest = escape + strlen(ESCAPE);
        *escape = '-';
        memmove(escape + 1, rest, strlen(rest) + 1);
    }
}

// "machine-NAME.scope", for a systemd-nspawn container that was started by hand.
static bool match_nspawn_scope(ContainerId *container, const Directory *directory)
{
    const char *name = after_prefix(directory->name, "machine-");
    if (!name || *name == '\0' || strcmp(directory->parent_name, "machine.slice") != 0)
        return false;
    // Virtual machines and Podman use the same slice.
    if (text_starts_with(name, "qemu") || text_starts_with(name, "libpod"))
        return false;
    set_id(container, "nspawn", name);
    unescape_dashes(container->id);
    return true;
}

// "systemd-nspawn@NAME.service", for one that machinectl or systemctl started.
static bool match_nspawn_service(ContainerId *container, const Directory *directory)
{
    const char *name = after_prefix(directory->name, "systemd-nspawn@");
    if (!name || !text_ends_with(name, ".service"))
        return false;
    size_t length = strlen(name) - strlen(".service");
    if (length == 0)
        return false;
    container->kind = "nspawn";
    snprintf(container->id, sizeof container->id, "%.*s", (int)length, name);
    return true;
}

static bool match_directory(ContainerId *container, const Directory *directory)
{
    // Both are tried, because SLICE:cri-containerd:ID names a pod and a container in it at once.
    bool is_pod = match_pod(container, directory);
    bool is_container = match_runtime(container, directory);
    if (is_pod || is_container)
        return true;
    return match_slurm(container, directory) || match_lxc(container, directory) ||
           match_nspawn_scope(container, directory) || match_nspawn_service(container, directory);
}

ContainerId cgroup_path_container(const char *path)
{
    ContainerId container = {0};
    char *copy = alloc_string(path);
    char *rest = copy;
    const char *parent_name = "";
    while (rest) {
        char *name = strsep(&rest, "/");
        size_t length_so_far = (size_t)(name - copy) + strlen(name);
        if (text_ends_with(name, ".scope"))
            name[strlen(name) - strlen(".scope")] = '\0';
        const Directory directory = {.name = name, .parent_name = parent_name, .whole_path = path};
        if (match_directory(&container, &directory))
            container.path_length = length_so_far;
        parent_name = name;
    }
    free(copy);
    return container;
}
