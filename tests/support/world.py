"""A small machine for one test: a stand-in driver, jobs, and gpumemtop looking at them."""

from __future__ import annotations

import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Mapping, Sequence

from .common import CAPTURES, GIB, PRODUCT, STANDIN, TIMEOUT_SECONDS, Unavailable, as_bytes
from .driver import Driver, Gpu, Instance, ListName
from .inside import Launch
from .job import Job
from .namespace import Files, Namespace
from .process import Json, Output, Process, Result
from .terminal import Pty, Tmux

Argument = str | bytes | int | float | Path
Environment = Mapping[str, str | None]

SANITIZER_OPTIONS = {
    # gcc's UBSan ignores log_path beside ASan, but ASan logs the abort.
    "ASAN_OPTIONS": "handle_abort=1",
    "UBSAN_OPTIONS": "halt_on_error=1:abort_on_error=1:print_stacktrace=1",
    "LSAN_OPTIONS": "",
    "TSAN_OPTIONS": "atexit_sleep_ms=0",
}


class World(Namespace):
    """The methods that start gpumemtop take its arguments, and the keywords of `launch`."""

    def __init__(self, *, private_mounts: bool = True, private_pids: bool = True) -> None:
        super().__init__(private_mounts=private_mounts, private_pids=private_pids)
        for name in "lib", "config", "sanitizer":
            (self.folder / name).mkdir()
            (self.folder / name).chmod(0o777)
        self.config_home = self.folder / "config"
        self.driver = Driver(self.folder / "scenario")
        self._own_proc: dict[str, str] = {}
        # Copies, since another user may have no way into the build folder.
        shutil.copy(STANDIN / "job", self.folder)
        shutil.copy(STANDIN / "libcuda.so.1", self.folder / "lib")
        shutil.copy(STANDIN / "libcuda.so.1", self.folder / "libcuda.so.580.178.04")
        self.use_nvml("current")
        self.env = {
            "PATH": os.environ["PATH"], "HOME": str(self.folder), "XDG_CONFIG_HOME": str(self.config_home),
            "LANG": "C.UTF-8", "TZ": "UTC", "LD_LIBRARY_PATH": str(self.folder / "lib"),
            "STANDIN_SCENARIO": str(self.folder / "scenario"),
        }
        for name, options in SANITIZER_OPTIONS.items():
            self.env[name] = f"{os.environ.get(name, '')}:{options}:log_path={self.folder}/sanitizer/report"

    def __enter__(self) -> World:
        return self

    def __exit__(self, *_: object) -> None:
        with self.cleanup:
            self.assert_no_sanitizer_report()

    def assert_no_sanitizer_report(self) -> None:
        """Deletes the reports that it shows, so that each fails only one assertion."""
        text = ""
        for report in sorted((self.folder / "sanitizer").iterdir()):
            text += report.read_text(errors="replace")
            report.unlink()
        assert not text, f"a sanitizer reported:\n{text}"

    @property
    def gpu(self) -> Gpu:
        """The first GPU."""
        return self.driver.gpus[0]

    def use_nvml(self, variant: str) -> None:
        """Installs the library that exports what tests/standin/exports/VARIANT.map says."""
        draft = shutil.copy(STANDIN / variant / "libnvidia-ml.so.1", self.new_path("library"))
        os.replace(draft, self.folder / "lib/libnvidia-ml.so.1")

    def remove_library(self, name: str = "libnvidia-ml.so.1") -> None:
        (self.folder / "lib" / name).unlink()
        if name.encode() in Path("/etc/ld.so.cache").read_bytes() or Path("/dev/nvidiactl").exists():
            raise Unavailable(f"this machine's own {name} would be found")

    def cgroups(self, files: Files, *, own: str = "/", version: int = 2) -> Path:
        """Fakes /sys/fs/cgroup (under version 1, `files` start with "memory/") and gpumemtop's place in it.

        Call it before starting gpumemtop. Put a job into a cgroup with `replace_file`.
        """
        folder = self.replace_folder("/sys/fs/cgroup", files)
        mounts = [line for line in Path("/proc/self/mountinfo").read_text().splitlines()
                  if "/sys/fs/cgroup" not in line]
        mounts.append("900 1 0:90 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw" if version == 2 else
                      "900 1 0:90 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory")
        membership = f"0::{own}\n" if version == 2 else f"4:memory:{own}\n"
        self._own_proc |= {"mountinfo": str(self.new_file("\n".join(mounts) + "\n")),
                           "cgroup": str(self.new_file(membership))}
        return folder

    def hide_pid_namespace(self) -> None:
        """Empties gpumemtop's /proc/self/ns, so that it takes itself to be on the host. Call it first."""
        empty = self.new_path("namespaces")
        empty.mkdir()
        self._own_proc["ns"] = str(empty)

    def job(self, argv: Sequence[str | bytes] = ("job",), *, name: str | bytes | None = None,
            user: int | None = None, pid: int | None = None, env: Environment | None = None) -> Job:
        """A process that uses no GPU yet. `name`, its comm, is by default that of `argv[0]`."""
        job = Job(self)
        launch = self.launch(program=self.folder / "job", user=user, env=env)._replace(argv=argv, own_proc={})
        commands, answers = job.open_streams()
        try:
            self.spawn(launch, [commands, answers, answers], pid)
        finally:
            os.close(commands)
            os.close(answers)
        job.attach().set_name(os.path.basename(as_bytes(argv[0])) if name is None else name)
        return job

    def gpu_job(self, size: int = GIB, argv: Sequence[str | bytes] = ("python3", "train.py"), *,
                on: Gpu | Instance | None = None, kind: ListName = "compute", **options: Any) -> Job:
        """A job that the driver lists with `size`. Except in a bare world, it has a CUDA context too."""
        device = on or self.gpu
        job = self.job(argv, **options)
        if self.private_mounts:
            job.make_context(self.driver.gpus[device.index].minor)
        device.list_process(job.pid, size, kind)
        return job

    def load_capture(self, name: str) -> dict[int, Json]:
        """Shows a capture's processes, meminfo and GPU. Returns the right figures for each PID."""
        capture = CAPTURES / name
        for folder in sorted(capture.glob("proc/[0-9]*")):
            self._show_captured_files(self.job(pid=int(folder.name)).pid, folder)
        self.replace_file("/proc/meminfo", (capture / "proc/meminfo").read_bytes())
        nvml = json.loads((capture / "nvml.json").read_text())
        with self.driver.atomically():
            self.driver.version = nvml["driver"]
            figures = {key: nvml["memory_v2"][key] for key in ("total", "reserved", "used", "free")}
            gpu, = self.driver.set_gpus(1, name=nvml["name"], **figures)
            kinds: tuple[ListName, ...] = "compute", "graphics", "mps"
            for kind in kinds:
                for record in nvml[kind]:
                    gpu.list_process(record["pid"], record["usedGpuMemory"], kind)
        truth = capture / "truth.json"
        answers = json.loads(truth.read_text()) if truth.exists() else {}
        return {int(pid): answer for pid, answer in answers.items()}

    def _show_captured_files(self, pid: int, captured: Path) -> None:
        """Lays the files of a captured /proc/PID over those of a live process."""
        for file in captured.iterdir():
            if file.name != "fd.txt":
                self.replace_file(f"/proc/{pid}/{file.name}", file.read_bytes())
        links = self.new_path("descriptors")
        links.mkdir()
        for line in (captured / "fd.txt").read_text().splitlines():
            number, _, target = line.partition(" ")
            (links / number).symlink_to(target)
        self.bind(links, f"/proc/{pid}/fd")

    def launch(self, *arguments: Argument, program: str | Path | None = None, env: Environment | None = None,
               user: int | None = None, ignore: Sequence[int] = ()) -> Launch:
        """`program` runs instead of gpumemtop, None in `env` unsets, and `ignore` lists signals."""
        if user is not None:
            self.need_other_users()
        if program is None:
            program = PRODUCT if user is None else self.shared_product()
        words = [each if isinstance(each, bytes) else as_bytes(str(each)) for each in (program, *arguments)]
        settings = [*self.env.items(), *(env or {}).items()]
        variables = {name: value for name, value in dict(settings).items() if value is not None}
        return Launch(str(program), words, variables, str(self.folder), user, [*map(int, ignore)],
                      self._own_proc)

    def shared_product(self) -> Path:
        """A copy of gpumemtop that any user can run."""
        copy = self.folder / "gpumemtop"
        if not copy.exists():
            shutil.copy(PRODUCT, copy)
        return copy

    def start(self, *arguments: Argument, stdin: str | bytes | int | None = None, stdout: int | None = None,
              stderr: int | None = None, **options: Any) -> Process:
        """Output goes through pipes, or to descriptors that stay the caller's. `stdin` may be the content."""
        launch = self.launch(*arguments, **options)
        with ExitStack() as theirs:
            if not isinstance(stdin, int):
                stdin = os.open(os.devnull if stdin is None else self.new_file(stdin), os.O_RDONLY)
                theirs.callback(os.close, stdin)
            streams = [stdin]
            outputs: list[Output | None] = []
            for descriptor in stdout, stderr:
                output = None
                if descriptor is None:
                    reader, descriptor = os.pipe()
                    theirs.callback(os.close, descriptor)
                    output = Output(reader)
                    self.cleanup.callback(output.close)
                streams.append(descriptor)
                outputs.append(output)
            pid = self.spawn(launch, streams)
        return Process(self, pid, *outputs)

    def run(self, *arguments: Argument, timeout: float = TIMEOUT_SECONDS, **options: Any) -> Result:
        return self.start(*arguments, **options).wait(timeout)

    def sample(self, *arguments: Argument, status: int = 0, **options: Any) -> Json:
        """One JSON sample, from a run that must end with `status`."""
        result = self.run("--format", "json", "-n", 1, *arguments, **options)
        assert result.status == status, f"status {result.status}, not {status}: {result.stderr_bytes!r}"
        return result.json()

    def stream(self, *arguments: Argument, delay: float = 0.05, **options: Any) -> Process:
        """JSON samples, to take with `next`, `fresh` and `until`."""
        return self.start("--format", "json", "-d", delay, *arguments, **options)

    def tmux(self, *arguments: Argument, size: tuple[int, int] = (80, 24), env: Environment | None = None,
             **options: Any) -> Tmux:
        if not shutil.which("tmux"):
            raise Unavailable("tmux is not installed")
        launch = self.launch(*arguments, env={"TERM": "tmux-256color", **(env or {})}, **options)
        return Tmux(self, launch, *size)

    def pty(self, *arguments: Argument, size: tuple[int, int] = (80, 24), env: Environment | None = None,
            **options: Any) -> Pty:
        launch = self.launch(*arguments, env={"TERM": "xterm-256color", **(env or {})}, **options)
        return Pty(self, launch, *size)
