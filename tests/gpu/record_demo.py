"""Records the log that `make demo` replays: beside a steady server, a job starts, grows and is killed.

Its children go on holding the memory, until they are ended too.
"""

import argparse
import signal
import sys
from contextlib import suppress
from pathlib import Path

from support.common import GIB, MIB, Unavailable
from support.process import Json, Process, by_pid, parse_json

from .machine import Commanded, Machine, Trainer

DELAY_SECONDS = 0.5
# Growth is marked within 30 samples. DataLoader workers notice within 5 s that their parent is dead.
SAMPLES_BEFORE, SAMPLES_GROWING, SAMPLES_HELD, SAMPLES_AFTER = 2, 36, 13, 4
SHARE_OF_FREE_TO_FILL = 0.7
# Commands that a shell starts are jobs of their own.
SHELL = "sh", "-c", '"$@"; exit', "sh"


def let_pass(recorder: Process, samples: int) -> None:
    recorder.fresh()
    for _ in range(samples - 2):
        recorder.next()


def play_scene(machine: Machine) -> tuple[bytes, int]:
    """Returns the log and the PID of the job."""
    machine.install_pytorch_jobs()
    Commanded(machine, *SHELL, "python3", "serve.py").ask("ready?")
    recorder = machine.stream("--poll", 0.05, "--columns", "+pss", delay=DELAY_SECONDS)
    let_pass(recorder, SAMPLES_BEFORE)

    job = Trainer(machine, *SHELL)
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
    return recorder.stop().stdout_bytes, job.pid


def missing_parts(samples: list[Json], job: int) -> list[str]:
    rows = [row for sample in samples for row in sample["processes"]]
    parts = {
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
            log, job = play_scene(machine)
    except Unavailable as reason:
        sys.exit(f"cannot record the demo: {reason}")
    output.write_bytes(log)
    samples = [parse_json(line) for line in log.splitlines()]
    used = " ".join(f"{machine.gpu_in(sample)['used_bytes'] / GIB:.0f}" for sample in samples)
    print(f"{output}: {len(samples)} samples, {len(log) / MIB:.2f} MiB. GiB used: {used}")
    if missing := missing_parts(samples, job):
        sys.exit(f"the log does not show {', '.join(missing)}")


if __name__ == "__main__":
    main()
