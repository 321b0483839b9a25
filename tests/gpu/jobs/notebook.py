"""Like a notebook that someone left open: it holds 20 GiB on the GPU, and waits for input.

It ignores its arguments, answers each line on stdin with "ok", and ends when stdin is closed.
"""

# mypy: disable-error-code="import"

import sys

import torch

HELD_BYTES = 20 << 30


def main() -> None:
    held = torch.empty(HELD_BYTES, dtype=torch.uint8, device="cuda")
    for _ in sys.stdin:
        print("ok", flush=True)
    del held


if __name__ == "__main__":
    main()
