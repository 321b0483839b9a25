"""Small Python programs to trace. The argument chooses one; each prints a result, or a size to compare.

Tests find lines by the comments in capitals.
"""

# mypy: disable-error-code="import"

import ctypes
import os
import sys
import threading
import time

MIB = 1 << 20


def rest() -> None:
    """Long enough for the driver to be read."""
    time.sleep(0.3)


def mixed() -> None:
    import torch
    torch.manual_seed(1)
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 64, 3), torch.nn.Flatten(),
                                torch.nn.Linear(64 * 62 * 62, 100))
    model.cuda()
    pinned = torch.randn(256, 3, 64, 64).pin_memory()
    model(pinned.cuda()).sum().backward()
    spike = torch.empty(500 * MIB, dtype=torch.uint8, device="cuda")
    del spike
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    torch.cuda.synchronize()
    print(torch.cuda.memory_reserved())
    rest()
    # Without this, the interpreter would free the tensors as it shuts down.
    sys.stdout.flush()
    os._exit(0)


def leak() -> None:
    import torch
    kept = []

    def serve() -> None:
        for _ in range(5):
            kept.append(torch.ones(32 * MIB, dtype=torch.uint8, device="cuda"))  # THREAD

    for _ in range(20):
        scratch = torch.ones(16 * MIB, dtype=torch.uint8, device="cuda")
        del scratch
        kept.append(torch.ones(64 * MIB, dtype=torch.uint8, device="cuda"))  # LEAK
    thread = threading.Thread(target=serve)
    thread.start()
    thread.join()
    rest()


def oom() -> None:
    import torch
    rows = torch.ones(1 << 19, 1, device="cuda")
    rest()
    print(rows * rows.T)  # TOO MUCH


def graph() -> None:
    import torch
    torch.manual_seed(1)
    model = torch.nn.Sequential(torch.nn.Linear(512, 512), torch.nn.GELU(), torch.nn.Linear(512, 512)).cuda()
    inputs = torch.randn(64, 512, device="cuda")
    with torch.no_grad():
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            model(inputs)
        captured = torch.cuda.CUDAGraph()
        with torch.cuda.graph(captured, stream=stream):
            outputs = model(inputs)
        for _ in range(5):
            captured.replay()
            inputs.add_(outputs)
    print(inputs.double().sum().item())


def compiled() -> None:
    import torch
    torch.manual_seed(1)
    function = torch.compile(lambda x: (x.sin() + x).cos(), mode="reduce-overhead", fullgraph=True)
    inputs = torch.randn(4096, 4096, device="cuda")
    for _ in range(4):
        outputs = function(inputs)  # COMPILED
    print(outputs.double().sum().item())


def profiled() -> None:
    import torch
    torch.ones(1, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
        torch.ones(100 * MIB, dtype=torch.uint8, device="cuda")
    kept = torch.ones(200 * MIB, dtype=torch.uint8, device="cuda")
    print(torch.cuda.memory_reserved() if kept.any() else 0)
    rest()


def profiler_first() -> None:
    """It takes CUPTI before CUDA has started, as a profiler that is linked in may."""
    import torch
    callback = ctypes.CFUNCTYPE(None)(lambda: None)
    cupti = ctypes.CDLL(f"libcupti.so.{torch.version.cuda.split('.')[0]}")
    print(cupti.cuptiSubscribe(ctypes.byref(ctypes.c_void_p()), callback, None))
    print(torch.ones(1000, device="cuda").sum().item())
    rest()


def ranks() -> None:
    """NCCL takes only one rank for each GPU, so the first rank has a group of its own."""
    import torch
    import torch.distributed as distributed
    distributed.init_process_group("gloo")
    alone = distributed.new_group([0], backend="nccl")
    matrix = torch.ones(4096, 4096, device="cuda")
    product = matrix @ matrix
    if distributed.get_rank() == 0:
        distributed.all_reduce(product, group=alone)
    torch.cuda.synchronize()
    os.write(1, f"{os.getpid()} {torch.cuda.memory_reserved()}\n".encode())
    rest()
    distributed.destroy_process_group()


def jax_job() -> None:
    import jax
    matrix = jax.numpy.ones((2048, 2048))
    (matrix @ matrix).block_until_ready()
    print(jax.devices()[0].memory_stats()["pool_bytes"])
    rest()


def cupy_job() -> None:
    import cupy
    kept = cupy.ones(50 * MIB, dtype=cupy.uint8)  # CUPY
    print(cupy.get_default_memory_pool().total_bytes() if kept.size else 0)
    rest()


CASES = {"mixed": mixed, "leak": leak, "oom": oom, "graph": graph, "compiled": compiled, "profiled": profiled,
         "profiler-first": profiler_first, "ranks": ranks, "jax": jax_job, "cupy": cupy_job}

if __name__ == "__main__":
    CASES[sys.argv[1]]()
