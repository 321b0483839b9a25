"""The man page, --help and the completions keep in step with the program's own tables."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.common import PRODUCT

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "man/gpumemtop.1").read_text()
COMPLETIONS = ROOT / "packaging/completions"


def section(name):
    return re.search(rf"(?ms)^\.Sh {name}$(.*?)^\.Sh ", MANUAL)[1]


def options_of(world):
    return set(re.findall(r"(?m)^  (?:-(\w), | {4})--([a-z-]+)", world.run("--help").stdout))


def first_fields(world, option, separator):
    return {line.split(separator)[0] for line in world.run(option).stdout.splitlines()}


def keys_within(value):
    if isinstance(value, list):
        return {key for item in value for key in keys_within(item)}
    return {*value, *keys_within(list(value.values()))} if isinstance(value, dict) else set()


def documented_json_keys():
    """The words that the subsections on JSON mark up with Cm."""
    subsections = re.findall(r"(?ms)^\.Ss JSON.*?(?=^\.Ss |\Z)", section("FORMATS"))
    marked_up = re.findall(r"(?m)^\.(?:It )?Cm (.*)$", "".join(subsections))
    return set(re.findall(r"\w+", " ".join(marked_up)))


def test_the_manual_has_exactly_the_options(bare_world):
    documented = set(re.findall(r"(?m)^\.It (?:Fl (\w) , )?Fl -([a-z-]+)", section("OPTIONS")))
    assert ("b", "batch") in documented
    assert documented == options_of(bare_world)


def test_the_manual_has_exactly_the_columns(bare_world):
    documented = set(re.findall(r"(?m)^\.It Cm (\w+)$", section("COLUMNS")))
    assert documented == first_fields(bare_world, "--list-columns", " ")


def test_the_manual_has_exactly_the_keys(bare_world):
    labels = re.findall(r"(?m)^\.It Ic (.*)$", section("KEYS"))
    documented = {label.replace("\\&", "").replace("\\e", "\\") for label in labels}
    assert documented == first_fields(bare_world, "--list-keys", "\t")


@pytest.mark.parametrize("arguments", [
    ["-n", "1", "--group-by", "user"], ["explain"], ["fit", "1G"], ["probe"],
    ["run", "--output", "/dev/stdout", "true"],
], ids=lambda words: words[0])
def test_the_manual_names_every_json_key(bare_world, arguments):
    job = bare_world.job()
    bare_world.gpu.list_process(job.pid, 1 << 30)
    result = bare_world.run("--format", "json", *arguments, *([job.pid] if arguments == ["explain"] else []))
    assert keys_within(json.loads(result.stdout)) - documented_json_keys() == set()


def test_the_manual_names_every_json_key_of_a_report(bare_world):
    found = bare_world.run("report", ROOT / "tests/data/demo.jsonl", "--format", "json").json()
    assert "holders" in keys_within(found) and keys_within(found) - documented_json_keys() == set()


def test_help_fits_two_screens_and_ends_with_examples(bare_world):
    lines = bare_world.run("--help").stdout.splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 80
    assert "Examples:" in lines[-8:]


def test_a_commands_help_lists_only_its_options(bare_world):
    text = bare_world.run("probe", "--help").stdout
    assert "Options of probe:" in text and "--timeout" in text and "--sort" not in text
    assert "prometheus" not in text


def bash_offers(*words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gpumemtop; echo "${COMPREPLY[@]}"'
    command = ["bash", "-c", script, COMPLETIONS / "gpumemtop.bash", PRODUCT, *words]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())


def test_bash_completes_every_option(bare_world):
    assert bash_offers("--") == {f"--{name}" for _, name in options_of(bare_world)}


def test_bash_knows_which_options_take_a_value(bare_world):
    lines = re.findall(r"(?m)^  (?:(-\w), | {4})(--[a-z-]+)( [A-Z])?", bare_world.run("--help").stdout)
    takes_value = {flag: bool(value) for *flags, value in lines for flag in flags if flag}
    assert takes_value["-d"] and not takes_value["--batch"]
    assert {flag: "probe" not in bash_offers(flag, "probe") for flag in takes_value} == takes_value


@pytest.mark.parametrize("words, offered", [
    (["r"], {"run", "replay", "report"}),
    (["--format", "p"], {"prometheus"}),
    (["--format", "=", "c"], {"csv"}),
    (["fit", "--format", ""], {"text", "json"}),
    (["fit", "--co"], {"--count"}),
    (["replay", "--co"], {"--columns", "--config"}),
    (["--columns", "pid,gpu_p"], {"pid,gpu_peak"}),
    (["--columns", "+ps"], {"+pss"}),
    (["--delay", ""], set()),
    (["--tree", "="], {"yes", "no"}),
    (["replay", "lr", "="], set()),
    (["-bo", "gpu_p"], {"gpu_peak"}),
    (["run", "--", "mktem"], {"mktemp"}),
    (["run", "--poll", "0.1", "mktem"], {"mktemp"}),
    (["run", "--poll", "=", "0.1", "mktem"], {"mktemp"}),
    (["run", "python3", "--"], set()),
    (["-F", "run", "--tre"], {"--tree"}),
])
def test_bash_completes_values(words, offered):
    assert bash_offers(*words) == offered


def test_zsh_completion_has_exactly_the_options(bare_world):
    known = set(re.findall(r"--([a-z][a-z-]+)", (COMPLETIONS / "_gpumemtop").read_text()))
    assert known == {name for _, name in options_of(bare_world)}


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
def test_zsh_completes_in_a_real_shell(bare_world):
    screen = bare_world.tmux("-f", program="zsh", size=(200, 24))
    screen.type(f"fpath=({COMPLETIONS} $fpath); path=({PRODUCT.parent} $path); "
                "autoload compinit; compinit -uD; echo re''ady\n")
    screen.wait_for("ready")
    for typed, completed in [("--gro", "--group-by="), ("--columns pid,gpu_p", "pid,gpu_peak"),
                             ("expl", "gpumemtop explain"), ("run -- mktem", "mktemp"),
                             ("fit 20G --co", "20G --count="), ("replay --so", "replay --sort=")]:
        screen.keys("C-u")
        screen.type(f"gpumemtop {typed}\t")
        screen.wait_for(completed)
