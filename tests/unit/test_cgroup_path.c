#include "unit.h"

#include "seeded.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/cgroup_path.h"

#include <string.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "0a1b2c3d-1111-2222-3333-444455556666"
#define UNIT_POD "0a1b2c3d_1111_2222_3333_444455556666"
#define DOCKER "/system.slice/docker-" ID ".scope"
#define CRIO_MONITOR "/crio-conmon-" ID ".scope"
#define PODMAN_MONITOR "/machine.slice/libpod-conmon-" ID ".scope"
#define BURSTABLE "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" UNIT_POD ".slice"

typedef struct {
    const char *path, *kind, *id, *pod_uid;
} Owned;

// Each path is the container's own cgroup.
static const Owned OWNED[] = {
    {DOCKER, "docker", ID, ""},
    {"/docker/" ID, "docker", ID, ""},
    {"/machine.slice/libpod-" ID ".scope", "podman", ID, ""},
    {"/libpod_parent/libpod-" ID, "podman", ID, ""},
    {"/system.slice/nerdctl-" ID ".scope", "containerd", ID, ""},
    {"/default/" ID, "containerd", ID, ""},
    {BURSTABLE "/cri-containerd-" ID ".scope", "kubernetes", ID, POD},
    {BURSTABLE "/crio-" ID ".scope", "kubernetes", ID, POD},
    {BURSTABLE "/docker-" ID ".scope", "kubernetes", ID, POD},
    {BURSTABLE, "kubernetes", POD, POD},
    {"/kubepods.slice/kubepods-pod" UNIT_POD ".slice/crio-" ID ".scope", "kubernetes", ID, POD},
    {"/system.slice/kubepods-pod" UNIT_POD ".slice:cri-containerd:" ID, "kubernetes", ID, POD},
    {"/kubepods/besteffort/pod" POD "/" ID, "kubernetes", ID, POD},
    {"/kubepods/pod" POD "/crio-" ID, "kubernetes", ID, POD},
    {"/lxc.payload.web", "lxc", "web", ""},
    {"/machine.slice/machine-my\\x2dbox\\x2d2.scope", "nspawn", "my-box-2", ""},
    {"/machine.slice/systemd-nspawn@my-box.service", "nspawn", "my-box", ""},
    {"/slurm/uid_1000/job_42", "slurm", "42", ""},
    {"/slurm_node7/uid_1000/job_42", "slurm", "42", ""},
    {"/system.slice/slurmstepd.scope/job_42", "slurm", "42", ""},
    {"/system.slice/node7_slurmstepd.scope/job_42", "slurm", "42", ""},
    {"/system.slice/slurmstepd.scope/s5K1KKYAYG5D00", "slurm", "s5K1KKYAYG5D00", ""},
};

static void expect_owner(const char *above, const Owned *owned, const char *below)
{
    Buffer path = {0};
    buffer_printf(&path, "%s%s%s", above, owned->path, below);
    ContainerId container = cgroup_path_container(path.bytes);
    if (!text_equal(container.kind, owned->kind) || !text_equal(container.id, owned->id) ||
        !text_equal(container.pod_uid, owned->pod_uid))
        fail_msg("%s: %s '%s' of pod '%s'", path.bytes, text_or(container.kind, "none"), container.id,
                 container.pod_uid);
    assert_int_equal(container.path_length, path.length - strlen(below));
    buffer_free(&path);
}

static void every_runtime_is_recognised(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(OWNED); i++)
        expect_owner("", &OWNED[i], "");
}

static void the_innermost_container_wins_wherever_it_stands(void **state)
{
    (void)state;
    static const char *const ABOVE[] = {"/..",    "/user.slice/user-1000.slice/user@1000.service",
                                        "/a:b",   "/lxc.payload.outer",
                                        (DOCKER), "/slurm/uid_7/job_7"};
    static const char *const BELOW[] = {
        "/container",  "/init.scope", "/step_batch/user/task_0", "/step_0", "/system.slice/ssh.service",
        (CRIO_MONITOR)};
    Random random = {1};
    for (int round = 0; round < 2000; round++) {
        Buffer above = {0};
        Buffer below = {0};
        while (random_below(&random, 2))
            buffer_add(&above, RANDOM_ITEM(&random, ABOVE));
        while (random_below(&random, 2))
            buffer_add(&below, RANDOM_ITEM(&random, BELOW));
        expect_owner(buffer_text(&above), &RANDOM_ITEM(&random, OWNED), buffer_text(&below));
        buffer_free(&above);
        buffer_free(&below);
    }
}

static void units_monitors_and_near_misses_are_no_containers(void **state)
{
    (void)state;
    static const char *const PATHS[] = {"",
                                        "/",
                                        "/../..",
                                        "/system.slice/docker.service",
                                        "/user.slice/user-1000.slice/session-3.scope",
                                        (PODMAN_MONITOR),
                                        (CRIO_MONITOR),
                                        ("/docker/" ID "0"),
                                        "/docker-0123456789ab.scope",
                                        "/kubepods/burstable",
                                        ("/pod" POD),
                                        "/machine.slice/machine-qemu\\x2d1\\x2dvm.scope",
                                        "/machine.slice/machine-.scope",
                                        "/machine.slice/systemd-nspawn@.service",
                                        "/lxc.monitor.web",
                                        "/lxc.payload.",
                                        "/batch/job_42",
                                        "/slurm/job_",
                                        "/slurm/job_4x",
                                        "/system.slice/slurmstepd.scope/system"};
    for (size_t i = 0; i < COUNT_OF(PATHS); i++)
        if (cgroup_path_container(PATHS[i]).kind)
            fail_msg("%s was taken for a container", PATHS[i]);
}

static void the_memory_controllers_line_is_picked(void **state)
{
    (void)state;
    static const struct {
        const char *text, *path;
        bool version1;
    } CASES[] = {{"0::/a\n", "/a", false},
                 {"0::/a:b:c", "/a:b:c", false},
                 {"4:memory:/v1\n0::/v2\n", "/v1", true},
                 {"0::/v2\n4:cpu,memory,pids:/v1\n", "/v1", true},
                 {"2:name=memory:/x\n1:cpu:/y:memory:z\n0::/v2\n", "/v2", false},
                 {"", NULL, false},
                 {"1:cpu:/a\n", NULL, false},
                 {"0:\n:/a", NULL, false}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        CgroupPath cgroup;
        assert_int_equal(cgroup_path_parse(CASES[i].text, &cgroup), CASES[i].path != NULL);
        if (CASES[i].path) {
            assert_string_equal(cgroup.path, CASES[i].path);
            assert_int_equal(cgroup.version1, CASES[i].version1);
        }
    }
}

static void a_path_that_is_too_long_is_refused_and_not_cut(void **state)
{
    (void)state;
    Buffer text = {0};
    buffer_add(&text, "0::");
    buffer_repeat(&text, '/', MAX_CGROUP_PATH - 1);
    CgroupPath cgroup;
    assert_true(cgroup_path_parse(text.bytes, &cgroup));
    assert_string_equal(cgroup.path, text.bytes + 3);
    buffer_add(&text, "x");
    assert_false(cgroup_path_parse(text.bytes, &cgroup));
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_runtime_is_recognised),
        cmocka_unit_test(the_innermost_container_wins_wherever_it_stands),
        cmocka_unit_test(units_monitors_and_near_misses_are_no_containers),
        cmocka_unit_test(the_memory_controllers_line_is_picked),
        cmocka_unit_test(a_path_that_is_too_long_is_refused_and_not_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
