// Knows where Docker, Podman, Kubernetes and Slurm keep the names of their containers. None of these places
// is a stable interface, so any of the names may be missing.
#include "gpumemtop/host/container_names.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/host/procfs_blocking.h"

#include <ctype.h>
#include <glob.h>
#include <jansson.h>
#include <pwd.h>
#include <string.h>

static const char *member_text(Arena *arena, const json_t *object, const char *key)
{
    return arena_cleaned(arena, json_string_value(json_object_get(object, key)));
}

// Returns NULL if the container is not in the store under `data_directory`.
typedef const char *(*NameReader)(Arena *arena, const char *data_directory, const char *id);

static const char *read_docker_name(Arena *arena, const char *data_directory, const char *id)
{
    const char *path = arena_printf(arena, "%s/docker/containers/%s/config.v2.json", data_directory, id);
    json_t *config = json_load_file(path, 0, NULL);
    const char *name = member_text(arena, config, "Name");
    json_decref(config);
    // Docker stores the name with a slash in front.
    return name && *name == '/' ? name + 1 : name;
}

static const char *read_podman_name(Arena *arena, const char *data_directory, const char *id)
{
    // The second file lists the containers that were started with --rm.
    static const char *const FILES[] = {"containers.json", "volatile-containers.json"};
    const char *name = NULL;
    for (size_t i = 0; !name && i < COUNT_OF(FILES); i++) {
        const char *path =
            arena_printf(arena, "%s/containers/storage/overlay-containers/%s", data_directory, FILES[i]);
        json_t *list = json_load_file(path, 0, NULL);
        for (size_t position = 0; position < json_array_size(list); position++) {
            const json_t *entry = json_array_get(list, position);
            if (!text_equal(json_string_value(json_object_get(entry, "id")), id))
                continue;
            const json_t *first_name = json_array_get(json_object_get(entry, "names"), 0);
            name = arena_cleaned(arena, json_string_value(first_name));
        }
        json_decref(list);
    }
    return name;
}

// Looks in the system's store, and then in the user's, which a rootless runtime uses.
static const char *find_in_stores(Arena *arena, const char *id, int64_t uid, NameReader read_name)
{
    const char *name = read_name(arena, "/var/lib", id);
    if (name)
        return name;
    struct passwd entry;
    struct passwd *user = NULL;
    char strings[16384];
    if (getpwuid_r((uid_t)uid, &entry, strings, sizeof strings, &user) != 0 || !user)
        return NULL;
    return read_name(arena, arena_printf(arena, "%s/.local/share", user->pw_dir), id);
}

enum { LOG_NAME_PARTS = 3 };

// The kubelet names its logs by joining three names with underscores, which Kubernetes names never hold.
// This splits the name of a file that matches `pattern`, without its last `suffix_length` bytes.
// Returns false if there is no such file.
static bool split_log_name(Arena *arena, const char *pattern, size_t suffix_length,
                           const char *parts[LOG_NAME_PARTS])
{
    glob_t found = {0};
    bool matched = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
    if (matched) {
        char *rest = strrchr(found.gl_pathv[0], '/') + 1;
        rest[strlen(rest) - suffix_length] = '\0';
        for (size_t i = 0; i < LOG_NAME_PARTS; i++)
            parts[i] = arena_cleaned(arena, strsep(&rest, "_"));
    }
    globfree(&found);
    return matched;
}

// From /var/log/containers/POD_NAMESPACE_CONTAINER-ID.log.
static bool read_container_log_name(Arena *arena, const char *id, Container *container)
{
    const char *suffix = arena_printf(arena, "-%s.log", id);
    const char *pattern = arena_printf(arena, "/var/log/containers/*%s", suffix);
    const char *parts[LOG_NAME_PARTS] = {0};
    if (!split_log_name(arena, pattern, strlen(suffix), parts))
        return false;
    container->pod = parts[0];
    container->pod_namespace = parts[1];
    container->name = parts[2];
    return true;
}

// From /var/log/pods/NAMESPACE_POD_UID.
static void read_pod_log_name(Arena *arena, const char *pod_uid, Container *container)
{
    const char *parts[LOG_NAME_PARTS] = {0};
    if (!split_log_name(arena, arena_printf(arena, "/var/log/pods/*_%s", pod_uid), 0, parts))
        return;
    container->pod_namespace = parts[0];
    container->pod = parts[1];
}

// Where containerd and CRI-O keep a container's configuration, and the keys of the names in its annotations.
typedef struct {
    const char *directory, *file;
    const char *pod_key, *namespace_key, *name_key;
} KubernetesRuntime;

static const KubernetesRuntime KUBERNETES_RUNTIMES[] = {
    {.directory = "/run/containerd/io.containerd.runtime.v2.task/k8s.io",
     .file = "config.json",
     .pod_key = "io.kubernetes.cri.sandbox-name",
     .namespace_key = "io.kubernetes.cri.sandbox-namespace",
     .name_key = "io.kubernetes.cri.container-name"},
    {.directory = "/run/containers/storage/overlay-containers",
     .file = "userdata/config.json",
     .pod_key = "io.kubernetes.pod.name",
     .namespace_key = "io.kubernetes.pod.namespace",
     .name_key = "io.kubernetes.container.name"},
};

static void read_annotations(Arena *arena, const KubernetesRuntime *runtime, const char *id,
                             Container *container)
{
    const char *path = arena_printf(arena, "%s/%s/%s", runtime->directory, id, runtime->file);
    json_t *config = json_load_file(path, 0, NULL);
    const json_t *annotations = json_object_get(config, "annotations");
    if (!container->pod)
        container->pod = member_text(arena, annotations, runtime->pod_key);
    if (!container->pod_namespace)
        container->pod_namespace = member_text(arena, annotations, runtime->namespace_key);
    container->name = member_text(arena, annotations, runtime->name_key);
    json_decref(config);
}

static void read_kubernetes_names(Arena *arena, const ContainerId *id, Container *container)
{
    bool has_container_log = read_container_log_name(arena, id->id, container);
    if (!has_container_log && *id->pod_uid)
        read_pod_log_name(arena, id->pod_uid, container);
    for (size_t i = 0; !container->name && i < COUNT_OF(KUBERNETES_RUNTIMES); i++)
        read_annotations(arena, &KUBERNETES_RUNTIMES[i], id->id, container);
}

// From Slurm 26.05, a job's cgroup has an opaque name. The job's number is then only in its environment.
static void read_slurm_job_number(Arena *arena, const ContainerId *id, ProcId member, Container *container)
{
    bool id_is_job_number = isdigit((unsigned char)*id->id);
    if (id_is_job_number)
        return;
    char *job_id = proc_read_variable(member, "SLURM_JOB_ID");
    uint64_t number = 0;
    if (job_id && text_to_number(job_id, UINT32_MAX, &number))
        container->id = arena_string(arena, job_id);
    free(job_id);
}

void container_names_read(Arena *arena, const ContainerId *id, ProcId member, int64_t uid,
                          Container *container)
{
    if (text_equal(id->kind, "docker"))
        container->name = find_in_stores(arena, id->id, uid, read_docker_name);
    else if (text_equal(id->kind, "podman"))
        container->name = find_in_stores(arena, id->id, uid, read_podman_name);
    else if (text_equal(id->kind, "kubernetes"))
        read_kubernetes_names(arena, id, container);
    else if (text_equal(id->kind, "slurm"))
        read_slurm_job_number(arena, id, member, container);
}
