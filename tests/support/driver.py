"""Sets what the stand-in NVML and CUDA libraries report. A change takes effect at their next call."""

from __future__ import annotations

import fnmatch
import functools
import re
import signal
import struct
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from os import utime
from pathlib import Path
from typing import Any, Iterator, Literal, NamedTuple
from urllib.parse import quote

from .common import MIB, STANDIN, as_bytes, wait_until

ALL_ONES = (1 << 64) - 1
FOREVER = ALL_ONES

# Globs over the names of calls.
EVERY_CALL = "*"
INIT = "nvmlInit*"
HANDLE = "nvmlDeviceGetHandleByIndex*"
MEMORY = "nvmlDeviceGetMemoryInfo*"
PROCESSES = "nvmlDeviceGet*RunningProcesses*"
COMPUTE_PROCESSES = "nvmlDeviceGetComputeRunningProcesses*"
MPS_PROCESSES = "nvmlDeviceGetMPSComputeRunningProcesses*"
PROCESS_UTILIZATION = "nvmlDeviceGetProcessUtilization"

# These five mirror tests/standin/scenario.h and driver.c.
_ANY, _NONE = -2, -1
_LISTS = ("compute", "graphics", "mps", "busy")
_ACTIONS = ("fail", "hang", "stall", "delay", "crash", "spike", "outgrow", "fill", "miscount", "burn")
_STATE_BYTES = 1024 * 8 + 256 * 4 + 256 * 16
_NO_INSTANCE = 0xFFFFFFFF

ListName = Literal["compute", "graphics", "mps"]


class Code(IntEnum):
    UNINITIALIZED = 1
    INVALID_ARGUMENT = 2
    NOT_SUPPORTED = 3
    NO_PERMISSION = 4
    NOT_FOUND = 6
    INSUFFICIENT_SIZE = 7
    DRIVER_NOT_LOADED = 9
    FUNCTION_NOT_FOUND = 13
    GPU_IS_LOST = 15
    RESET_REQUIRED = 16
    OPERATING_SYSTEM = 17
    VERSION_MISMATCH = 18
    ARGUMENT_VERSION_MISMATCH = 25
    NOT_READY = 27
    GPU_NOT_FOUND = 28
    UNKNOWN = 999


class ComputeMode(IntEnum):
    DEFAULT = 0
    EXCLUSIVE_THREAD = 1
    PROHIBITED = 2
    EXCLUSIVE_PROCESS = 3


class Recovery(IntEnum):
    NOT_REPORTED = _NONE
    NONE = 0
    RESET = 1
    REBOOT = 2
    DRAIN_P2P = 3
    DRAIN_AND_RESET = 4
    RECOVER_IMEX_DOMAIN = 5
    BUS_RESET = 6
    SYSTEM_REBOOT = 7


class Call(NamedTuple):
    pid: int
    name: str
    gpu: int  # -1 for none, as for slot
    slot: int


@functools.cache
def _call_names() -> list[str]:
    libraries = (STANDIN / "current/libnvidia-ml.so.1").read_bytes() + (STANDIN / "libcuda.so.1").read_bytes()
    return [name.decode() for name in re.findall(rb"\b(?:nvml|cu)[A-Z]\w+", libraries)]


def _line(*words: int | str | bytes) -> str:
    return " ".join(str(int(word)) if isinstance(word, int) else quote(as_bytes(word)) for word in words)


class _Saved:
    """Assigning to a public attribute rewrites the scenario."""

    driver: Driver

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if not name.startswith("_"):
            self.driver.save()


@dataclass(eq=False)
class Rule:
    driver: Driver = field(repr=False)
    id: int
    line: str

    @property
    def hits(self) -> int:
        """How many calls have matched, including those that `after` let pass. A blocked call counts too."""
        hits: int = struct.unpack_from("Q", self.driver.sibling("state").read_bytes(), 8 * self.id)[0]
        return hits

    def lift(self) -> None:
        self.driver.rules.remove(self)
        self.driver.save()


class _Target(_Saved):
    """What a rule can be about: the whole driver, a GPU with its instances, or one instance.

    A rule lets `after` matching calls pass and acts on the next `times`, counted over all callers.
    """

    def _scope(self) -> tuple[int, int]:
        raise NotImplementedError

    def _rule(self, action: str, calls: str, value: int = 0, after: int = 0, times: int = FOREVER,
              pid: int = 0, scope: tuple[int, int] | None = None) -> Rule:
        if not fnmatch.filter(_call_names(), calls):
            raise ValueError(f"the stand-ins have no call like {calls}")
        number = self.driver.next_rule_id()
        words = (*(scope or self._scope()), number, pid, _ACTIONS.index(action), value, after, times, calls)
        rule = Rule(self.driver, number, _line("rule", *words))
        self.driver.rules.append(rule)
        self.driver.save()
        return rule

    def fail(self, calls: str, code: int, *, after: int = 0, times: int = FOREVER) -> Rule:
        return self._rule("fail", calls, code, after, times)

    def hang(self, calls: str = EVERY_CALL, *, after: int = 0, times: int = FOREVER) -> Rule:
        """A call that was caught never returns, even once the rule is lifted."""
        return self._rule("hang", calls, 0, after, times)

    def stall(self, calls: str = EVERY_CALL, *, after: int = 0, times: int = FOREVER) -> Rule:
        """A call that was caught returns when the rule is lifted."""
        return self._rule("stall", calls, 0, after, times)

    def delay(self, calls: str, milliseconds: int, *, after: int = 0, times: int = FOREVER) -> Rule:
        return self._rule("delay", calls, milliseconds, after, times)

    def burn(self, calls: str, microseconds: int, *, after: int = 0, times: int = FOREVER) -> Rule:
        """The call spends this much of its caller's CPU time."""
        return self._rule("burn", calls, microseconds, after, times)

    def crash(self, calls: str = EVERY_CALL, by: int = signal.SIGSEGV, *, after: int = 0,
              times: int = FOREVER) -> Rule:
        return self._rule("crash", calls, by, after, times)

    def watch(self, calls: str) -> Rule:
        """Changes nothing; its `hits` count the calls."""
        return self._rule("fail", calls, times=0)

    def wait_for_readings(self, count: int = 3) -> None:
        """Waits until `count` more readings of its memory have begun."""
        readings = self.watch(MEMORY)
        wait_until(lambda: readings.hits >= count, "more readings")

    def spike(self, size: int, *, pid: int = 0, after: int = 0, times: int = 1, clock: str = MEMORY) -> Rule:
        """Adds `size` to the device and to the listed `pid`. `after` and `times` count `clock` calls."""
        return self._rule("spike", clock, size, after, times, pid)

    def outgrow(self, by: int = 1, *, calls: str = COMPUTE_PROCESSES, times: int = FOREVER) -> Rule:
        """The process list needs `by` more records than the caller has room for, however many that is."""
        return self._rule("outgrow", calls, by, times=times)

    def fill_lists(self, calls: str = PROCESSES) -> Rule:
        """The list fills the caller's buffer to the last byte, by repeating its first record."""
        return self._rule("fill", calls)

    def miscount(self, count: int, calls: str = COMPUTE_PROCESSES) -> Rule:
        """The list succeeds and claims `count` records, whatever it wrote."""
        return self._rule("miscount", calls, count)


@dataclass(eq=False)
class _Device(_Target):
    driver: Driver = field(repr=False)
    index: int
    uuid: str
    name: str | bytes = "NVIDIA H100 80GB HBM3"
    total: int = 81559 * MIB
    reserved: int = 480 * MIB
    unattributed: int = 0
    used: int | None = None  # None: the processes' sum plus `unattributed`
    free: int | None = None  # None: the rest
    _processes: dict[tuple[int, ListName], int] = field(default_factory=dict)

    def list_process(self, pid: int, size: int, kind: ListName = "compute") -> None:
        """Adds the PID to one of the three lists, or changes its size there."""
        self._processes[pid, kind] = size
        self.driver.save()

    def unlist_process(self, pid: int) -> None:
        self._processes = {key: size for key, size in self._processes.items() if key[0] != pid}
        self.driver.save()

    @property
    def used_bytes(self) -> int:
        """What the driver reports."""
        return self._attributed_bytes() + self.unattributed if self.used is None else self.used

    @property
    def free_bytes(self) -> int:
        """What the driver reports."""
        return max(self.total - self.reserved - self.used_bytes, 0) if self.free is None else self.free

    def _attributed_bytes(self) -> int:
        return sum({pid: size for (pid, _), size in self._processes.items() if size != ALL_ONES}.values())

    def _describe(self, slot: int, instance_id: int, readings: tuple[int, ...], bus_id: str) -> Iterator[str]:
        yield _line("device", self.index, slot, self.total, self.reserved, self.used_bytes, self.free_bytes,
                    instance_id, *readings, self.uuid, bus_id, self.name)
        for (pid, kind), size in self._processes.items():
            yield f"process {self.index} {slot} {_LISTS.index(kind)} {pid} {instance_id} {size} 0"


@dataclass(eq=False)
class Instance(_Device):
    slot: int = 0
    id: int = 0
    compute_id: int = 0

    def _scope(self) -> tuple[int, int]:
        return self.index, self.slot

    def lines(self) -> Iterator[str]:
        readings = (0, 0, 0, 0, 0, _NONE, _NONE, 0, _NONE, _NONE, self.compute_id)
        return self._describe(self.slot, self.id, readings, "")


@dataclass(eq=False)
class Gpu(_Device):
    minor: int = 0
    pci_bus_id: str = ""
    cuda_ordinal: int = 0  # -1 hides it from CUDA
    utilization: int = 37
    temperature: int = 41
    milliwatts: int = 123_000
    mig: bool | None = False  # None: a GPU that has no MIG
    mig_slots: int = 7
    compute_mode: int = ComputeMode.DEFAULT
    recovery_action: int = Recovery.NONE
    numa_node: int = _NONE  # of its memory, as on GH200
    instances: list[Instance] = field(default_factory=list)
    _percents: dict[int, int] = field(default_factory=dict)

    def _scope(self) -> tuple[int, int]:
        return self.index, _ANY

    def _attributed_bytes(self) -> int:
        return super()._attributed_bytes() + sum(instance.used_bytes for instance in self.instances)

    def set_utilization(self, pid: int, percent: int) -> None:
        """The process's share of this GPU's time. The PID need not be listed, and `utilization` stays."""
        self._percents[pid] = percent
        self.driver.save()

    def add_instance(self, id: int, *, slot: int | None = None, **figures: Any) -> Instance:
        """Turns MIG on. Instances with one `id` stand for compute instances of one GPU instance."""
        slot = max((other.slot + 1 for other in self.instances), default=0) if slot is None else slot
        defaults: dict[str, Any] = {"uuid": _make_uuid("MIG", self.index, slot), "total": 19968 * MIB,
                                    "reserved": 0, "name": "NVIDIA H100 80GB HBM3 MIG 1g.20gb",
                                    "compute_id": sum(other.id == id for other in self.instances)}
        with self.driver.atomically():
            self.instances.append(Instance(self.driver, self.index, slot=slot, id=id, **defaults | figures))
            self.mig = True
        return self.instances[-1]

    def remove_instance(self, instance: Instance) -> None:
        self.instances = [other for other in self.instances if other is not instance]

    def fail_parent(self, calls: str, code: int) -> Rule:
        """Like `fail`, but calls about its MIG instances still work."""
        return self._rule("fail", calls, code, scope=(self.index, _NONE))

    def lose(self) -> Rule:
        return self.fail(EVERY_CALL, Code.GPU_IS_LOST)

    def lines(self) -> Iterator[str]:
        readings = (self.minor, self.utilization, self.temperature, self.milliwatts, self.mig_slots,
                    _NONE if self.mig is None else self.mig, self.cuda_ordinal,
                    self.compute_mode, self.recovery_action, self.numa_node, 0)
        yield from self._describe(_NONE, _NO_INSTANCE, readings, self.pci_bus_id)
        for pid, percent in self._percents.items():
            if percent:
                yield _line("process", self.index, _NONE, _LISTS.index("busy"), pid, _NO_INSTANCE, 0, percent)
        for instance in self.instances:
            yield from instance.lines()


def _make_uuid(prefix: str, index: int, slot: int) -> str:
    return f"{prefix}-{uuid.uuid5(uuid.NAMESPACE_OID, f'{index} {slot}')}"


class Driver(_Target):
    """Starts with one idle H100. The libraries find `path` in the variable STANDIN_SCENARIO."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._open_edits = 1
        self._rule_ids = iter(range(1024))
        self._saved_nanoseconds = time.time_ns()
        self.driver = self
        self.version: str | bytes = "580.178.04"
        self.strides = (16, 24, 24)  # bytes per process record of the plain, _v2 and _v3 calls
        self.cuda_version = 13000
        self.context_bytes = 518 * MIB
        self.granularity_bytes = 2 * MIB
        self.log_calls = False  # calls that initialise are always logged
        self.gpus: list[Gpu] = []
        self.rules: list[Rule] = []
        for suffix, content in ("state", bytes(_STATE_BYTES)), ("log", b""):
            self.sibling(suffix).write_bytes(content)
            self.sibling(suffix).chmod(0o666)
        self._open_edits = 0
        self.add_gpu()

    def _scope(self) -> tuple[int, int]:
        return _ANY, _ANY

    def add_gpu(self, **figures: Any) -> Gpu:
        """Takes the fields of `Gpu`."""
        index = len(self.gpus)
        defaults: dict[str, Any] = {"uuid": _make_uuid("GPU", index, _NONE), "minor": index,
                                    "cuda_ordinal": index, "pci_bus_id": f"00000000:{index + 0x1A:02X}:00.0"}
        with self.atomically():
            self.gpus.append(Gpu(self, index, **defaults | figures))
        return self.gpus[-1]

    def set_gpus(self, count: int, **figures: Any) -> list[Gpu]:
        """Replaces all GPUs."""
        with self.atomically():
            self.gpus = []
            return [self.add_gpu(**figures) for _ in range(count)]

    def recover(self) -> None:
        """Lifts every rule."""
        self.rules = []

    def calls(self, names: str = EVERY_CALL) -> list[Call]:
        rows = (line.split() for line in self.sibling("log").read_text().split("\n")[:-1])
        return [Call(int(pid), name, int(gpu), int(slot)) for pid, name, gpu, slot in rows
                if fnmatch.fnmatchcase(name, names)]

    def init_pids(self) -> list[int]:
        return [call.pid for call in self.calls(INIT)]

    @contextmanager
    def atomically(self) -> Iterator[None]:
        """The libraries see all the changes made in the block at once."""
        self._open_edits += 1
        try:
            yield
        finally:
            self._open_edits -= 1
        self.save()

    def next_rule_id(self) -> int:
        return next(self._rule_ids)

    def sibling(self, suffix: str) -> Path:
        return Path(f"{self._path}.{suffix}")

    def save(self) -> None:
        if self._open_edits:
            return
        lines = [_line("driver", self.version, len(self.gpus), self.log_calls, *self.strides,
                       self.cuda_version, self.context_bytes, self.granularity_bytes),
                 *(line for gpu in self.gpus for line in gpu.lines()), *(rule.line for rule in self.rules)]
        draft = self.sibling("new")
        draft.write_text("\n".join(lines) + "\n")
        draft.chmod(0o644)
        # A whole second, so that the libraries see the change on any file system.
        self._saved_nanoseconds += 1_000_000_000
        utime(draft, ns=(self._saved_nanoseconds,) * 2)
        draft.replace(self._path)
