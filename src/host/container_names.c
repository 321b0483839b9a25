#include "gpumemtop/host/container_names.h"

#include "gpumemtop/base/text.h"

#include <ctype.h>
#include <glob.h>
#include <jansson.h>
#include <pwd.h>
#include <string.h>

static const char *member_text(Arena *arena, const json_t *object, const char *key)
{
    return arena_cleaned(arena, json_string_value(json_object_get(object, key)));
}

static const char *docker_name(Arena *arena, const char *root, const char *id)
{
    json_t *config =
        json_load_file(arena_printf(arena, "%s/docker/containers/%s/config.v2.json", root, id), 0, NULL);
    const char *name = member_text(arena, config, "Name");
    json_decref(config);
    return name && *name == '/' ? name + 1 : name;
}

static const char *podman_name(Arena *arena, const char *root, const char *id)
{
    static const char *const LISTS[] = {"containers.json", "volatile-containers.json"};
    const char *name = NULL;
    for (size_t i = 0; !name && i < COUNT_OF(LISTS); i++) {
        json_t *list = json_load_file(
            arena_printf(arena, "%s/containers/storage/overlay-containers/%s", root, LISTS[i]), 0, NULL);
        for (size_t position = 0; position < json_array_size(list); position++) {
            const json_t *entry = json_array_get(list, position);
            if (text_equal(json_string_value(json_object_get(entry, "id")), id))
                name = arena_cleaned(arena,
                                     json_string_value(json_array_get(json_object_get(entry, "names"), 0)));
        }
        json_decref(list);
    }
    return name;
}

// In the system's store, or in the user's if the runtime is rootless.
static const char *stored_name(Arena *arena, const char *id, int64_t uid,
                               const char *(*read_name)(Arena *, const char *, const char *))
{
    const char *name = read_name(arena, "/var/lib", id);
    struct passwd entry;
    struct passwd *user = NULL;
    char strings[16384];
    if (name || getpwuid_r((uid_t)uid, &entry, strings, sizeof strings, &user) != 0 || !user)
        return name;
    return read_name(arena, arena_printf(arena, "%s/.local/share", user->pw_dir), id);
}

// Kubernetes names hold no underscore, so the kubelet joins three with it.
static bool split_log_name(Arena *arena, const char *pattern, size_t suffix_length, const char *parts[3])
{
    glob_t found = {0};
    bool matched = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
    if (matched) {
        char *rest = strrchr(found.gl_pathv[0], '/') + 1;
        rest[strlen(rest) - suffix_length] = '\0';
        for (size_t i = 0; i < 3; i++)
            parts[i] = arena_cleaned(arena, strsep(&rest, "_"));
    }
    globfree(&found);
    return matched;
}

static void read_annotations(Arena *arena, const char *id, Container *container)
{
    static const struct {
        const char *directory, *file, *pod, *pod_namespace, *name;
    } RUNTIMES[] = {
        {"/run/containerd/io.containerd.runtime.v2.task/k8s.io", "config.json",
         "io.kubernetes.cri.sandbox-name", "io.kubernetes.cri.sandbox-namespace",
         "io.kubernetes.cri.container-name"},
        {"/run/containers/storage/overlay-containers", "userdata/config.json", "io.kubernetes.pod.name",
         "io.kubernetes.pod.namespace", "io.kubernetes.container.name"},
    };
    for (size_t i = 0; !container->name && i < COUNT_OF(RUNTIMES); i++) {
        json_t *config = json_load_file(
            arena_printf(arena, "%s/%s/%s", RUNTIMES[i].directory, id, RUNTIMES[i].file), 0, NULL);
        const json_t *annotations = json_object_get(config, "annotations");
        container->pod = text_or(container->pod, member_text(arena, annotations, RUNTIMES[i].pod));
        container->pod_namespace =
            text_or(container->pod_namespace, member_text(arena, annotations, RUNTIMES[i].pod_namespace));
        container->name = member_text(arena, annotations, RUNTIMES[i].name);
        json_decref(config);
    }
}

static void read_pod(Arena *arena, const ContainerId *id, Container *container)
{
    const char *parts[3] = {0};
    if (split_log_name(arena, arena_printf(arena, "/var/log/containers/*-%s.log", id->id),
                       strlen("-.log") + strlen(id->id), parts)) {
        container->pod = parts[0];
        container->pod_namespace = parts[1];
        container->name = parts[2];
    } else if (*id->pod_uid &&
               split_log_name(arena, arena_printf(arena, "/var/log/pods/*_%s", id->pod_uid), 0, parts)) {
        container->pod_namespace = parts[0];
        container->pod = parts[1];
    }
    read_annotations(arena, id->id, container);
}

void container_names_read(Arena *arena, const ContainerId *id, ProcId member, int64_t uid,
                          Container *container)
{
    if (text_equal(id->kind, "docker")) {
        container->name = stored_name(arena, id->id, uid, docker_name);
    } else if (text_equal(id->kind, "podman")) {
        container->name = stored_name(arena, id->id, uid, podman_name);
    } else if (text_equal(id->kind, "kubernetes")) {
        read_pod(arena, id, container);
    } else if (text_equal(id->kind, "slurm") && !isdigit((unsigned char)*id->id)) {
        char *job_id = proc_read_variable(member, "SLURM_JOB_ID");
        uint64_t number = 0;
        if (job_id && text_to_number(job_id, UINT32_MAX, &number))
            container->id = arena_string(arena, job_id);
        free(job_id);
    }
}
