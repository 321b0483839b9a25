"""The released names, which people script against. Add to these lists; never rename or remove."""

import re

import pytest

from support.common import GIB
from support.job import Job
from support.process import parse_json

FLAGS = """
    -b,--batch -n,--iterations -d,--delay --format --table --output -o,--sort -r,--reverse -p,--pid -u,--user
    -F,--filter -i,--gpu -a,--all --columns -O,--list-columns -t,--tree --group-by --units -w,--width --poll
    --short-command --count --timeout --readonly --no-mouse --no-color --no-plots --ascii --config --list-keys
    -h,--help -V,--version
"""
VALUES = {"--format": "text csv json prometheus", "--table": "processes gpus groups host",
          "--group-by": "job user container", "--units": "auto B KiB MiB GiB"}
COLUMNS_AND_CSV_NAMES = {
    "pid": "pid", "ppid": "ppid", "user": "user", "gpu": "gpu", "kind": "kind", "state": "state",
    "holds_for": "holds_for", "gpu_mem": "gpu_bytes", "gpu_peak": "gpu_peak_bytes",
    "gpu_delta": "gpu_delta_bytes", "gpu_growth": "gpu_growth_bytes_per_second", "trend": None,
    "rss": "rss_bytes", "rss_delta": "rss_delta_bytes", "rss_growth": "rss_growth_bytes_per_second",
    "pss": "pss_bytes", "swap": "swap_bytes", "virt": "virt_bytes", "uva": "uva_bytes",
    "pinned": "pinned_bytes", "container": "container", "job": "job", "cpu": "cpu_percent",
    "cpu_time": "cpu_seconds", "command": "command",
}
# Scripts count fields, so a new one goes last.
CSV_HEADERS = {
    "processes": "time pid user gpu kind gpu_bytes rss_bytes virt_bytes uva_bytes container cpu_percent "
                 "cpu_seconds command",
    "gpus": "time index instance uuid name state total_bytes reserved_bytes used_bytes free_bytes "
            "unattributed_bytes orphaned_bytes other_host_bytes suspects peak_used_bytes "
            "interval_peak_used_bytes seconds_to_full utilization_percent temperature_celsius power_watts",
    "groups": "time name pids gpu gpu_bytes pss_bytes limit_bytes limit_used_bytes",
    "host": "time total_bytes available_bytes free_bytes swap_total_bytes swap_free_bytes limit_bytes "
            "limit_used_bytes",
}
SAMPLE_KEYS = {
    "": "schema time hostname delay_seconds uninspected_processes proc_restricted driver host gpus processes "
        "ended ended_peaks groups",
    "driver": "state version message age_seconds",
    "host": "total_bytes available_bytes free_bytes swap_total_bytes swap_free_bytes limit_bytes "
            "limit_used_bytes",
    "gpus": "index uuid pci_bus_id name state message shared_with_host mig_enabled processes_listed "
            "total_bytes reserved_bytes used_bytes free_bytes unattributed_bytes unattributed_cause suspects "
            "orphaned_bytes other_host_bytes peak_used_bytes interval_peak_used_bytes "
            "growth_bytes_per_second growth_window_seconds seconds_to_full utilization_percent "
            "temperature_celsius power_watts instances",
    "gpus instances": "id uuid name total_bytes used_bytes free_bytes",
    "processes": "pid ppid start_time uid user name command state kind age_seconds gpus gpu_bytes rss_bytes "
                 "pss_bytes swap_bytes virt_bytes virt_limit_bytes uva_bytes uva_source uva_age_seconds "
                 "pinned_bytes cpu_percent cpu_seconds holds_for holder_certain gpu_peak_bytes "
                 "gpu_interval_peak_bytes rss_peak_bytes gpu_growth_bytes_per_second "
                 "gpu_growth_window_seconds rss_growth_bytes_per_second rss_growth_window_seconds job "
                 "container",
    "processes gpus": "index instance bytes",
    "processes container": "kind id name pod namespace pod_uid limit_bytes used_bytes",
    "groups": "name pids gpus gpu_bytes pss_bytes limit_bytes limit_used_bytes",
    "groups gpus": "index instance bytes",
}
EXPLAIN_KEYS = {
    "": "pid time user name command kind gpu_bytes virt_bytes rss_bytes swap_bytes uva_known "
        "virt_limit_bytes cgroup_limit_bytes cgroup_used_bytes verdict parts",
    "parts": "name virt_bytes rss_bytes cost largest",
    "parts largest": "name address mapping_count virt_bytes rss_bytes",
}
PART_NAMES = "uva pinned managed device program libraries files shared_memory heap arenas stacks reserved"
FIT_KEYS = {
    "": "size_bytes count fits uuids gpus",
    "gpus": "index instance uuid free_bytes fits missing_bytes processes",
    "gpus processes": "pid user name bytes",
}
PROBE_KEYS = {
    "": "uva_bytes gpus error",
    "gpus": "index cuda_index uuid name cuda_free_bytes cuda_total_bytes nvml_free_bytes nvml_total_bytes "
            "nvml_reserved_bytes context_bytes granularity_bytes error",
}
RUN_KEYS = {
    "": "command exit_status signal seconds gpu_peak_bytes gpus rss_peak_bytes rss_sum_peak_bytes "
        "poll_seconds samples longest_gap_seconds warning",
    "gpus": "index uuid peak_bytes",
}
METRICS_AND_LABELS = {
    "gpu_memory_total_bytes": "gpu uuid", "gpu_memory_reserved_bytes": "gpu uuid",
    "gpu_memory_used_bytes": "gpu uuid", "gpu_memory_free_bytes": "gpu uuid",
    "gpu_memory_unattributed_bytes": "gpu uuid", "gpu_memory_orphaned_bytes": "gpu uuid",
    "gpu_up": "gpu uuid",
    "mig_memory_total_bytes": "gpu uuid instance_id", "mig_memory_used_bytes": "gpu uuid instance_id",
    "mig_memory_free_bytes": "gpu uuid instance_id",
    "workload_gpu_memory_bytes": "gpu uuid user name container pod namespace",
    "host_memory_total_bytes": "", "host_memory_available_bytes": "", "driver_up": "",
    "sample_timestamp_seconds": "",
}


@pytest.fixture
def job(world):
    """On a MIG instance and in a container, so that every kind of object appears."""
    job = world.gpu_job(GIB, on=world.gpu.add_instance(3))
    world.replace_file(f"/proc/{job.pid}/cgroup", f"0::/system.slice/docker-{'ab' * 32}.scope\n")
    return job


def assert_keys(document, promised):
    for path, keys in promised.items():
        value = document
        for step in path.split():
            value = value[step][0] if isinstance(value[step], list) else value[step]
        assert set(keys.split()) <= set(value), path


def test_flags_and_their_values(bare_world):
    listed = re.findall(r"^ +((?:-\w, )?--[\w-]+)", bare_world.run("--help").stdout, re.M)
    assert set(FLAGS.split()) <= {flag.replace(" ", "") for flag in listed}
    for flag, values in VALUES.items():
        for value in values.split():
            assert bare_world.run("-n", 1, flag, value).status == 0, (flag, value)


def test_column_keys_and_csv_headers(bare_world):
    def header(*arguments):
        return bare_world.run("-n", 1, "--format", "csv", *arguments).stdout.splitlines()[0].split(",")

    assert set(COLUMNS_AND_CSV_NAMES) <= set(re.findall(r"^\w+", bare_world.run("-O").stdout, re.M))
    assert header("--columns", ",".join(COLUMNS_AND_CSV_NAMES)) == [
        "time", *filter(None, COLUMNS_AND_CSV_NAMES.values())]
    for table, names in CSV_HEADERS.items():
        assert header("--table", table)[:len(names.split())] == names.split()


def test_keys_of_a_sample(world, job):
    assert_keys(world.sample("--group-by", "job"), SAMPLE_KEYS)


def test_keys_of_explain_and_fit(world, job):
    explanation = world.run("explain", job.pid, "--format", "json").json()
    assert_keys(explanation, EXPLAIN_KEYS)
    assert set(PART_NAMES.split()) <= {part["name"] for part in explanation["parts"]}
    assert_keys(world.run("fit", "1G", "--format", "json").json(), FIT_KEYS)


def test_keys_of_probe_and_run(world):
    assert_keys(world.run("probe", "--format", "json").json(), PROBE_KEYS)
    job = Job(world)
    process = world.start("run", "--format", "json", "--", *job.command)
    world.gpu.list_process(job.attach().pid, GIB)
    world.driver.wait_for_readings(4)
    job.exit()
    assert_keys(parse_json(process.wait().stderr), RUN_KEYS)


def test_metrics_and_their_labels(world, job):
    text = world.run("--format", "prometheus").stdout
    found = {name: " ".join(re.findall(r'(\w+)="', labels))
             for name, labels in re.findall(r"^gpumemtop_(\w+)(.*) \S+$", text, re.M)}
    assert {name: found.get(name) for name in METRICS_AND_LABELS} == METRICS_AND_LABELS
