"""Runs the chosen rows, and prints each figure beside its target."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Callable, Iterator

from gpu.machine import describe_gpu, find_gpu
from support.common import GIB, PRODUCT, Unavailable

from . import crowd_rows, gpu_rows, harm_rows, history_rows, host_rows, screen_rows, server_rows, trace_rows
from .settings import Settings
from .verdicts import Verdict

Row = Callable[[Settings], Iterator[Verdict]]

GPU_ROWS: dict[str, Row] = {
    "live": gpu_rows.live,
    "live-four": gpu_rows.live_four,
    "report": gpu_rows.report,
    "training": gpu_rows.training,
    "training-run": gpu_rows.training_under_run,
    "trace-training": trace_rows.training,
    "trace-async": trace_rows.training_with_async_allocator,
    "trace-launches": trace_rows.launches,
}
STANDIN_ROWS: dict[str, Row] = {
    "idle": crowd_rows.idle,
    "short-lived": crowd_rows.short_lived,
    "all": crowd_rows.every_process,
    "more-processes": crowd_rows.more_processes,
    "more-gpu-processes": crowd_rows.more_gpu_processes,
    "more-mappings": crowd_rows.more_mappings,
    "eight-gpus": server_rows.eight_gpus,
    "throughput": harm_rows.throughput,
    "pauses": harm_rows.pauses,
    "keys": screen_rows.keys,
    "first-screen": screen_rows.first_screen,
}
HISTORY_ROWS: dict[str, Row] = {
    "log-size": history_rows.size,
    "log-report": history_rows.report,
    "log-jumps": history_rows.jumps,
    "log-csv": history_rows.csv,
    "log-memory": history_rows.memory,
}
HOST_ROWS: dict[str, Row] = {
    "host-keys": host_rows.keys,
    "more-hosts": host_rows.more_hosts,
}
ROWS = GPU_ROWS | STANDIN_ROWS | HISTORY_ROWS | HOST_ROWS
GROUPS = {"gpu": GPU_ROWS, "standin": STANDIN_ROWS, "history": HISTORY_ROWS, "hosts": HOST_ROWS}
FEWEST_ROUNDS = 4


def parse_arguments() -> tuple[list[str], Settings]:
    listing = (f"{group} rows:\n" + "".join(f"  {name:20}{ROWS[name].__doc__}\n" for name in rows)
               for group, rows in GROUPS.items())
    parser = argparse.ArgumentParser("bench", epilog="\n".join(listing),
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a row or a group; by default all")
    parser.add_argument("--seconds", type=int, default=Settings.seconds, help="to measure (%(default)s)")
    parser.add_argument("--warm-up", type=float, default=Settings.warm_up_seconds,
                        help="seconds before it (%(default)s)")
    parser.add_argument("--rounds", type=int, default=Settings.rounds, help="to repeat (%(default)s)")
    parser.add_argument("--scale", type=float, default=Settings.scale,
                        help="of process counts and sizes, for a quick trial; the targets are for 1")
    given = parser.parse_args()
    if unknown := [name for name in given.rows if name not in ROWS | GROUPS]:
        parser.error(f"no row or group is called {', '.join(unknown)}")
    if min(given.seconds, given.warm_up, given.scale) <= 0 or given.rounds < FEWEST_ROUNDS:
        parser.error(f"times and the scale must be above 0, and the rounds at least {FEWEST_ROUNDS}")
    names = [name for chosen in given.rows or GROUPS for name in GROUPS.get(chosen, [chosen])]
    return names, Settings(given.seconds, given.warm_up, given.rounds, given.scale)


def print_hardware() -> None:
    models = [line.partition(":")[2].strip() for line in Path("/proc/cpuinfo").read_text().splitlines()
              if line.startswith("model name")]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    print(f"{models[0] if models else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs, "
          f"{memory / GIB:.0f} GiB, Linux {platform.release()}, load {os.getloadavg()[0]:.2f}")
    try:
        print(describe_gpu(find_gpu()))
    except Unavailable as reason:
        print(reason)
    for program in filter(shutil.which, (str(PRODUCT), "nvtop", "nvitop", "top")):
        flag = "-V" if program == "top" else "--version"
        version = subprocess.run([program, flag], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        print(version.stdout.strip().rpartition("\n")[2])


def main() -> None:
    names, settings = parse_arguments()
    print_hardware()
    print(settings)
    summary, failed = [], []
    for name in names:
        print(f"\n{name}: {ROWS[name].__doc__}")
        try:
            for verdict in ROWS[name](settings):
                print(f"  {verdict}")
                summary.append((name, verdict))
        except Unavailable as reason:
            print(f"  {reason}")
            summary.append((name, Verdict("not run", str(reason))))
        except Exception:  # The other rows are still worth having.
            traceback.print_exc()
            summary.append((name, Verdict("not run", "it failed, as shown above")))
            failed.append(name)
    print("\nIn all (± is the 95% interval; unclear means that the noise is too large to tell):")
    for name, verdict in summary:
        print(f"  {name:20}{verdict}")
    if failed:
        sys.exit(f"bench: could not measure {', '.join(failed)}")


if __name__ == "__main__":
    main()
