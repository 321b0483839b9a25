"""The metrics and the fleet files, with the real promtool, node_exporter and Prometheus on loopback."""

import os
import re
import shlex
import stat

import yaml
from checks import run
from monitoring import FLEET, Node, Prometheus
from support.common import GIB, NOBODY, PRODUCT, ROOT, wait_until
from support.driver import ComputeMode, Recovery
from support.process import by_pid

TEXTFILE_FOLDER = "/var/lib/prometheus/node-exporter"
LOG = "/var/log/gpumemtop/gpu.log.zst"


def metric_names(text):
    return set(re.findall(r"\bgpumemtop_[a-z_]+", text))


def busy_metrics(world):
    """With every kind of metric, and a name that needs escaping."""
    world.gpu_job(2 * GIB, name='a"b\\c\n')
    world.driver.add_gpu().add_instance(3)
    result = world.run("--format", "prometheus")
    assert result.status == 0, result.stderr
    return result.stdout


def test_promtool_accepts_the_metrics(world):
    metrics = world.new_file(busy_metrics(world))
    assert run("sh", "-c", f"promtool check metrics <{metrics}") == ""


def test_the_manual_and_the_alerts_name_the_metrics_that_are_written(world):
    written = metric_names(busy_metrics(world))
    assert metric_names((ROOT / "docs/fleet.md").read_text()) == written
    assert metric_names((FLEET / "alerts.yml").read_text()) < written


def test_the_alerts_fire_when_they_should():
    assert "SUCCESS" in run("promtool", "test", "rules", "tests/packaging/alerts_test.yml")


def test_prometheus_scrapes_two_nodes_and_alerts_on_their_faults(make_world):
    first, second = make_world(), make_world()
    job = first.gpu_job(2 * GIB)
    job.fork()
    second.gpu_job(3 * GIB)
    second.gpu_job(4 * GIB)
    one, two = Node(first).address, Node(second).address
    prometheus = Prometheus(first, [one, two])

    prometheus.expect("gpumemtop_gpu_memory_used_bytes", ["instance", "uuid"],
                      {(one, first.gpu.uuid): 2 * GIB, (two, second.gpu.uuid): 7 * GIB})
    prometheus.expect("sum by (user, name) (gpumemtop_workload_gpu_memory_bytes)", ["user", "name"],
                      {("root", "python3"): 9 * GIB})
    assert prometheus.query("node_textfile_scrape_error", "instance") == {(one,): 0, (two,): 0}

    job.kill()
    second.driver.hang()
    # The stand-in jobs sleep, so the alert for idle memory may be pending too.
    prometheus.expect('ALERTS{alertname!~"GpuMemoryAboutToFill|GpuMemoryIdleForHours"}',
                      ["instance", "alertname"],
                      {(one, "GpuMemoryHeldForDeadProcess"): 1, (two, "GpuDriverUnresponsive"): 1})
    prometheus.expect("gpumemtop_gpu_memory_used_bytes", ["instance"], {(one,): 2 * GIB})


def test_prometheus_alerts_on_a_gpu_that_needs_a_reset_and_on_one_that_drops_out(world):
    broken, taken, dropped = world.driver.set_gpus(3)
    world.gpu_job(on=taken)
    taken.compute_mode = ComputeMode.EXCLUSIVE_PROCESS
    prometheus = Prometheus(world, [Node(world).address])
    broken.recovery_action = Recovery.RESET
    world.driver.gpus = [broken, taken]
    prometheus.expect('ALERTS{alertname=~"GpuDown|GpuNotUsable"}', ["uuid", "alertname"],
                      {(broken.uuid, "GpuNotUsable"): 1, (dropped.uuid, "GpuDown"): 1})


def install_on_path(world):
    folder = world.replace_folder("/usr/local/bin", {"gpumemtop": PRODUCT.read_bytes()})
    (folder / "gpumemtop").chmod(0o755)
    world.env["PATH"] = "/usr/local/bin:/usr/bin"


def assert_exports(world, command, capabilities, folder):
    """Runs `command` as root with only these capabilities; node_exporter's user owns `folder`.

    Returns the GPU job that it saw.
    """
    install_on_path(world)
    job = world.gpu_job(2 * GIB, user=NOBODY)
    os.chown(folder, NOBODY, NOBODY)
    kept = "".join(f",+{name.lower().removeprefix('cap_')}" for name in capabilities)
    limits = "--no-new-privs", f"--bounding-set=-all{kept}"

    exporter = world.start(*limits, *command, program="setpriv")
    wait_until((folder / "gpumemtop.prom").exists, exporter.stderr.data.decode)
    assert re.search(rf'user="nobody".* {2 * GIB}\n', (folder / "gpumemtop.prom").read_text())
    assert exporter.stop().status == 0

    sample = world.run(*limits, "gpumemtop", "--format", "json", "-n", 1, program="setpriv").json()
    assert by_pid(sample)[job.pid]["uva_bytes"] == job.uva_bytes
    return job


def test_systemd_accepts_the_unit(world):
    install_on_path(world)
    result = world.run("verify", "--man=no", FLEET / "gpumemtop.service", program="systemd-analyze")
    assert result.status == 0 and "gpumemtop" not in result.stderr, result.stderr


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_the_units_command_writes_public_metrics_and_a_private_log_with_its_capabilities(world):
    unit = dict(re.findall(r"^(\w+)=(.*)", (FLEET / "gpumemtop.service").read_text(), re.MULTILINE))
    assert unit["ReadWritePaths"] == TEXTFILE_FOLDER
    metrics = world.replace_folder(TEXTFILE_FOLDER, {})
    # As systemd does, make the log's folder and set the umask.
    logs = world.replace_folder("/var/log", {}) / unit["LogsDirectory"]
    logs.mkdir(mode=int(unit["LogsDirectoryMode"], 8))
    command = ["sh", "-c", 'umask "$0" && exec "$@"', unit["UMask"], *shlex.split(unit["ExecStart"])]

    job = assert_exports(world, command, unit["CapabilityBoundingSet"].split(), metrics)

    assert mode_of(metrics / "gpumemtop.prom") == 0o644
    assert (mode_of(logs), mode_of(world.path(LOG))) == (0o700, 0o600)
    run("zstd", "--test", logs / "gpu.log.zst")
    replayed = world.run("replay", LOG, "--format", "json", "-n", 1)
    assert replayed.status == 0, replayed.stderr
    assert by_pid(replayed.json())[job.pid]["gpu_bytes"] == 2 * GIB


def test_the_daemonsets_command_works_with_its_capabilities(world):
    daemonset = yaml.safe_load((FLEET / "daemonset.yaml").read_text())
    container, = daemonset["spec"]["template"]["spec"]["containers"]
    mount, = (each["mountPath"] for each in container["volumeMounts"] if each["name"] == "textfile")
    command = [word.replace(mount, TEXTFILE_FOLDER) for word in container["command"] + container["args"]]
    assert_exports(world, command, container["securityContext"]["capabilities"]["add"],
                   world.replace_folder(TEXTFILE_FOLDER, {}))
