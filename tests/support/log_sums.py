"""What `report` should add up to, from the JSON alone. The samples are of one host, with a working driver."""

from collections import defaultdict
from datetime import datetime
from itertools import pairwise
from typing import Iterator

from .process import Json


def counted(samples: list[Json]) -> Iterator[tuple[Json, float]]:
    """Each sample that is not followed by a gap, with the seconds until the next."""
    for sample, following in pairwise(samples):
        step = datetime.fromisoformat(following["time"]) - datetime.fromisoformat(sample["time"])
        if step.total_seconds() <= 2 * sample["delay_seconds"] + 1:
            yield sample, step.total_seconds()


def sums_of_samples(samples: list[Json]) -> dict[str, float]:
    sums: dict[str, float] = defaultdict(float)
    covered = sum(seconds for _, seconds in counted(samples))
    for sample, seconds in counted(samples):
        for gpu in sample["gpus"]:
            sums[f"mean of {gpu['uuid']}"] += gpu["used_bytes"] * seconds / covered
        for process in sample["processes"]:
            held = sum(share["bytes"] or 0 for share in process["gpus"]) * seconds
            sums[f"held by {process['user']}"] += held
            sums[f"idle of {process['user']}"] += held if process.get("gpu_idle_seconds") else 0
            sums["held by jobs"] += held
    for gpu in (gpu for sample in samples for gpu in sample["gpus"]):
        name = f"peak of {gpu['uuid']}"
        sums[name] = max(sums[name], gpu["used_bytes"], gpu["interval_peak_used_bytes"] or 0)
    return without_zeros({"samples": len(samples), "covered": covered, **sums})


def sums_of_report(report: Json) -> dict[str, float]:
    """With the same names as `sums_of_samples`."""
    sums = {"samples": report["samples"], "covered": report["covered_seconds"],
            "held by jobs": sum(job["gpu_byte_seconds"] or 0 for job in report["jobs"])}
    for gpu in report["gpus"]:
        sums[f"mean of {gpu['uuid']}"] = gpu["mean_used_bytes"]
        sums[f"peak of {gpu['uuid']}"] = gpu["peak_used_bytes"]
    for user in report["users"]:
        sums[f"held by {user['user']}"] = user["gpu_byte_seconds"]
        sums[f"idle of {user['user']}"] = user["idle_gpu_byte_seconds"]
    return without_zeros(sums)


def without_zeros(sums: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in sums.items() if value}
