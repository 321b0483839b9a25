"""The stand-in driver for Python jobs. ctypes releases the GIL in each call, as PyTorch does.

Run by itself, it executes each line of its input, and answers "ok PID".
"""

import ctypes
import os
import sys
from typing import Any

MIB = 1 << 20
# The tests put this file where installed packages are, so that its lines are not taken for the user's.
library = ctypes.CDLL(os.path.join(os.path.dirname(os.path.dirname(__file__)), "libcuda.so.1"))


def call(name: str, *arguments: Any) -> int:
    status: int = getattr(library, name)(*(ctypes.c_uint64(each) if isinstance(each, int) else each
                                           for each in arguments))
    return status


def allocate(size: int, function: str = "cuMemAlloc_v2") -> int:
    address = ctypes.c_uint64()
    if call(function, ctypes.byref(address), size, 0) != 0:
        raise MemoryError(function)
    return address.value


def use(device: int = 0) -> None:
    call("cuInit", 0)
    call("cuCtxSetCurrent", allocate(device, "cuDevicePrimaryCtxRetain"))


if __name__ == "__main__":
    for line in sys.stdin:
        exec(line)
        print("ok", os.getpid(), flush=True)
