"""A steady PyTorch process: holds a model's weights and runs a small batch twenty times a second.

It answers each line on stdin with "ok", and ends when stdin is closed.
"""

# mypy: disable-error-code="import"

import select
import sys

import torch

WIDTH = 8192
LAYERS = 104  # 13 GiB in bfloat16


def main() -> None:
    weights = [torch.zeros(WIDTH, WIDTH, dtype=torch.bfloat16, device="cuda") for _ in range(LAYERS)]
    while True:
        activations = torch.ones(16, WIDTH, dtype=torch.bfloat16, device="cuda")
        for weight in weights:
            activations = activations @ weight
        torch.cuda.synchronize()
        if select.select([sys.stdin], [], [], 0.05)[0]:
            if not sys.stdin.readline():
                return
            print("ok", flush=True)


if __name__ == "__main__":
    main()
