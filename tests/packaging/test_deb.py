import pytest
from checks import assert_does_the_main_job, assert_hardened, enter_root, files_under, run


@pytest.fixture(scope="module")
def package(scratch):
    run("make", "deb", f"BUILD={scratch}/deb")
    built, = (scratch / "deb").glob("*.deb")
    return built


def test_lintian_has_no_warning(package):
    run("lintian", "--allow-root", "--fail-on", "error,warning", package)


def test_it_depends_on_the_compression_libraries(package):
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libzstd1" in depends and "zlib1g" in depends


def test_it_installs_runs_and_goes_without_a_trace(package, make_debian_root, world):
    root = make_debian_root("debian", "--variant=apt", "--skip=cleanup/apt/lists")
    apt = "chroot", root, "apt-get", "--yes", "--no-install-recommends"

    def traces():
        return {name for name in files_under(root) if "gpumemtop" in name}

    (root / "new.deb").write_bytes(package.read_bytes())
    run(*apt, "install", "/new.deb", env={"DEBIAN_FRONTEND": "noninteractive"})
    assert {"usr/share/man/man1/gpumemtop.1.gz", "usr/share/bash-completion/completions/gpumemtop",
            "usr/share/zsh/vendor-completions/_gpumemtop"} <= traces()
    assert (root / "lib/systemd/system/gpumemtop.service").exists()
    assert not any(name.startswith("etc/") for name in traces()), "the exporter must not be enabled"
    assert_hardened(root / "usr/bin/gpumemtop")
    assert_does_the_main_job(world, *enter_root(world, root), "/usr/bin/gpumemtop")

    run(*apt, "purge", "gpumemtop")
    assert traces() == set()
