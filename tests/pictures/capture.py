"""Runs a viewer in tmux, and takes its screen."""

import re
import time
from pathlib import Path
from typing import NamedTuple, Sequence

from support.common import wait_until
from support.shared_server import USERS, shared_server
from support.terminal import Tmux
from support.world import World

# Any program may be running, so nothing tells when it has answered a key.
SECONDS_PER_KEY, SECONDS_TO_SETTLE = 0.1, 1.5
# So long that a replay moves only by keys.
REPLAY_DELAY_SECONDS = 1000


class Size(NamedTuple):
    columns: int
    rows: int

    def __str__(self) -> str:
        return f"{self.columns}x{self.rows}"


def take_screens(terminals: dict[Size, Tmux], keys: Sequence[str]) -> dict[Size, str]:
    for key in keys:
        for terminal in terminals.values():
            terminal.keys(key)
        time.sleep(SECONDS_PER_KEY)
    time.sleep(SECONDS_TO_SETTLE)
    return {size: steady_screen(terminal) for size, terminal in terminals.items()}


def steady_screen(terminal: Tmux) -> str:
    """It looks twice, as one look may catch half a frame."""
    def look() -> str:
        return terminal.tmux("capture-pane", "-e", "-p", "-N")

    return wait_until(lambda: screen if (screen := look()) == look() else None, "the screen to hold still")


def of_server(sizes: Sequence[Size], arguments: Sequence[str], keys: Sequence[str], *, seconds: float,
              program: str | None, user: str | None) -> dict[Size, str]:
    """`program` runs instead of gpumemtop."""
    with World() as world:
        shared_server(world)
        terminals = {size: world.tmux(*arguments, size=size, program=program, user=USERS.get(user or ""))
                     for size in sizes}
        time.sleep(seconds)
        return take_screens(terminals, keys)


def of_replay(sizes: Sequence[Size], arguments: Sequence[str], keys: Sequence[str], *, log: Path,
              sample: int) -> dict[Size, str]:
    """`sample` counts from 1."""
    with World(private_mounts=False) as world:
        terminals = {size: world.tmux("replay", log.resolve(), "-d", REPLAY_DELAY_SECONDS, *arguments,
                                      size=size) for size in sizes}
        for terminal in terminals.values():
            terminal.wait_for("RECORDING")
            # Back by one sample first, which pauses it.
            terminal.type(",")
            for _ in range(sample - 1):
                terminal.type(".")
            terminal.wait_for(re.compile(rf"\A.*\b{sample}/\d+"))
        return take_screens(terminals, keys)
