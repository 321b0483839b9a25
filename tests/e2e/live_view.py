"""Reading the live view's screen, and a fixed log to show in it."""

import json
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from support.common import GIB, MIB
from support.process import Json
from support.terminal import Tmux
from support.world import World

HINTS = "q quit"
SAMPLES, PEAK_SAMPLE, DEATH_SAMPLE = 100, 61, 81
START = datetime(2026, 3, 1, 23, 59, 0)


def live(world: World, *arguments: Any, **options: Any) -> Tmux:
    """The live view, once it has heard from the driver."""
    screen = world.tmux("-d", 0.05, *arguments, **options)
    screen.wait_for("driver 580")
    return screen


def table(text: str) -> str:
    """What is under the headings of the process table, or all of a text that has none."""
    return re.split(r"^ *PID\S* +[A-Z].*\n", text, flags=re.MULTILINE)[-1]


def pids(text: str) -> list[int]:
    """Of the process table, from the top."""
    return [int(pid) for pid in re.findall(r"^ {0,4}(\d{4,5}) ", table(text), re.MULTILINE)]


def wait_pids(screen: Tmux, wanted: Sequence[int], *texts: str) -> str:
    return screen.wait_until(lambda text: pids(text) == list(wanted) and all(each in text for each in texts),
                             f"the rows {wanted} and {texts}")


def wait_selected(screen: Tmux, pid: int) -> None:
    in_reverse = re.compile(rf"\x1b\[(0;)?7m(\x1b\[\d+m)* *{pid} ")
    screen.wait_until(in_reverse.search, f"{pid} to be selected", colors=True)


def row(*cells: object) -> re.Pattern[str]:
    """A line with these cells, in this order."""
    return re.compile(r"(?<!\S)" + r"(?: .*)? ".join(re.escape(str(cell)) for cell in cells) + r"(?!\S)")


def meter(label: object, *cells: object) -> re.Pattern[str]:
    """The line of a GPU, or of the "Host", with these cells after its bar."""
    return re.compile(rf"^ *{label} (?:.* )?{row(*cells).pattern}", re.MULTILINE)


def bar(text: str, label: object) -> str:
    """The glyphs of a meter's bar; empty if the screen has no such meter."""
    found = re.search(rf"^ *{label} ([^\w\s]\S+|z\S+) ", text, re.MULTILINE)
    return found[1] if found else ""


class Look(NamedTuple):
    color: int | None = None
    bold: bool = False


def looks(colored: str, *wanted: str) -> set[Look]:
    """Those of the last of `wanted`, on the first line of a screen with colours that has them all."""
    look = Look()
    for line in colored.split("\n"):
        plain, letters = "", []
        for codes, letter in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if letter:
                plain += letter
                letters.append(look)
            for code in re.findall(r"38;5;\d+|\d+", codes):
                look = _look_after(look, code)
        if all(each in plain for each in wanted):
            start = plain.index(wanted[-1])
            return set(letters[start:start + len(wanted[-1])])
    return set()


def _look_after(look: Look, code: str) -> Look:
    if code.startswith("38;5;"):
        return look._replace(color=int(code.removeprefix("38;5;")))
    return {"0": Look(), "1": look._replace(bold=True), "39": look._replace(color=None)}.get(code, look)


def answer(screen: Tmux, key: str, text: str) -> None:
    screen.type(f"{key}{text}\r")


def logged_process(pid: int, gpu_bytes: int, **fields: Any) -> Json:
    return {"pid": pid, "ppid": 1, "start_time": "2026-03-01T20:00:00.000Z", "uid": 1000, "user": "ana",
            "name": "python3", "command": "python3 train.py", "state": "alive", "kind": "compute",
            "age_seconds": 0, "gpus": [{"index": 0, "instance": None, "bytes": gpu_bytes}],
            "gpu_bytes": gpu_bytes, "gpu_peak_bytes": gpu_bytes, "rss_bytes": 2 * GIB, "pss_bytes": GIB,
            "swap_bytes": 0, "virt_bytes": 28 * GIB, "uva_bytes": 22 * GIB, "uva_source": "smaps",
            "pinned_bytes": 68 * MIB, "cpu_percent": 98.5, "cpu_seconds": 754, "holds_for": [],
            "job": "train", "container": None, **fields}


def logged_sample(number: int, processes: list[Json], peak: int = 0) -> Json:
    used = sum(process["gpu_bytes"] for process in processes)
    gpu = {"index": 0, "uuid": "GPU-1", "name": "NVIDIA H100 80GB HBM3", "state": "ok",
           "processes_listed": True, "total_bytes": 80 * GIB, "reserved_bytes": 512 * MIB, "used_bytes": used,
           "free_bytes": 80 * GIB - 512 * MIB - used, "unattributed_bytes": 0,
           "peak_used_bytes": max(peak, used), "interval_peak_used_bytes": used, "utilization_percent": 97,
           "temperature_celsius": 61, "power_watts": 540}
    return {"schema": 1, "time": f"{START + timedelta(seconds=number - 1):%Y-%m-%dT%H:%M:%S}.000Z",
            "hostname": "node7", "delay_seconds": 1, "driver": {"state": "ok", "version": "580.178.04"},
            "host": {"total_bytes": 128 * GIB, "available_bytes": 96 * GIB, "swap_total_bytes": 0},
            "gpus": [gpu], "processes": processes}


def story(number: int) -> Json:
    """Sample 1 to SAMPLES of a job that grows to a peak, falls back and dies, leaving a holder."""
    grown = (min(number, PEAK_SAMPLE) + 3) * GIB
    job = logged_process(4100, grown if number <= PEAK_SAMPLE else 40 * GIB, gpu_peak_bytes=grown)
    worker = logged_process(4101, 0, ppid=4100, kind="worker", rss_bytes=3 * GIB, cpu_percent=12)
    server = logged_process(4200, 6 * GIB, user="ben", uid=1001, command="vllm serve", job="serve")
    if number >= DEATH_SAMPLE:
        job |= {f"{key}_bytes": None for key in ("rss", "pss", "virt", "uva", "pinned")}
        job |= {"state": "gone", "cpu_percent": None, "cpu_seconds": None}
        worker |= {"ppid": 1, "kind": "holder", "holds_for": [4100], "holder_certain": True}
    return logged_sample(number, [job, worker, server], grown + 6 * GIB)


def log_text(*samples: Json) -> str:
    return "".join(json.dumps(sample, separators=(",", ":")) + "\n" for sample in samples)


def story_log(world: World) -> Path:
    return world.new_file(log_text(*map(story, range(1, SAMPLES + 1))))


def wait_sample(screen: Tmux, number: int, *texts: str | re.Pattern[str]) -> str:
    return screen.wait_for(re.compile(rf"\A.* {START + timedelta(seconds=number - 1):%T}  "), *texts)
