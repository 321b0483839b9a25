"""The cross build, against Debian's arm64 libraries unpacked in a folder."""

import os

from checks import JOBS, assert_hardened, run


def test_it_builds_and_the_unit_tests_pass_under_qemu(make_debian_root, scratch):
    libraries = "libcmocka-dev,libjansson-dev,libncurses-dev,libproc2-dev,libzstd-dev,zlib1g-dev"
    root = make_debian_root("arm64", "--variant=extract", "--architectures=arm64", f"--include={libraries}")
    for link in filter(os.path.islink, root.glob("usr/lib/*/*.so")):
        target = link.readlink()
        if target.is_absolute():
            link.unlink()
            link.symlink_to(root / target.relative_to("/"))
    env = {"PKG_CONFIG_SYSROOT_DIR": str(root),
           "PKG_CONFIG_LIBDIR": f"{root}/usr/lib/aarch64-linux-gnu/pkgconfig"}
    # The compiler has glibc headers of its own, which must not be mixed with the root's.
    compiler = f"aarch64-linux-gnu-gcc --sysroot={root} -isystem {root}/usr/include/aarch64-linux-gnu"
    qemu = "qemu-aarch64", "-L", str(root)
    build = scratch / "aarch64"

    output = run("make", JOBS, "all", "test-unit", f"BUILD={build}", "AR=aarch64-linux-gnu-ar",
                 f"CC={compiler}", "CFLAGS=-O2 -Werror",
                 f"TEST_RUNNER={' '.join(qemu)}", env=env)
    assert "PASSED" in output
    assert "AArch64" in run("readelf", "--file-header", build / "gpumemtop")
    assert_hardened(build / "gpumemtop")
    assert run(*qemu, build / "gpumemtop", "--version").startswith("gpumemtop ")
