"""A PyTorch process that uses the GPU in one of four ways.

    busy    a matrix product every 20 ms, which takes about half of an H100's time
    bursty  one large product every 3 s
    light   a copy of 4 bytes every 0.5 s
    idle    nothing: it is blocked on stdin

Once warmed up, it answers each line on stdin with "ok" and its PID. It ends when stdin is closed.
"""

# mypy: disable-error-code="import"

import argparse
import os
import select
import sys
import time
from typing import Callable

import torch

Step = Callable[[], object]


def product(width: int) -> Step:
    """It allocates nothing after its first call, so the process's GPU memory stays the same."""
    matrix = torch.ones(width, width, dtype=torch.float32, device="cuda")
    result = torch.empty_like(matrix)
    return lambda: torch.mm(matrix, matrix, out=result)


def small_copy() -> Step:
    source = torch.ones(1, dtype=torch.float32)
    target = source.cuda()
    return lambda: target.copy_(source)


def prepare(mode: str) -> tuple[Step, float | None]:
    """Returns the step, and the seconds from one to the next. With None, only the first is taken."""
    if mode == "busy":
        return product(6400), 0.02
    if mode == "bursty":
        return product(12288), 3
    return small_copy(), 0.5 if mode == "light" else None


def answer_until(deadline: float | None) -> None:
    while True:
        timeout = None if deadline is None else max(deadline - time.monotonic(), 0)
        if not select.select([sys.stdin], [], [], timeout)[0]:
            return
        # Unbuffered, since select does not see a line that waits in a buffer.
        text = os.read(sys.stdin.fileno(), 4096)
        if not text:
            sys.exit(0)
        for _ in range(text.count(b"\n")):
            print("ok", os.getpid(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Use the GPU much, little or not at all.")
    parser.add_argument("mode", choices=["busy", "bursty", "light", "idle"])
    step, period = prepare(parser.parse_args().mode)
    while True:
        start = time.monotonic()
        step()
        torch.cuda.synchronize()
        answer_until(None if period is None else start + period)


if __name__ == "__main__":
    main()
