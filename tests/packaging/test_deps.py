"""`make deps`, with a PATH on which apt-get and sudo only record how they were called."""

import os
import shutil
from pathlib import Path

import pytest
from checks import run


class System:
    """This machine's programs, less apt-get, sudo and tmux."""

    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "log"
        self.log.touch()
        for program in Path("/usr/bin").iterdir():
            if program.name not in ("apt-get", "sudo", "tmux"):
                (folder / program.name).symlink_to(program)

    def fake(self, name, script):
        (self.folder / name).unlink(missing_ok=True)
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        os.chmod(self.folder / name, 0o755)

    def record(self, name, then="true"):
        self.fake(name, f'echo {name} "$@" >>{self.log}\n{then}')

    def make_deps(self, status=0):
        return run("make", "deps", env={"PATH": str(self.folder)}, status=status)

    def calls(self):
        return self.log.read_text().splitlines()


@pytest.fixture
def system(tmp_path):
    return System(tmp_path)


def assert_points_to_the_other_routes(output):
    assert "names: tmux\n" in output
    assert "make dist" in output and "packaging/environment.yml" in output


def test_it_leaves_a_complete_system_alone(system):
    system.record("apt-get")
    (system.folder / "tmux").symlink_to(shutil.which("tmux"))
    assert "nothing is missing" in system.make_deps()
    assert system.calls() == []


def test_it_installs_only_what_is_missing(system):
    system.record("apt-get")
    system.make_deps()
    assert system.calls()[-1] == "apt-get install --yes --no-install-recommends tmux"


def test_it_installs_the_compression_libraries_and_the_programs_that_read_logs(system):
    system.record("apt-get")
    system.fake("pkg-config", '[ "$2" != libzstd ] && [ "$2" != zlib ]')
    for program in "zstd", "jq":
        (system.folder / program).unlink()
    system.make_deps()
    assert system.calls()[-1].endswith("--no-install-recommends libzstd-dev zlib1g-dev tmux zstd jq")


def test_an_ordinary_user_goes_through_sudo(system):
    system.fake("id", "echo 1000")
    system.record("apt-get")
    system.record("sudo")
    system.make_deps()
    assert system.calls()[-1].startswith("sudo env ") and system.calls()[-1].endswith(" tmux")


def test_a_user_without_sudo_is_shown_the_other_routes(system):
    system.fake("id", "echo 1000")
    system.record("apt-get")
    output = system.make_deps(status=2)
    assert "there is no sudo" in output
    assert_points_to_the_other_routes(output)


def test_a_system_without_apt_is_shown_the_other_routes(system):
    output = system.make_deps(status=2)
    assert "no apt-get" in output
    assert_points_to_the_other_routes(output)


def test_a_system_without_the_packages_is_shown_the_other_routes(system):
    system.record("apt-get", then='[ "$1" = update ]')
    output = system.make_deps(status=2)
    assert "lacks the packages" in output
    assert_points_to_the_other_routes(output)
    assert not any("--yes" in call for call in system.calls())
