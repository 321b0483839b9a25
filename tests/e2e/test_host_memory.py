"""RAM that the usual counters leave out, the files that tell of it, and the count of OOM kills."""

import fcntl
import os
import re
from pathlib import Path

from support.collected import has, lines_with, report, set_oom_kills
from support.common import GIB

MEMINFO = "MemTotal: 67108864 kB\nMemFree: 1048576 kB\nMemAvailable: 33554432 kB\nHugetlb: 8388608 kB\n"


def test_the_hosts_line_names_huge_pages_even_without_a_gpu(world):
    world.replace_file("/proc/meminfo", MEMINFO)
    world.driver.set_gpus(0)
    assert lines_with(report(world), "Host", "32.0GiB 32.0GiB 64.0GiB 8.0GiB huge pages")


def test_a_meminfo_that_cannot_be_rewound_is_read(world):
    path = world.new_path("meminfo")
    os.mkfifo(path)
    with open(path, "r+b", buffering=0) as pipe:
        # Each read of the pipe now gets what one write has put in.
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_DIRECT)
        for _ in range(8):
            pipe.write(MEMINFO.encode())
        world.bind(path, "/proc/meminfo")
        assert has(world.sample()["host"], total_bytes=64 * GIB, available_bytes=32 * GIB)


def test_the_file_cache_in_a_gpu_that_is_a_numa_node_is_named(world):
    cache = "Node 1 MemTotal: 99614720 kB\nNode 1 FilePages: 41947136 kB\nNode 1 Shmem: 4096 kB\n"
    world.replace_folder("/sys/devices/system", {"node/node1/meminfo": cache})
    world.driver.set_gpus(1, numa_node=1, unattributed=40 * GIB)
    assert has(world.sample()["gpus"][0], unattributed_cause="file_cache", file_cache_bytes=40 * GIB)
    lines = report(world)
    assert lines_with(lines, "40.0GiB is unattributed", "file cache", "drop_caches")
    assert not lines_with(lines, "container")
    assert "40.0GiB of it is the kernel's file cache" in world.run("fit", "60G").stderr
    world.gpu.unattributed = 45 * GIB
    assert lines_with(report(world), "besides 40.0GiB of file cache, 5.0GiB is unattributed")


def test_the_kernels_count_of_oom_kills_is_logged_as_it_rises(world):
    set_oom_kills(world, 3)
    stream = world.stream()
    assert list(stream.next()["host"].items())[-1] == ("oom_kills", 3)
    set_oom_kills(world, 4)
    stream.until(lambda sample: sample["host"]["oom_kills"] == 4)


def test_the_count_of_oom_kills_is_unknown_on_a_kernel_without_it(world):
    world.replace_file("/proc/vmstat", "nr_free_pages 1000\npgfault 5\n")
    assert has(world.sample()["host"], oom_kills=None)


def test_the_count_of_oom_kills_is_read_from_the_real_file(bare_world):
    def kernels_count():
        return int(re.search(r"(?m)^oom_kill (\d+)$", Path("/proc/vmstat").read_text())[1])

    assert kernels_count() <= bare_world.sample()["host"]["oom_kills"] <= kernels_count()
