"""A driver that takes seconds to start, as it does without persistence mode, is not one that hangs."""

from support.common import GIB
from support.driver import INIT, MEMORY
from support.process import begun_at


def test_every_command_outwaits_a_slow_start_and_says_why_only_on_a_terminal(bare_world):
    job = bare_world.gpu_job(2 * GIB)
    # Longer than a running driver may be silent, and than its helper gets for an answer.
    bare_world.driver.delay(INIT, 5500)
    # Or probe's context, made just as the wait ends, could be in the first sample.
    bare_world.driver.context_bytes = 0
    commands = ["-n", 1], ["fit", "1G"], ["explain", job.pid], ["probe"], ["run", "--", "sleep", 0.1]
    on_terminals = [bare_world.pty(*command) for command in commands]
    in_script = bare_world.start("--format", "json", "-n", 2, "-d", 0.01)
    screen = bare_world.tmux(size=(160, 24))
    screen.wait_for("waiting for the NVIDIA driver to start", "persistence mode")
    screen.wait_for("H100", "train.py")
    for command, terminal in zip(commands, on_terminals):
        result = terminal.wait()
        assert result.status == 0 and "not answering" not in result.stdout, command
        assert result.stdout.count("persistence mode") == 1, command
    result = in_script.wait()
    assert (result.status, result.stderr) == (0, "")
    first, second = result.samples()
    # The first sample is dated when its figures were read, not when the wait began.
    assert first["gpus"][0]["used_bytes"] == 2 * GIB and begun_at(second) - begun_at(first) < 5.5
    assert len(bare_world.driver.init_pids()) == len(commands) + 2


def test_the_timeout_bounds_the_wait_and_is_named(bare_world):
    job = bare_world.job()
    bare_world.driver.hang(INIT)
    for command in ["-n", 1], ["fit", "1G"]:
        result = bare_world.run("--timeout", "200ms", *command)
        assert result.status == 3 and "did not start within 0.2s (see --timeout)" in result.stderr
    assert bare_world.run("--timeout", 0.2, "explain", job.pid).status == 0
    result = bare_world.run("run", "--timeout", 0.2, "--", "sh", "-c", "exit 7")
    assert result.status == 7 and "did not start" in result.stderr


def test_a_start_that_outlasts_the_timeout_is_not_begun_again(bare_world):
    stall = bare_world.driver.stall(INIT)
    stream = bare_world.stream("--timeout", 0.1)
    assert stream.nth_from_now(5)["driver"]["state"] == "unresponsive"
    stall.lift()
    stream.until(lambda sample: sample["gpus"])
    assert len(bare_world.driver.init_pids()) == 1


def test_probe_waits_for_a_slow_answer(world):
    world.gpu.delay(MEMORY, 800, after=2)
    gpu, = world.run("probe", "--format", "json").json()["gpus"]
    assert gpu["nvml_free_bytes"] == gpu["cuda_free_bytes"]
