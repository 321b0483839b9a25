#include "gpumemtop/model/cgroup_path.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/text.h"

#include <stdio.h>
#include <string.h>

enum { HEX_ID_DIGITS = 64, SLURM_UID_LENGTH = 14, POD_UID_DIGITS = 32 };

static bool names_memory(const char *controllers, const char *end)
{
    while (controllers < end) {
        size_t length = strcspn(controllers, ",:");
        if (length == strlen("memory") && text_starts_with(controllers, "memory"))
            return true;
        controllers += length + 1;
    }
    return false;
}

bool cgroup_path_parse(const char *text, CgroupPath *cgroup)
{
    bool found = false;
    for (const char *line = text; *line;) {
        const char *end = strchrnul(line, '\n');
        const char *first = memchr(line, ':', (size_t)(end - line));
        const char *second = first ? memchr(first + 1, ':', (size_t)(end - first - 1)) : NULL;
        bool version1 = second && names_memory(first + 1, second);
        if (version1 || (second && second == first + 1)) {
            found = end - second <= MAX_CGROUP_PATH;
            snprintf(cgroup->path, sizeof cgroup->path, "%.*s", (int)(end - second - 1), second + 1);
            cgroup->version1 = version1;
        }
        // A hybrid host has both lines, and accounts memory under version 1.
        if (version1)
            break;
        line = *end ? end + 1 : end;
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

static bool set_id(ContainerId *container, const char *kind, const char *id)
{
    container->kind = kind;
    snprintf(container->id, sizeof container->id, "%s", id);
    return true;
}

static bool match_runtime(ContainerId *container, const char *name, const char *path)
{
    static const struct {
        const char *prefix, *kind;
    } RUNTIMES[] = {{"docker-", "docker"},   {"libpod-", "podman"},      {"cri-containerd-", "kubernetes"},
                    {"crio-", "kubernetes"}, {"nerdctl-", "containerd"}, {"", NULL}};
    // containerd under systemd may write SLICE:cri-containerd:ID.
    const char *colon = strrchr(name, ':');
    for (size_t i = 0; i < COUNT_OF(RUNTIMES); i++) {
        const char *id = after_prefix(colon ? colon + 1 : name, RUNTIMES[i].prefix);
        if (!id || !is_hex_id(id))
            continue;
        const char *kind = text_or(RUNTIMES[i].kind, strstr(path, "/docker/") ? "docker" : "containerd");
        return set_id(container, *container->pod_uid ? "kubernetes" : kind, id);
    }
    return false;
}

static bool match_pod(ContainerId *container, const char *name, const char *path)
{
    const char *uid = after_prefix(name, "pod");
    if (!uid && strstr(name, "-pod"))
        uid = strstr(name, "-pod") + strlen("-pod");
    size_t length = uid ? strspn(uid, "0123456789abcdef-_") : 0;
    if (length < POD_UID_DIGITS || !strstr(path, "kubepods"))
        return false;
    snprintf(container->pod_uid, sizeof container->pod_uid, "%.*s", (int)length, uid);
    for (char *dash = container->pod_uid; (dash = strchr(dash, '_'));)
        *dash = '-';
    return set_id(container, "kubernetes", container->pod_uid);
}

static bool match_slurm(ContainerId *container, const char *name, const char *parent, const char *path)
{
    const char *number = after_prefix(name, "job_");
    if (number && *number && !number[strspn(number, "0123456789")] && strstr(path, "slurm"))
        return set_id(container, "slurm", number);
    // From Slurm 26.05 the directory has an opaque name.
    if (text_ends_with(parent, "slurmstepd") && *name == 's' && strlen(name) == SLURM_UID_LENGTH)
        return set_id(container, "slurm", name);
    return false;
}

// machinectl and systemctl start a container as a service; by hand it gets a scope.
static bool match_nspawn_service(ContainerId *container, const char *name)
{
    const char *instance = after_prefix(name, "systemd-nspawn@");
    if (!instance || !text_ends_with(instance, ".service") || strlen(instance) == strlen(".service"))
        return false;
    container->kind = "nspawn";
    snprintf(container->id, sizeof container->id, "%.*s", (int)(strlen(instance) - strlen(".service")),
             instance);
    return true;
}

static bool match_named(ContainerId *container, const char *name, const char *parent)
{
    const char *payload = after_prefix(name, "lxc.payload.");
    if (payload && *payload)
        return set_id(container, "lxc", payload);
    const char *machine = after_prefix(name, "machine-");
    if (!machine || !*machine || strcmp(parent, "machine.slice") != 0 || text_starts_with(machine, "qemu") ||
        text_starts_with(machine, "libpod"))
        return false;
    set_id(container, "nspawn", machine);
    // systemd writes a dash in a unit's name as \x2d.
    for (char *escape = container->id; (escape = strstr(escape, "\\x2d"));) {
        *escape = '-';
        memmove(escape + 1, escape + 4, strlen(escape + 4) + 1);
    }
    return true;
}

ContainerId cgroup_path_container(const char *path)
{
    ContainerId container = {0};
    char *copy = alloc_string(path);
    const char *parent = "";
    for (char *rest = copy, *name = NULL; (name = strsep(&rest, "/")); parent = name) {
        size_t end = (size_t)(name - copy) + strlen(name);
        if (text_ends_with(name, ".scope"))
            name[strlen(name) - strlen(".scope")] = '\0';
        bool is_pod = match_pod(&container, name, path);
        if (match_runtime(&container, name, path) || is_pod || match_slurm(&container, name, parent, path) ||
            match_named(&container, name, parent) || match_nspawn_service(&container, name))
            container.path_length = end;
    }
    free(copy);
    return container;
}
