from support.fixtures import bare_world, make_world, pytest_runtest_setup, world  # noqa: F401
