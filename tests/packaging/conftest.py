import os
import shutil
import tempfile
from pathlib import Path
from typing import Callable, Iterator

import pytest
from checks import JOBS, run
from support.common import NOBODY, ROOT
from support.fixtures import make_world, pytest_runtest_setup, world  # noqa: F401


@pytest.fixture(scope="session", autouse=True)
def scratch() -> Iterator[Path]:
    """Unlike pytest's own folders, it is open to other users and removed at the end."""
    if os.geteuid() != 0:
        pytest.skip("other roots and other users take root")
    with tempfile.TemporaryDirectory(prefix="gpumemtop-packaging-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


class Conda:
    """An ordinary user, with a copy of the sources and the environment of packaging/environment.yml."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.source = home / "gpumemtop"
        self.prefix = home / "environment"
        self.source.mkdir(parents=True)
        shutil.copy(ROOT / "Makefile", self.source)
        for folder in "include", "man", "packaging", "src", "tests":
            shutil.copytree(ROOT / folder, self.source / folder)
        run("chown", "-R", f"{NOBODY}:{NOBODY}", home)
        self._micromamba("create", "--quiet", "--yes", "--file", "packaging/environment.yml")

    def _micromamba(self, command: str, *arguments: str | Path) -> str:
        env = {"HOME": str(self.home), "MAMBA_ROOT_PREFIX": str(self.home / "mamba"),
               "PATH": "/usr/bin:/bin"}
        return run(shutil.which("micromamba") or "micromamba", command, "--prefix", self.prefix, *arguments,
                   cwd=self.source, env=env, user=NOBODY, group=NOBODY, extra_groups=[])

    def make(self, *arguments: str) -> str:
        return self._micromamba("run", "make", JOBS, *arguments)


@pytest.fixture(scope="session")
def conda(scratch: Path) -> Conda:
    return Conda(scratch / "home")


@pytest.fixture(scope="session")
def make_debian_root(scratch: Path) -> Callable[..., Path]:
    def make(name: str, *options: str) -> Path:
        run("mmdebstrap", *options, "bookworm", scratch / name)
        return scratch / name

    return make
