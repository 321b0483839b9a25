import os
import platform
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.common import BUILD, Unavailable
from support.fixtures import pytest_runtest_setup  # noqa: F401

from .evidence import Evidence
from .machine import Machine, Trainer, describe_gpu, find_gpu

EVIDENCE = pytest.StashKey()


@contextmanager
def skip_if_unavailable():
    try:
        yield
    except Unavailable as reason:
        pytest.skip(str(reason))


@pytest.fixture(scope="session")
def evidence(pytestconfig):
    with skip_if_unavailable():
        gpu = describe_gpu(find_gpu())
    kept = pytestconfig.stash[EVIDENCE] = Evidence(Path(os.environ.get("GPU_RESULTS", BUILD / "gpu-results")))
    kept.note(f"{gpu}, Linux {platform.release()}")
    return kept


@pytest.fixture
def machine():
    with skip_if_unavailable(), Machine() as opened:
        yield opened


@pytest.fixture(scope="module")
def pytorch_machine():
    """For jobs that all the tests of a file share."""
    with skip_if_unavailable(), Machine() as own:
        own.install_pytorch_jobs()
        yield own


@pytest.fixture(scope="module")
def trainer(pytorch_machine):
    return Trainer(pytorch_machine)


def pytest_terminal_summary(terminalreporter, config):
    if EVIDENCE in config.stash:
        for file in config.stash[EVIDENCE].screens, config.stash[EVIDENCE].figures:
            terminalreporter.section(str(file))
            terminalreporter.write(file.read_text(encoding="utf-8"))
