"""A PyTorch training loop with four DataLoader workers, steered by one command a line on stdin.

    rest | train         stop or go on stepping; it trains from the start
    keep MIB_PER_SECOND  keep tensors at this rate, as a loop that collects its outputs does; 0 stops
    reserved             answers the time in nanoseconds and the bytes that PyTorch holds on the GPU
    mem_get_info         answers CUDA's free and total bytes
    pids                 answers its own PID, then the workers'
    fork                 starts a child that outlives this process, and answers its PID
    measure SECONDS      trains that long, and answers the steps and the nanoseconds that they took

Every answer is a line that starts with "ok". It ends when stdin is closed.
"""

# mypy: disable-error-code="import"

import argparse
import multiprocessing
import os
import select
import signal
import sys
import time
from collections.abc import Iterator

import torch

BATCH = 1024
FEATURES = 256
WIDTH = 4096
CLASSES = 100
BATCHES_PER_EPOCH = 5000
WARM_UP_STEPS = 20
# Over 10 MiB and a multiple of 2 MiB, so that PyTorch takes exactly this much from the driver.
KEPT_TENSOR_MIB = 16


class RandomBatches:
    def __len__(self) -> int:
        return BATCHES_PER_EPOCH

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        return torch.randn(BATCH, FEATURES), torch.randint(CLASSES, (BATCH,))


class Trainer:
    def __init__(self, epochs: int) -> None:
        layers = [torch.nn.Linear(FEATURES, WIDTH)]
        for outputs in (WIDTH, WIDTH, WIDTH, CLASSES):
            layers += [torch.nn.ReLU(), torch.nn.Linear(WIDTH, outputs)]
        self.model = torch.nn.Sequential(*layers).cuda()
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=0.01, momentum=0.9)
        # Forked after CUDA has started, the workers inherit its descriptors and address space.
        loader = torch.utils.data.DataLoader(
            RandomBatches(), batch_size=None, num_workers=4, pin_memory=True, persistent_workers=True,
            multiprocessing_context="fork")
        self.batches: Iterator[list[torch.Tensor]] = (batch for _ in range(epochs) for batch in loader)
        self.resting = False
        self.kept: list[torch.Tensor] = []
        self.keep_mib_per_second = 0.0
        self.keep_next_at = 0.0

    def step(self) -> None:
        batch = next(self.batches, None)
        if batch is None:
            sys.exit(0)
        inputs, labels = (tensor.cuda(non_blocking=True) for tensor in batch)
        self.optimizer.zero_grad(set_to_none=False)
        loss = torch.nn.functional.cross_entropy(self.model(inputs), labels)
        loss.backward()
        self.optimizer.step()
        loss.item()  # Waits for the GPU, as a loop that logs its loss does.
        while self.keep_mib_per_second and time.monotonic() >= self.keep_next_at:
            self.kept.append(torch.empty(KEPT_TENSOR_MIB << 20, dtype=torch.uint8, device="cuda"))
            self.keep_next_at += KEPT_TENSOR_MIB / self.keep_mib_per_second

    def measure(self, seconds: float) -> list[int]:
        start = time.monotonic_ns()
        steps = 0
        while time.monotonic_ns() - start < seconds * 1e9:
            self.step()
            steps += 1
        return [steps, time.monotonic_ns() - start]

    def obey(self, words: list[str]) -> list[int]:
        match words:
            case ["rest" | "train" as mode]:
                self.resting = mode == "rest"
                return []
            case ["keep", rate]:
                self.keep_mib_per_second, self.keep_next_at = float(rate), time.monotonic()
                return []
            case ["reserved"]:
                return [time.monotonic_ns(), torch.cuda.memory_reserved()]
            case ["mem_get_info"]:
                return list(torch.cuda.mem_get_info())
            case ["pids"]:
                return [os.getpid(), *(child.pid for child in multiprocessing.active_children() if child.pid)]
            case ["fork"]:
                return [fork_idle_child()]
            case ["measure", seconds]:
                return self.measure(float(seconds))
        sys.exit(f"unknown command {words}")


def fork_idle_child() -> int:
    child = os.fork()
    if child == 0:
        signal.pause()
        os._exit(0)
    return child


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small model on random data.")
    parser.add_argument("--epochs", type=int, default=90)
    trainer = Trainer(parser.parse_args().epochs)
    for _ in range(WARM_UP_STEPS):
        trainer.step()
    # Unbuffered, since select does not see a line that waits in a buffer.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as commands:
        while True:
            if not trainer.resting and not select.select([commands], [], [], 0)[0]:
                trainer.step()
            elif line := commands.readline():
                print("ok", *trainer.obey(line.decode().split()), flush=True)
            else:
                return


if __name__ == "__main__":
    main()
