"""The sizes, the paths and the wait for a condition that all tests use."""

import os
import time
from pathlib import Path
from typing import Callable, TypeVar

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30
NOBODY = 65534
TIMEOUT_SECONDS = 30.0

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUMEMTOP_BUILD", ROOT / "build")).resolve()
PRODUCT = Path(os.environ.get("GPUMEMTOP", BUILD / "gpumemtop")).resolve()
STANDIN = BUILD / "tests" / "standin"
CAPTURES = BUILD / "tests" / "captures"

T = TypeVar("T")


class Unavailable(Exception):
    """This machine lacks something that the test needs. The fixtures skip the test."""


class MissingForCi(Unavailable):
    """What it lacks is something that CI must have. With REQUIRE_NAMESPACES=1, the test fails instead."""


class NoNamespaces(MissingForCi):
    """That is namespaces or other users."""


def wait_until(check: Callable[[], T | None], what: str | Callable[[], str] = "a condition",
               timeout: float = TIMEOUT_SECONDS) -> T:
    """Returns the first true result of `check`."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (result := check()):
        if time.monotonic() > deadline:
            awaited = what() if callable(what) else what
            raise AssertionError(f"timed out after {timeout:g} s waiting for {awaited}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return result


def as_bytes(text: str | bytes) -> bytes:
    return text.encode(errors="surrogateescape") if isinstance(text, str) else text
