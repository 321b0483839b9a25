"""Jobs under `run --trace`, on the stand-ins of standin/traced."""

import os
import sys
from contextlib import suppress

from support.common import wait_until
from support.driver import COMPUTE_PROCESSES
from support.process import parse_json
from support.trace import explain_anew, install, split_of

# The tracer treats versions of Python differently. TRACED_PYTHON tests it with another.
PYTHON = [os.environ.get("TRACED_PYTHON", sys.executable), "-S"]


class Traced:
    """A command that says "ok PID" when it has done something, and ends with its input."""

    def __init__(self, world, *command, options=("--trace", "--format", "json"), **launch):
        self.world = world
        reader, writer = os.pipe()
        self._input = world.cleanup.enter_context(open(writer, "w"))
        self.process = world.start("run", *options, "--", *command, stdin=reader, **launch)
        os.close(reader)
        self._readings = world.driver.watch(COMPUTE_PROCESSES)

    def wait_until_read(self):
        """Waits for its next "ok", and for `run` to read the driver after that."""
        word, pid = self.process.next_line().split()
        assert word == b"ok"
        self.pid = int(pid)
        wanted = self._readings.hits + 4 * len(self.world.driver.gpus)
        wait_until(lambda: self._readings.hits >= wanted, "more readings")
        return self

    def tell(self, line):
        """For a job from `python_job`."""
        print(line, file=self._input, flush=True)

    def do(self, line):
        self.tell(line)
        return self.wait_until_read()

    def explain(self, **launch):
        return explain_anew(self.world, self.pid, **launch)

    def now(self):
        return split_of(self.explain(), "now")

    def finish(self, status=0):
        self._input.close()
        result = self.process.wait()
        assert result.status == status, result.stderr
        return result.stderr

    def report(self, status=0):
        return parse_json(self.finish(status).strip().splitlines()[-1])


def c_job(world, *arguments, **options):
    return Traced(world, install(world), *arguments, **options).wait_until_read()


def python_job(world, **options):
    """It takes lines of Python, and has a context on GPU 0."""
    install(world)
    return Traced(world, *PYTHON, "-m", "fake_cuda", **options).do("use()")


def script_report(world, text, status=0):
    """The report on a script, and the script."""
    install(world)
    script = world.folder / "train.py"
    script.write_text(f"from fake_cuda import *\nuse()\n{text}")
    return Traced(world, *PYTHON, script).report(status), script


def memory_files(world, pid):
    """The paths of a process's descriptors of files in memory."""
    found = []
    for link in world.path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if "memfd" in str(link.readlink()):
                found.append(f"/proc/{pid}/fd/{link.name}")
    return found
