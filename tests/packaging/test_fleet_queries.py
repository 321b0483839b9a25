"""The queries of docs/fleet.md, as they stand there, in a real Prometheus that scrapes two hosts."""

import json
import re
import time
from datetime import datetime, timezone

import pytest
from checks import run
from monitoring import Node, Prometheus, wait_for_answer
from support.common import GIB, MIB, NOBODY, ROOT
from support.driver import MEMORY, Code, ComputeMode, Recovery
from support.process import by_pid, parse_json

FREE_GPUS = "Where is a free GPU?"
FREE_HOSTS = "Which hosts have several free GPUs?"
IDLE = "Who holds idle memory?"
USE_NOW = "How much does each user hold?"
USE_IN_A_WEEK = "How much did each user hold over a week?"
STALE_SECONDS = 120
DAEMON = 1


@pytest.fixture(scope="module")
def queries():
    """The one code block under each heading of the section."""
    section = (ROOT / "docs/fleet.md").read_text().split("\n## Queries\n")[1].split("\n## ")[0]
    found = {}
    for part in section.split("\n### ")[1:]:
        found[part.splitlines()[0]], = re.findall(r"(?:^    .*\n)+", part, re.MULTILINE)
    assert set(found) == {FREE_GPUS, FREE_HOSTS, IDLE, USE_NOW, USE_IN_A_WEEK}
    return found


def watch(*worlds):
    """Returns Prometheus, then a node for each world."""
    nodes = [Node(world) for world in worlds]
    return Prometheus(worlds[0], [node.address for node in nodes]), *nodes


def go_stale(prometheus, node, accept=lambda sample: True):
    """Stops gpumemtop and backdates its last complete sample, which node_exporter goes on serving."""
    node.sampler.stop()
    *_, sample = (each for each in map(parse_json, node.log.read_bytes().splitlines())
                  if each["driver"]["age_seconds"] == 0 and accept(each))
    then = int(time.time()) - STALE_SECONDS
    sample["time"] = datetime.fromtimestamp(then, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    result = node.world.run("replay", node.world.new_file(json.dumps(sample) + "\n"),
                            "--format", "prometheus", "--output", node.metrics)
    assert result.status == 0, result.stderr
    prometheus.expect_rows(f'gpumemtop_sample_timestamp_seconds{{instance="{node.address}"}}', [], [(then,)])


def leave_free(world, *sizes):
    """Gives the world a GPU for each size, with a job that takes the rest."""
    gpus = world.driver.set_gpus(len(sizes))
    for gpu, size in zip(gpus, sizes):
        world.gpu_job(gpu.free_bytes - size, on=gpu)
    return gpus


def test_free_gpus_are_usable_on_live_hosts_and_mig_instances_stand_for_their_gpu(make_world, queries):
    first, second = make_world(), make_world()
    broken, exact, _, roomy = leave_free(first, 78 * GIB, 20 * GIB, 20 * GIB - MIB, 50 * GIB)
    broken.recovery_action = Recovery.RESET
    split = first.driver.add_gpu()
    large, medium = split.add_instance(1, total=40 * GIB), split.add_instance(2, total=21 * GIB)
    split.add_instance(3, total=10 * GIB)
    best, taken, middling, small = leave_free(second, 60 * GIB, 77 * GIB, 30 * GIB, 25 * GIB)
    taken.compute_mode = ComputeMode.EXCLUSIVE_PROCESS
    prometheus, one, two = watch(first, second)

    labels = ["instance", "uuid", "instance_id"]
    places = [(two.address, best.uuid, None, 60), (one.address, roomy.uuid, None, 50),
              (one.address, large.uuid, "1", 40), (two.address, middling.uuid, None, 30),
              (two.address, small.uuid, None, 25), (one.address, medium.uuid, "2", 21),
              (one.address, exact.uuid, None, 20)]
    prometheus.expect_rows(queries[FREE_GPUS], labels, places)
    prometheus.expect_rows(queries[FREE_HOSTS], ["instance"], [(two.address, 3), (one.address, 2)])
    # The metrics do offer the GPUs that the queries left out.
    prometheus.expect("gpumemtop_gpu_memory_free_bytes > 70 * 2^30", ["instance", "uuid"],
                      {(node.address, gpu.uuid): gpu.free_bytes
                       for node, gpu in [(one, broken), (one, split), (two, taken)]})

    go_stale(prometheus, two)
    prometheus.expect_rows(f'gpumemtop_gpu_usable{{instance="{two.address}", gpu="0"}}', [], [(1,)])
    prometheus.expect_rows(queries[FREE_GPUS], labels, [row for row in places if row[0] == one.address])
    prometheus.expect_rows(queries[FREE_HOSTS], ["instance"], [(one.address, 2)])


def test_a_host_with_one_free_gpu_is_not_listed_and_unreadable_mig_counts_as_a_whole_gpu(make_world, queries):
    first, second = make_world(), make_world()
    single, _ = leave_free(first, 30 * GIB, GIB)
    whole, = leave_free(second, 40 * GIB)
    split = second.driver.add_gpu()
    split.add_instance(1).fail(MEMORY, Code.NO_PERMISSION)
    prometheus, one, two = watch(first, second)

    prometheus.expect_rows(queries[FREE_GPUS], ["instance", "uuid"],
                           [(two.address, split.uuid, split.free_bytes / GIB), (two.address, whole.uuid, 40),
                            (one.address, single.uuid, 30)])
    prometheus.expect_rows(queries[FREE_HOSTS], ["instance"], [(two.address, 2)])


def test_idle_memory_is_that_of_sleeping_processes_on_live_hosts(make_world, queries):
    first, second = make_world(), make_world()
    shared, spare, split = first.driver.set_gpus(3, utilization=0)
    shared.utilization, second.gpu.utilization = 90, 0
    # The first has the same labels as the sleeper beside it.
    for busy in first.gpu_job(30 * GIB, ["notebook"]), first.gpu_job(20 * GIB, ["train"]):
        shared.set_utilization(busy.pid, 45)
    first.gpu_job(9 * GIB, ["sliced"], on=split.add_instance(1))
    first.gpu_job(7 * GIB, ["client"], kind="mps")
    first.gpu_job(4 * GIB, ["notebook"])
    first.gpu_job(12 * GIB, ["serve"], on=spare, user=NOBODY)
    forgotten = second.gpu_job(8 * GIB, ["notebook"])
    prometheus, one, two = watch(first, second)

    labels = ["user", "name", "instance", "gpu"]
    holders = [("nobody", "serve", one.address, "1", 12), ("root", "notebook", two.address, "0", 8),
               ("root", "notebook", one.address, "0", 4)]
    prometheus.expect_rows(queries[IDLE], labels, holders)

    go_stale(prometheus, two, lambda sample: by_pid(sample)[forgotten.pid]["gpu_idle_seconds"])
    prometheus.expect_rows(f'gpumemtop_workload_idle_gpu_memory_bytes{{instance="{two.address}"}}', [],
                           [(8 * GIB,)])
    prometheus.expect_rows(queries[IDLE], labels, [holders[0], holders[2]])


def test_a_users_memory_is_summed_over_gpus_and_live_hosts(make_world, queries):
    first, second = make_world(), make_world()
    _, other, split = first.driver.set_gpus(3)
    first.gpu_job(10 * GIB)
    other.list_process(first.gpu_job(2 * GIB, user=NOBODY).pid, 3 * GIB)
    first.gpu_job(GIB, on=split.add_instance(1), user=NOBODY)
    second.gpu_job(24 * GIB, user=NOBODY)
    second.gpu_job(15 * GIB, user=DAEMON)
    prometheus, _, two = watch(first, second)

    def added_by_the_next_minute():
        """In GiB-minutes. Prometheus takes the latest scrape for a time that is just ahead."""
        minute = (int(time.time()) // 60 + 1) * 60
        before, after = (prometheus.query(queries[USE_IN_A_WEEK], "user", time=each)
                         for each in (minute - 1, minute))
        added = {key[0]: round(60 * (hours - before.get(key, 0)), 6) for key, hours in after.items()}
        return {user: size for user, size in added.items() if size}

    prometheus.expect_rows(queries[USE_NOW], ["user"], [("nobody", 30), ("daemon", 15), ("root", 10)])
    wait_for_answer(added_by_the_next_minute, {"nobody": 30, "daemon": 15, "root": 10})

    go_stale(prometheus, two)
    prometheus.expect(f'gpumemtop_workload_gpu_memory_bytes{{instance="{two.address}"}}', ["user"],
                      {("nobody",): 24 * GIB, ("daemon",): 15 * GIB})
    prometheus.expect_rows(queries[USE_NOW], ["user"], [("root", 10), ("nobody", 6)])
    wait_for_answer(added_by_the_next_minute, {"root": 10, "nobody": 6})


def test_gib_hours_count_the_time_that_a_job_was_seen_to_run_in_the_last_week(world, queries):
    """No test can scrape for days, so promtool loads 8 days of series into the database, a value a minute."""
    day = 24 * 60
    first_second, last_minute, stop_minute = 1_700_000_040, 8 * day, 3 * day

    def seconds(minute):
        return first_second + 60 * minute

    def job(host, user, gib, start, minutes):
        series = f'gpumemtop_workload_gpu_memory_bytes{{instance="{host}",user="{user}"}}'
        return [f"{series} {gib * GIB} {seconds(minute)}" for minute in range(start, start + minutes)]

    def clock(host, stop):
        series = f'gpumemtop_sample_timestamp_seconds{{instance="{host}"}}'
        return [f"{series} {seconds(min(minute, stop))} {seconds(minute)}" for minute in range(last_minute)]

    lines = [*clock("live", last_minute), *clock("stopped", stop_minute),
             *job("live", "ana", 10, start=day + 60, minutes=180),
             *job("stopped", "ana", 4, start=2 * day, minutes=30),
             *job("live", "bob", 50, start=day - 60, minutes=60),  # ends just over a week ago
             # It is in the last file, and has counted for an hour by the time that file is stale.
             *job("stopped", "chen", 8, start=stop_minute - 58, minutes=5 * day), "# EOF\n"]
    run("promtool", "tsdb", "create-blocks-from", "--max-block-duration=200h", "openmetrics",
        world.new_file("\n".join(lines)), world.folder / "tsdb")
    # A scrape marks the end of a series, but loaded data has no such marks. A short lookback does the same.
    prometheus = Prometheus(world, [], "--query.lookback-delta=30s")

    assert prometheus.rows(queries[USE_IN_A_WEEK], "user", time=seconds(last_minute)) == [
        ("ana", 32), ("chen", 8)]
