"""Two ranks under the real torchrun."""

import shutil

from support.common import Unavailable

from .checks import row_of
from .machine import ANSWER_TIMEOUT_SECONDS, Commanded, pytorch_interpreter


def test_torchruns_ranks_are_one_job_that_names_it(machine, evidence):
    machine.install_pytorch_jobs()
    torchrun = shutil.which("torchrun", path=pytorch_interpreter().parent) or shutil.which("torchrun")
    if not torchrun:
        raise Unavailable("torchrun is neither beside python3 nor on PATH")
    launcher = Commanded(machine, torchrun, "--nproc_per_node", 2, "activity.py", "idle").process

    def ranks_in(sample):
        assert launcher.poll() is None, launcher.wait().stderr
        family = machine.descendants(launcher.pid)
        return [row["pid"] for row in sample["processes"] if row["pid"] in family and row["gpu_bytes"]]

    stream = machine.stream(delay=0.2)
    ranks = ranks_in(stream.until(lambda sample: len(ranks_in(sample)) == 2, ANSWER_TIMEOUT_SECONDS))
    sample = stream.nth_from_now(3)
    first, second = ((row_of(sample, pid)["job"], row_of(sample, pid)["job_command"]) for pid in ranks)
    evidence.note(f"torchrun, the job and job_command of each rank: {first}, {second}")
    assert first == second
    job, command = first
    assert job and "torchrun" in (command or "")
