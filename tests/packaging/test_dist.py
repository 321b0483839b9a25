"""The tarball, in a root that holds glibc 2.28 and nothing else."""

import re
import shutil
from pathlib import Path

import pytest
from checks import (JOBS, assert_does_the_main_job, assert_hardened, enter_root, files_under,
                    needed_libraries, run)
from support.common import NOBODY
from support.trace import install

GLIBC_LIBRARIES = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"}
DOCUMENTS = "share/doc/gpumemtop"


@pytest.fixture(scope="module")
def build(scratch):
    run("make", JOBS, "dist", f"BUILD={scratch}/dist")
    return scratch / "dist"


@pytest.fixture(scope="module")
def unpacked(build, scratch):
    tarball, = build.glob("*.tar.gz")
    (scratch / "unpacked").mkdir()
    run("tar", "-xf", tarball, "-C", scratch / "unpacked", "--strip-components=1")
    return scratch / "unpacked"


@pytest.fixture
def old_root(build, unpacked, conda, world, tmp_path):
    """It has no terminfo yet."""
    glibc, = build.glob("dist/glibc/*/sysroot")
    root = tmp_path / "root"
    shutil.copytree(glibc / "lib64", root / "lib64", symlinks=True,
                    ignore=shutil.ignore_patterns("*.a", "locale-archive*", "gconv"))
    shutil.copytree(glibc / "usr/lib/locale/C.utf8", root / "usr/lib/locale/C.utf8")
    assert (root / "lib64/libc.so.6").resolve().name == "libc-2.28.so"
    (root / "etc").mkdir()
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\n")
    shutil.copy(unpacked / "bin/gpumemtop", root)
    # The stand-in driver has to be built for that glibc too.
    driver = "build/tests/standin/current/libnvidia-ml.so.1"
    traced = "build/tests/standin/traced"
    conda.make(driver, f"{traced}/libcupti.so.13", f"{traced}/program")
    install(world, conda.source / traced)
    shutil.copy(conda.source / driver, world.folder / "lib")
    return root


def add_terminfo(root, folder):
    (root / folder / "t").mkdir(parents=True)
    shutil.copy("/lib/terminfo/t/tmux-256color", root / folder / "t")


def assert_needs_only_glibc_2_28(binary):
    assert "libc.so.6" in needed_libraries(binary) and needed_libraries(binary) <= GLIBC_LIBRARIES
    versions = re.findall(r"Name: (\S+)", run("readelf", "--version-info", binary))
    assert max(tuple(map(int, name.removeprefix("GLIBC_").split("."))) for name in versions) <= (2, 28)
    assert not re.search("RPATH|RUNPATH", run("readelf", "--dynamic", binary))


def test_the_binary_and_its_tracer_need_only_glibc_2_28(unpacked, build):
    assert_needs_only_glibc_2_28(unpacked / "bin/gpumemtop")
    assert_needs_only_glibc_2_28(build / "dist/libgpumemtop-tracer.so")
    assert_hardened(unpacked / "bin/gpumemtop")


@pytest.mark.parametrize("terminfo", ["lib/terminfo", "usr/share/terminfo", "etc/terminfo"],
                         ids=["debian-and-ubuntu", "rhel", "local"])
def test_it_runs_on_glibc_2_28_with_the_systems_terminfo(old_root, world, terminfo):
    add_terminfo(old_root, terminfo)
    assert_does_the_main_job(world, *enter_root(world, old_root), "/gpumemtop")


def test_it_runs_for_an_ordinary_user(old_root, world):
    chroot, root = enter_root(world, old_root)
    job = world.gpu_job(user=NOBODY)
    sample = world.run(f"--userspec={NOBODY}:{NOBODY}", root, "/gpumemtop", "--format", "json", "-n", 1,
                       program=chroot).json()
    assert [(row["pid"], row["uva_bytes"]) for row in sample["processes"]] == [(job.pid, job.uva_bytes)]


def test_it_holds_the_manual_the_fleet_files_and_the_notices(unpacked):
    documents = ("NOTICES gpumemtop.o fleet.md fleet/alerts.yml fleet/daemonset.yaml fleet/gpumemtop.service "
                 "licenses/LGPL-2.1 licenses/jansson licenses/ncurses licenses/procps licenses/zlib "
                 "licenses/zstd")
    assert files_under(unpacked) == {
        "bin/gpumemtop", "share/man/man1/gpumemtop.1", "share/bash-completion/completions/gpumemtop",
        "share/zsh/site-functions/_gpumemtop", *(f"{DOCUMENTS}/{name}" for name in documents.split())}
    notices = (unpacked / DOCUMENTS / "NOTICES").read_text()
    sources = re.findall(r"source package: (\w+) \d", notices)
    assert sources == ["ncurses", "jansson", "libzstd", "zlib", "procps"]


def test_the_notices_command_relinks_it(unpacked, world, tmp_path):
    shutil.copy(unpacked / DOCUMENTS / "gpumemtop.o", tmp_path)
    command = (unpacked / DOCUMENTS / "NOTICES").read_text().splitlines()[-1]
    library = Path(run("cc", "-print-file-name=libproc2.a").strip())
    run(*command.replace("/path/to", str(library.parent)).split(), cwd=tmp_path)
    assert_does_the_main_job(world, tmp_path / "gpumemtop")
