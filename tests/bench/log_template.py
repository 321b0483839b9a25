"""Templates for the records of a JSON log, with the keys that the program writes today."""

import json
import re
import subprocess
from datetime import datetime, timezone
from typing import Iterable

from support.common import PRODUCT, ROOT
from support.process import Json

# It has compute processes and workers.
DEMO_SAMPLE = 40


def real_sample() -> Json:
    """A sample of a real GPU. With -o, replay writes it anew instead of copying it."""
    line = (ROOT / "tests/data/demo.jsonl").read_bytes().splitlines()[DEMO_SAMPLE]
    command = [str(PRODUCT), "replay", "-", "--format", "json", "-o", "pid"]
    sample: Json = json.loads(subprocess.run(command, input=line, stdout=subprocess.PIPE, check=True).stdout)
    return sample


def hole(name: str) -> str:
    """Stands for a value that is filled in later, with `template % values`."""
    return f"<{name}>"


def holes(names: Iterable[str]) -> Json:
    return {name: hole(name) for name in names}


def template_of(record: Json) -> str:
    text = json.dumps(record, separators=(",", ":")).replace("%", "%%")
    return re.sub(r'"<(\w+)>"', r"%(\1)s", text)


def real(number: float) -> str:
    """As the log spells it: at most three decimals, and no point in a whole number."""
    return f"{number:.3f}".rstrip("0").rstrip(".")


def iso_time(milliseconds: int) -> str:
    moment = datetime.fromtimestamp(milliseconds // 1000, timezone.utc)
    return f"{moment:%Y-%m-%dT%H:%M:%S}.{milliseconds % 1000:03}Z"
