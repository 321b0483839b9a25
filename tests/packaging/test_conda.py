"""The build without root. conda-forge also has the libproc2 whose interface changed in 4.0.5."""

from checks import assert_does_the_main_job, assert_hardened, needed_libraries, run


def test_nothing_is_missing_in_the_environment(conda):
    assert "nothing is missing" in conda.make("deps")


def test_it_builds_against_the_new_libproc2_and_runs_outside_the_environment(conda, world):
    conda.make("install", f"PREFIX={conda.home}/.local")
    binary = conda.home / ".local/bin/gpumemtop"
    assert "libproc2.so.1" in needed_libraries(binary)
    loaded = run("ldd", binary)
    for library in "libproc2", "libncursesw", "libjansson", "libzstd", "libz.so":
        assert f"{conda.prefix}/lib/{library}" in loaded
    assert_hardened(binary)
    assert_does_the_main_job(world, binary)


def test_the_unit_tests_pass(conda):
    assert "PASSED" in conda.make("test-unit")
