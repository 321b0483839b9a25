"""`make install` from a fresh clone, which holds only what is committed."""

import re
import shutil

import pytest
from checks import JOBS, assert_does_the_main_job, assert_hardened, files_under, run
from support.common import ROOT

INSTALLED = {"bin/gpumemtop", "share/man/man1/gpumemtop.1", "share/bash-completion/completions/gpumemtop",
             "share/zsh/site-functions/_gpumemtop"}
BUILD_ID = "0123456789abcdef"
# Each leaves a mark in the binary.
SETTINGS = {"CC": "gcc -fno-ident", "CFLAGS": "-O1 -g", "LDFLAGS": f"-Wl,--build-id=0x{BUILD_ID}"}


@pytest.fixture(scope="module")
def clone(scratch):
    run("git", "clone", ROOT, scratch / "clone")
    run("make", JOBS, cwd=scratch / "clone", env=SETTINGS)
    return scratch / "clone"


def test_it_runs_once_the_checkout_is_gone(clone, scratch, world):
    checkout = shutil.copytree(clone, scratch / "checkout")
    prefix = scratch / "a prefix"
    run("make", "install", f"PREFIX={prefix}", cwd=checkout, env=SETTINGS)
    shutil.rmtree(checkout)
    world.replace_folder(str(clone), {})
    assert files_under(prefix) == INSTALLED
    assert_does_the_main_job(world, prefix / "bin/gpumemtop")


def test_destdir_is_honoured_and_uninstall_leaves_no_file(clone, tmp_path):
    places = f"DESTDIR={tmp_path}", "PREFIX=/opt/gpu"
    run("make", "install", *places, cwd=clone)
    assert files_under(tmp_path) == {f"opt/gpu/{name}" for name in INSTALLED}
    run("make", "uninstall", *places, cwd=clone)
    assert files_under(tmp_path) == set()


def test_the_callers_flags_are_added_to_the_hardening(clone):
    binary = clone / "build/gpumemtop"
    assert_hardened(binary)
    assert f"Build ID: {BUILD_ID}" in run("readelf", "--notes", binary)
    units = run("readelf", "--debug-dump=info", "--dwarf-depth=1", binary)
    command_lines = re.findall(r"DW_AT_producer.*", units)
    assert len(command_lines) == len({*clone.glob("src/**/*.c")} - {*clone.glob("src/trace/*.c")})
    wanted = {"-fno-ident", "-O1", "-fstack-protector-strong", "-fstack-clash-protection"}
    for line in command_lines:
        assert wanted <= set(line.split())
