"""For tests whose check means something only if gpumemtop got its readings on time.

gpumemtop waits only so long for the driver and for /proc. Then it goes on, and says what was late. On a busy
machine that can happen at any moment. A test must not excuse its check for that, so it starts again in a new
world, and fails if the last attempt is late too. Any other failure ends it at once.
"""

import functools
import inspect
from contextlib import suppress
from typing import Any, Callable, TypeVar

from .process import Json, Process, Result
from .world import World

# One for each attempt. The longer the delay, the longer a sample waits for its readings.
DELAYS_SECONDS = 0.03, 0.1, 0.3, 1.0

T = TypeVar("T")


class Late(AssertionError):
    """gpumemtop itself said that a reading was late."""


def on_time(sample: Json) -> Json:
    """Returns the sample, if the driver answered in time and the mappings of every live process were read."""
    if sample["driver"]["age_seconds"] != 0:
        raise Late(f"the driver's answer is late in {sample}")
    for process in sample["processes"]:
        if process["state"] == "alive" and process["uva_age_seconds"] != 0:
            raise Late(f"the mappings of {process['pid']} are late in {sample}")
    return sample


def probe_on_time(answer: Json) -> Json:
    """Returns probe's answer, unless it has left out the figures of a working NVML, as it does if late."""
    for gpu in answer["gpus"]:
        if gpu["index"] is None or (gpu["context_bytes"] is None and gpu["error"] is None):
            raise Late(f"NVML's figures are missing from {answer}")
    return answer


def require_no_stall(stderr: str) -> None:
    """Batch mode and `run` say there if the driver was silent for too long."""
    if "not answering" in stderr:
        raise Late(stderr)


def stop_with_a_last_sample(world: World, process: Process) -> Result:
    """For batch mode with --poll: its last sample has driver figures from after this call."""
    world.gpu.wait_for_readings()
    result = process.stop()
    require_no_stall(result.stderr)
    return result


def repeat_if_late(test: Callable[..., T]) -> Callable[..., T]:
    """Supplies the test's argument `world`, and its argument `delay` if it has one."""
    parameters = inspect.signature(test).parameters

    def attempt(delay: float, arguments: dict[str, Any]) -> T:
        with World() as world:
            if "delay" in parameters:
                return test(world=world, delay=delay, **arguments)
            return test(world=world, **arguments)

    @functools.wraps(test)
    def repeat(**arguments: Any) -> T:
        for delay in DELAYS_SECONDS[:-1]:
            with suppress(Late):
                return attempt(delay, arguments)
        return attempt(DELAYS_SECONDS[-1], arguments)

    # Or pytest would supply those two from fixtures.
    others = [parameter for name, parameter in parameters.items() if name not in ("world", "delay")]
    setattr(repeat, "__signature__", inspect.Signature(others))
    return repeat
