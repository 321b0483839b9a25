"""Reads what `nvidia-smi pmon -s u` prints."""

from collections import defaultdict


def percents_by_pid(output: str) -> dict[int, list[int]]:
    """Each process's SM utilisation in every round. pmon prints "-" where it had no sample; that is 0."""
    lines = [line.split() for line in output.splitlines() if line.strip()]
    # The columns differ between drivers. A second heading line gives their units.
    names = next((words[1:] for words in lines if words[0] == "#" and "pid" in words), None)
    assert names and "sm" in names, f"no heading with pid and sm in:\n{output}"
    percents = defaultdict(list)
    for row in (dict(zip(names, words)) for words in lines if not words[0].startswith("#")):
        if row["pid"] != "-":
            percents[int(row["pid"])].append(0 if row["sm"] == "-" else int(row["sm"]))
    return dict(percents)
