"""The pytest fixtures and hooks, for a conftest.py to import."""

import functools
import os
from contextlib import ExitStack
from typing import Callable, Iterator, NoReturn

import pytest

from .collected import set_oom_kills
from .common import MissingForCi, Unavailable
from .world import World

_open_worlds: list[World] = []


def _skip_or_fail(reason: Unavailable) -> NoReturn:
    if isinstance(reason, MissingForCi) and os.environ.get("REQUIRE_NAMESPACES") == "1":
        pytest.fail(f"REQUIRE_NAMESPACES=1 forbids this skip: {reason}", pytrace=False)
    pytest.skip(str(reason))


@pytest.fixture
def make_world() -> Iterator[Callable[..., World]]:
    """Gives a function that makes a world. It takes the keywords of `World`."""
    def make(**options: bool) -> World:
        try:
            _open_worlds.append(stack.enter_context(World(**options)))
        except Unavailable as reason:
            _skip_or_fail(reason)
        made = _open_worlds[-1]
        if made.private_mounts:
            # An OOM kill elsewhere on the machine must not show in a test's samples.
            set_oom_kills(made, 0)
        return made

    with ExitStack() as stack:
        stack.callback(_open_worlds.clear)
        yield make


@pytest.fixture
def world(make_world: Callable[..., World]) -> World:
    """A world with its own /dev, /proc and PIDs."""
    return make_world()


@pytest.fixture
def bare_world(make_world: Callable[..., World]) -> World:
    """A world with no namespace. It runs anywhere, but sees all processes and has no fake device files."""
    return make_world(private_mounts=False)


def pytest_runtest_setup(item: pytest.Function) -> None:
    """Fails the test if a sanitizer reported, and skips it if the machine lacks what it needs."""
    body = item.obj

    @functools.wraps(body)
    def guarded(*arguments: object, **fixtures: object) -> None:
        try:
            body(*arguments, **fixtures)
        except Unavailable as reason:
            _skip_or_fail(reason)
        finally:
            for each in _open_worlds:
                each.assert_no_sanitizer_report()

    item.obj = guarded
