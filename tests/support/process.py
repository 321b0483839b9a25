"""Follows a running program: its output, its samples and its exit status."""

import json
import os
import select
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from signal import SIGTERM
from typing import Any, Callable

from .common import TIMEOUT_SECONDS, wait_until
from .namespace import Namespace

Json = dict[str, Any]


def parse_json(line: str | bytes) -> Json:
    """Refuses invalid UTF-8, NaN and a repeated key, which Python's parser would accept."""
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    def make_object(pairs: list[tuple[str, Any]]) -> Json:
        if len(dict(pairs)) != len(pairs):
            raise ValueError(f"a key is repeated in {pairs}")
        return dict(pairs)

    text = line if isinstance(line, str) else line.decode()
    parsed: Json = json.loads(text, parse_constant=refuse, object_pairs_hook=make_object)
    return parsed


def begun_at(sample: Json) -> float:
    return datetime.fromisoformat(sample["time"].replace("Z", "+00:00")).timestamp()


def by_pid(sample: Json) -> dict[int, Json]:
    return {process["pid"]: process for process in sample["processes"]}


@dataclass
class Result:
    status: int  # if a signal ended it, the negative of the signal's number
    stdout_bytes: bytes
    stderr_bytes: bytes

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode()

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode()

    def json(self) -> Json:
        return parse_json(self.stdout_bytes)

    def samples(self) -> list[Json]:
        return [parse_json(line) for line in self.stdout_bytes.splitlines()]


class Output:
    """Takes over a descriptor and keeps reading it, so that the writer never blocks."""

    def __init__(self, descriptor: int) -> None:
        self.data = bytearray()
        self._closing = False
        self._thread = threading.Thread(target=self._read, args=[descriptor], daemon=True)
        self._thread.start()

    def _read(self, descriptor: int) -> None:
        poller = select.poll()
        poller.register(descriptor, select.POLLIN)
        # A terminal ends with EIO.
        with suppress(OSError):
            while True:
                closing = self._closing
                ready = poller.poll(0 if closing else 20)
                chunk = os.read(descriptor, 1 << 20) if ready else b""
                self.data += chunk
                if not chunk and (closing or ready):
                    break
        os.close(descriptor)

    def close(self) -> None:
        """Takes what is waiting, then closes the reading end."""
        self._closing = True
        self._thread.join()

    def wait_for(self, text: bytes, start: int = 0) -> int:
        """Returns the offset just after the first `text` from `start` on."""
        wait_until(lambda: self.data.find(text, start) >= 0, lambda: f"{text!r} in {self.data[-2000:]!r}")
        return self.data.find(text, start) + len(text)


class Process:
    def __init__(self, space: Namespace, pid: int, stdout: Output | None, stderr: Output | None) -> None:
        self.space = space
        self.pid = pid
        self._stdout = stdout
        self._stderr = stderr
        self._position = 0

    @property
    def stdout(self) -> Output:
        assert self._stdout, "its output goes elsewhere"
        return self._stdout

    @property
    def stderr(self) -> Output:
        assert self._stderr, "its errors go elsewhere"
        return self._stderr

    def poll(self) -> int | None:
        status: int | None = self.space.ask("exit_status", self.pid)
        return status

    def signal(self, number: int) -> None:
        self.space.kill(self.pid, number)

    def wait(self, timeout: float = TIMEOUT_SECONDS) -> Result:
        wait_until(lambda: self.poll() is not None, lambda: f"the end of {self._describe()}", timeout)
        status = self.poll()
        assert status is not None
        for output in filter(None, (self._stdout, self._stderr)):
            output.close()
        return Result(status, *(bytes(each.data) if each else b"" for each in (self._stdout, self._stderr)))

    def stop(self, number: int = SIGTERM) -> Result:
        if self.poll() is None:
            with suppress(ProcessLookupError):
                self.signal(number)
        return self.wait()

    def assert_stops_cleanly(self) -> None:
        """For JSON samples. The status is 0, unless the last sample says that the driver had just stalled."""
        result = self.stop()
        statuses = {"ok": 0, "unresponsive": 3}
        assert result.status == statuses[result.samples()[-1]["driver"]["state"]], result.stderr

    def next_line(self, timeout: float = TIMEOUT_SECONDS) -> bytes:
        def line_end() -> int:
            if self.stdout.data.find(b"\n", self._position) < 0 and self.poll() is not None:
                self.wait()
                assert b"\n" in self.stdout.data[self._position:], f"no more lines from {self._describe()}"
            return self.stdout.data.find(b"\n", self._position) + 1

        end = wait_until(line_end, lambda: f"a line from {self._describe()}", timeout)
        line, self._position = self.stdout.data[self._position:end], end
        return bytes(line)

    def next(self) -> Json:
        """The oldest sample not yet taken."""
        return parse_json(self.next_line())

    def nth_from_now(self, count: int) -> Json:
        """Counts every sample that begins after this call, from 1."""
        now = time.time()
        sample = self.until(lambda each: begun_at(each) > now)
        for _ in range(count - 1):
            sample = self.next()
        return sample

    def fresh(self) -> Json:
        """A sample that began after this call, and for which the driver answered in time."""
        now = time.time()
        self._position = max(self._position, self.stdout.data.rfind(b"\n") + 1)
        self.next_line()
        # Older samples may still have been waiting in the pipe.
        return self.until(lambda sample: begun_at(sample) > now and sample["driver"]["age_seconds"] == 0)

    def until(self, accept: Callable[[Json], object], timeout: float = TIMEOUT_SECONDS) -> Json:
        """Takes samples, oldest first, up to the first that is accepted."""
        last: Json = {}

        def take_waiting() -> Json | None:
            nonlocal last
            while not accept(last := self.next()):
                if self.stdout.data.find(b"\n", self._position) < 0:
                    return None
            return last

        return wait_until(take_waiting, lambda: f"a matching sample, after {json.dumps(last)}", timeout)

    def _describe(self) -> str:
        errors = bytes(self._stderr.data[-2000:]) if self._stderr else b""
        return f"PID {self.pid} (status {self.poll()}, stderr {errors!r})"
