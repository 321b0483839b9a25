"""Every build offers all that interface-0.1.toml lists. It may offer more."""

import re
import resource
import signal
import tomllib
from pathlib import Path

import pytest
import situations
from support.common import GIB, MIB, wait_until
from support.driver import FOREVER, INIT, Code
from support.job import Job
from support.on_time import probe_on_time, repeat_if_late
from support.process import by_pid, parse_json

RELEASED = tomllib.loads((Path(__file__).parent / "interface-0.1.toml").read_text())
OPTIONS = RELEASED["options"]
COLUMNS = RELEASED["columns"]
STATUSES = RELEASED["exit_statuses"]


def check_usage(world, command, *arguments):
    """With --help, gpumemtop checks the command line and then does nothing else."""
    return world.run(*([] if command == "watch" else [command]), *arguments, "--help")


def assert_accepted(world, command, *arguments):
    result = check_usage(world, command, *arguments)
    assert (result.status, result.stderr) == (0, ""), (command, arguments)
    assert result.stdout.startswith("Usage:"), (command, arguments)


def spellings(name, command):
    """Each way to give the option, as a list of arguments."""
    option = OPTIONS[name]
    flags = [f"--{name}", *([f"-{option['letter']}"] if "letter" in option else [])]
    if "values" not in option:
        return [[flag] for flag in flags] + [[f"--{name}={value}"] for value in RELEASED["flag_values"]]
    values = option["values"] + option.get("more_values", {}).get(command, [])
    return [[flag, values[0]] for flag in flags] + [[f"--{name}={value}"] for value in values]


def test_help_does_not_hide_a_wrong_command_line(bare_world):
    """Or the tests that rely on `check_usage` could not fail."""
    for wrong in ["bogus"], ["watch", "--bogus"], ["watch", "--units=bogus"], ["probe", "--tree"]:
        assert check_usage(bare_world, *wrong).status == STATUSES["wrong_usage"], wrong


def test_help_names_every_command_and_pairs_every_option_with_its_letter(bare_world):
    text = bare_world.run("help").stdout
    assert set(RELEASED["commands"]) - {"watch"} <= set(re.findall(r"gpumemtop (\w+)", text))
    letters = {name: letter for letter, name in re.findall(r"^ +(?:-(\w), )?--([\w-]+)", text, re.M)}
    assert set(OPTIONS) <= set(letters)
    released_letters = {name: option["letter"] for name, option in OPTIONS.items() if "letter" in option}
    assert {name: letters[name] for name in released_letters} == released_letters


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_accepts_its_options_with_all_their_values(bare_world, command):
    for name, option in OPTIONS.items():
        if command not in option["commands"]:
            continue
        if name == "format":
            # Only the last --format is checked against the command.
            for spelling in spellings(name, command):
                assert_accepted(bare_world, command, *spelling)
        else:
            assert_accepted(bare_world, command, *sum(spellings(name, command), []))


def test_the_settings_file_accepts_every_setting(bare_world):
    lines = [spelling[0] for name, option in OPTIONS.items() if option.get("setting")
             for spelling in spellings(name, "watch") if len(spelling) == 1 and spelling[0].startswith("--")]
    terminal = bare_world.pty("--config", bare_world.new_file("\n".join(lines)))
    wait_until(lambda: b"COMMAND" in terminal.stdout.data or terminal.poll() is not None, "the live view")
    assert terminal.poll() is None, terminal.wait().stdout


def test_every_key_of_the_live_view_is_listed(bare_world):
    text = bare_world.run("--list-keys").stdout
    listed = {key for line in text.splitlines() for key in line.split("\t")[0].split()}
    assert set(RELEASED["keys"]) <= listed
    assert set(RELEASED["more_keys"]) <= set(re.findall(r"\w+", text))


def test_every_column_is_listed_and_answers_to_each_of_its_names(bare_world):
    assert set(COLUMNS) <= set(re.findall(r"^\w+", bare_world.run("--list-columns").stdout, re.M))
    names = [name for key, column in COLUMNS.items() for name in (key, *column.values())]
    assert_accepted(bare_world, "watch", "--columns", ",".join(names), *(f"--sort={name}" for name in names))


def csv_header(world, *arguments):
    return world.run("-n", 1, "--format", "csv", *arguments).stdout.splitlines()[0].split(",")


def test_every_column_keeps_its_name_in_csv(bare_world):
    csv_names = [column["csv"] for column in COLUMNS.values() if "csv" in column]
    assert csv_header(bare_world, "--columns", ",".join(COLUMNS)) == ["time", *csv_names]


@pytest.mark.parametrize("table, fields", RELEASED["csv"].items(), ids=list(RELEASED["csv"]))
def test_a_csv_header_starts_with_the_released_fields(bare_world, table, fields):
    assert csv_header(bare_world, "--table", table)[:len(fields)] == fields


IS_OF_TYPE = {
    "integer": lambda value: type(value) is int,
    "number": lambda value: type(value) in (int, float),
    "boolean": lambda value: type(value) is bool,
    "string": lambda value: type(value) is str,
    "time": lambda value: re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", str(value)),
}


def check_type(value, released_type, key):
    """Returns the keys, such as Gpu.uuid, that had a plain value to check; null and [] have none."""
    if value is None:
        return set()
    if isinstance(released_type, list):
        assert isinstance(value, list), f"{key} is no array"
        return {checked for item in value for checked in check_type(item, released_type[0], key)}
    if released_type in IS_OF_TYPE:
        assert IS_OF_TYPE[released_type](value), f"{key} is {value!r}, which is no {released_type}"
        return {key}
    checked = set()
    for name, member_type in RELEASED["json"][released_type].items():
        assert name in value, f"{released_type}.{name} is missing"
        checked |= check_type(value[name], member_type, f"{released_type}.{name}")
    return checked


def plain_keys(released_type, key):
    """All that `check_type` can return."""
    if isinstance(released_type, list):
        return plain_keys(released_type[0], key)
    if released_type in IS_OF_TYPE:
        return {key}
    return {each for name, member_type in RELEASED["json"][released_type].items()
            for each in plain_keys(member_type, f"{released_type}.{name}")}


def assert_keys_and_types(documents, released_type):
    """Every document has every key, and each key has a value in at least one of them."""
    checked = {key for document in documents for key in check_type(document, released_type, released_type)}
    assert plain_keys(released_type, released_type) - checked == set(), "these never had a value"


@pytest.fixture
def job(world):
    """A job of which all is known: it is on a MIG instance and in a named pod, and has every limit."""
    pod = situations.CGROUP_PATHS["kubernetes"]
    limit = {"memory.max": f"{GIB}\n", "memory.current": f"{MIB}\n", "memory.stat": "inactive_file 0\n"}
    world.cgroups({f".{pod}/{name}": content for name, content in limit.items()}, own=pod)
    world.replace_folder("/var/log", {f"containers/train-0_ml_main-{situations.CONTAINER_ID}.log": ""})
    job = world.gpu_job(GIB, on=world.gpu.add_instance(3))
    job.limit(resource.RLIMIT_AS, 100 * GIB)
    world.replace_file(f"/proc/{job.pid}/cgroup", f"0::{pod}\n")
    return job


def sample_of_growth(world, *arguments):
    job = world.gpu_job()
    with world.driver.atomically():
        for reading in range(1, 500):
            world.gpu.spike(16 * MIB, pid=job.pid, after=reading, times=FOREVER)

    def both_grow(sample):
        job.touch(MIB)
        row = by_pid(sample)[job.pid]
        return row["rss_growth_bytes_per_second"] and row["gpu_growth_bytes_per_second"] and (
            sample["gpus"][0]["seconds_to_full"])

    stream = world.stream(*arguments)
    sample = stream.until(both_grow)
    stream.stop()
    return sample


def sample_of_trouble(world, *arguments):
    """A dead process with a holder, unattributed memory with a suspect, and a lost GPU."""
    dead = world.gpu_job()
    dead.fork()
    dead.kill()
    world.gpu_job().manage(8 * GIB)
    world.gpu.unattributed = 8 * GIB
    world.driver.add_gpu().lose()
    return world.sample(*arguments)


@repeat_if_late
def sample_of_an_end(world, arguments):
    return situations.end_at_a_new_peak(world, "--format", "json", *arguments).samples()[-1]


def test_a_sample_keeps_its_keys_and_their_types(make_world, world, job):
    grouped = "--group-by", "container"
    samples = [world.sample(*grouped), sample_of_growth(make_world(), *grouped),
               sample_of_trouble(make_world(), *grouped), sample_of_an_end(arguments=grouped)]
    world.driver.fail(INIT, Code.VERSION_MISMATCH)
    samples.append(world.sample(*grouped, status=3))
    assert_keys_and_types(samples, "Sample")
    assert {sample["schema"] for sample in samples} == {1}


def test_explain_keeps_its_keys_their_types_and_the_names_of_its_parts(world, job):
    explanation = world.run("explain", job.pid, "--format", "json").json()
    assert_keys_and_types([explanation], "Explanation")
    assert set(RELEASED["words"]["explain_part"]) <= {part["name"] for part in explanation["parts"]}


def test_fit_keeps_its_keys_and_their_types(world, job):
    assert_keys_and_types([world.run("fit", "1G", "--format", "json").json()], "Fit")


@repeat_if_late
def test_probe_keeps_its_keys_and_their_types(world):
    too_full_for_a_context = world.driver.add_gpu()
    too_full_for_a_context.unattributed = too_full_for_a_context.free_bytes
    with_figures = probe_on_time(world.run("probe", "--format", "json").json())
    world.driver.set_gpus(0)
    with_error = world.run("probe", "--format", "json").json()
    assert_keys_and_types([with_figures, with_error], "Probe")


def test_run_keeps_its_keys_and_their_types(world):
    job = Job(world)
    process = world.start("run", "--format", "json", "--", *job.command)
    world.gpu.list_process(job.attach().pid, GIB)
    world.driver.wait_for_readings(4)
    job.kill()
    results = process.wait(), world.run("run", "--format", "json", "--", "true")
    assert_keys_and_types([parse_json(result.stderr) for result in results], "Run")


@pytest.mark.parametrize("subject, word", [(subject, word) for subject, words in RELEASED["words"].items()
                                           for word in words if subject != "explain_part"])
@repeat_if_late
def test_a_situation_keeps_its_word(world, subject, word):
    assert getattr(situations, subject)(world, word) == word


def test_every_metric_is_a_gauge_with_the_same_labels(world, job):
    text = world.run("--format", "prometheus").stdout
    labels = {name: re.findall(r'(\w+)="', rest) for name, rest in re.findall(r"^(\w+)(.*) \S+$", text, re.M)}
    assert {name: labels.get(name) for name in RELEASED["metrics"]} == RELEASED["metrics"]
    assert set(RELEASED["metrics"]) <= set(re.findall(r"^# TYPE (\w+) gauge$", text, re.M))


@pytest.mark.parametrize("outcome, arguments", [
    ("success", []), ("success", ["fit", "1G"]), ("success", ["probe"]), ("success", ["run", "true"]),
    ("failure_at_run_time", ["replay", "absent"]), ("failure_at_run_time", ["explain", 4194305]),
    ("failure_at_run_time", ["-n", 1, "--output", "absent/log"]),
    ("nothing_fits", ["fit", "1T"]),
    ("wrong_usage", ["--bogus"]), ("wrong_usage", ["explain"]), ("wrong_usage", ["fit", "20"]),
    ("wrong_usage", ["probe", "0"]), ("wrong_usage", ["replay"]),
    ("run_fails", ["run", "--output", "absent/log", "true"]),
    ("run_is_used_wrongly", ["run"]), ("run_is_used_wrongly", ["run", "--bogus", "true"]),
    ("command_cannot_be_run", ["run", "/dev/null"]),
    ("command_is_not_found", ["run", "./absent"]),
], ids=str)
def test_an_outcome_keeps_its_exit_status(bare_world, outcome, arguments):
    assert bare_world.run(*arguments).status == STATUSES[outcome]


@pytest.mark.parametrize("arguments", [["-n", 1], ["fit", "1G"], ["probe"]], ids=str)
def test_having_no_gpu_figures_keeps_its_exit_status(bare_world, arguments):
    bare_world.driver.set_gpus(0)
    assert bare_world.run(*arguments).status == STATUSES["no_gpu_figures"]


def test_the_ends_of_batch_mode_keep_their_exit_statuses(bare_world):
    terminated, abandoned = bare_world.stream(delay=3600), bare_world.stream(delay=3600)
    terminated.next()
    assert terminated.stop(signal.SIGTERM).status == STATUSES["batch_mode_is_terminated"]
    abandoned.next()
    abandoned.stdout.close()
    assert abandoned.wait().status == STATUSES["batch_mode_loses_its_reader"]


def test_run_ends_as_its_command_did(bare_world):
    assert bare_world.run("run", "sh", "-c", "exit 42").status == 42
    assert bare_world.run("run", "sh", "-c", "kill -USR1 $$").status == -signal.SIGUSR1
