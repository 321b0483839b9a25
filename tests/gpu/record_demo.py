"""Records the log that `make demo` replays, of a GPU that three people share.

Beside bob's steady server and chen's idle notebook, ana's job starts, grows and is killed. Its children go on
holding the memory, until they are ended too.
"""

import argparse
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from support.common import GIB, MIB, PRODUCT, Unavailable
from support.process import Json, Process, begun_at, by_pid, parse_json

from .machine import SHELL, Commanded, Machine, Trainer, pytorch_interpreter
from .users import UIDS, Users

DELAY_SECONDS = 0.5
# Growth is marked within 30 samples. DataLoader workers notice within 5 s that their parent is dead.
SAMPLES_BEFORE, SAMPLES_GROWING, SAMPLES_HELD, SAMPLES_AFTER = 2, 36, 13, 4
SHARE_OF_FREE_TO_FILL = 0.7
KERNEL_FILE = "/home/chen/.local/share/jupyter/runtime/kernel-7c1e52b0-5d3f-4c8a-9e27-b06f1a4d83c5.json"
LARGEST_LOG_BYTES, LONGEST_LOG_SECONDS = MIB, 60


class Recording(NamedTuple):
    log: bytes
    job: int  # its PID
    has_users: bool


def let_pass(recorder: Process, samples: int) -> None:
    recorder.fresh()
    for _ in range(samples - 2):
        recorder.next()


def shows_idle_notebook(sample: Json) -> bool:
    return any("ipykernel" in (row["command"] or "") and row["gpu_idle_seconds"]
               for row in sample["processes"])


def start_neighbours(machine: Machine, users: Users, python: Path) -> None:
    # Under this name, the notebook has the command line of a real one.
    shutil.copy(machine.folder / "notebook.py", machine.folder / "ipykernel_launcher.py")
    server = Commanded(machine, *SHELL, python, "serve.py", **users.options("bob"))
    notebook = Commanded(machine, *SHELL, python, "-m", "ipykernel_launcher", "-f", KERNEL_FILE,
                         **users.options("chen"))
    server.ask("ready?")
    notebook.ask("ready?")


def play_scene(machine: Machine) -> Recording:
    machine.install_pytorch_jobs()
    users, python = Users(machine), pytorch_interpreter()
    start_neighbours(machine, users, python)
    program, *arguments = users.seeing_names(PRODUCT, "--format", "json", "-d", DELAY_SECONDS, "--poll", 0.05,
                                             "--columns", "+pss")
    recorder = machine.start(*arguments, program=program)
    # It takes a while to tell that a process is idle. The log leaves that time out.
    start = begun_at(recorder.until(shows_idle_notebook))
    let_pass(recorder, SAMPLES_BEFORE)

    job = Trainer(machine, *SHELL, python=python, **users.options("ana"))
    holder, = job.ask("fork")
    job.ask(f"keep {machine.smi_gpu().free * SHARE_OF_FREE_TO_FILL / (SAMPLES_GROWING * DELAY_SECONDS)}")
    let_pass(recorder, SAMPLES_GROWING)

    machine.end(job.pid)
    let_pass(recorder, SAMPLES_HELD)

    for pid in *job.workers, holder:
        with suppress(ProcessLookupError):
            machine.kill(pid, signal.SIGTERM)
    machine.wait_gone(holder)
    let_pass(recorder, SAMPLES_AFTER)
    lines = recorder.stop().stdout_bytes.splitlines(keepends=True)
    log = b"".join(line for line in lines if begun_at(parse_json(line)) >= start)
    return Recording(log, job.pid, users.available)


def missing_parts(samples: list[Json], job: int, has_users: bool) -> list[str]:
    rows = [row for sample in samples for row in sample["processes"]]
    parts = {
        "the users' names": not has_users or {*UIDS} <= {row["user"] for row in rows},
        "the notebook idle for most of the time": sum(map(shows_idle_notebook, samples)) > len(samples) / 2,
        "workers": any(row["kind"] == "worker" for row in rows),
        "PSS": any(row["pid"] == job and row["pss_bytes"] for row in rows),
        "growth": any(row["pid"] == job and row["gpu_growth_bytes_per_second"] for row in rows),
        "a holder": any(row["holds_for"] == [job] for row in rows),
        "the memory being freed": job not in by_pid(samples[-1]),
    }
    return [name for name, seen in parts.items() if not seen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the log to write")
    output = parser.parse_args().output
    try:
        with Machine() as machine:
            log, job, has_users = play_scene(machine)
    except Unavailable as reason:
        sys.exit(f"cannot record the demo: {reason}")
    output.write_bytes(log)
    samples = [parse_json(line) for line in log.splitlines()]
    used = " ".join(f"{machine.gpu_in(sample)['used_bytes'] / GIB:.0f}" for sample in samples)
    seconds = begun_at(samples[-1]) - begun_at(samples[0])
    print(f"{output}: {len(samples)} samples, {seconds:.0f} s, {len(log) / MIB:.2f} MiB. GiB used: {used}")
    if missing := missing_parts(samples, job, has_users):
        sys.exit(f"the log does not show {', '.join(missing)}")
    if len(log) >= LARGEST_LOG_BYTES or seconds >= LONGEST_LOG_SECONDS:
        sys.exit(f"the log should be under {LARGEST_LOG_BYTES // MIB} MiB and {LONGEST_LOG_SECONDS} s")


if __name__ == "__main__":
    main()
