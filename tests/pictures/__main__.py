"""Turns terminal screens into PNG files, on a dark and on a light background."""

import argparse
import os
import shutil
import sys
from pathlib import Path

from support.common import BUILD, Unavailable
from support.shared_server import USERS

from . import capture
from .capture import Size
from .render import save_pictures

SERVER_SIZES = [Size(80, 24), Size(120, 35), Size(200, 50)]
REPLAY_SIZES = [Size(120, 30)]
# Long enough for the notebooks to count as idle.
SERVER_SECONDS = 16


def size(text: str) -> Size:
    columns, rows = map(int, text.split("x"))
    if min(columns, rows) < 1:
        raise ValueError(text)
    return Size(columns, rows)


def program(text: str) -> str:
    """An absolute path, since it will run in another folder."""
    found = shutil.which(text)
    if not found:
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return os.path.abspath(found)


def make_parser() -> argparse.ArgumentParser:
    saving = argparse.ArgumentParser(add_help=False)
    saving.add_argument("--output", type=Path, default=BUILD / "pictures", metavar="FOLDER")
    saving.add_argument("--name", help="what the files' names start with")
    capturing = argparse.ArgumentParser(add_help=False, parents=[saving])
    capturing.add_argument("--size", type=size, action="append", metavar="COLUMNSxROWS", help="repeatable")
    capturing.add_argument("--keys", type=str.split, default=[],
                           help="to press last, by tmux's names: 'Down Down Enter'")

    parser = argparse.ArgumentParser("pictures", description=__doc__,
                                     epilog="Arguments after -- go to the program that is captured.")
    commands = parser.add_subparsers(dest="command", required=True)
    render = commands.add_parser("render", parents=[saving], help="a file from tmux capture-pane -e -p -N")
    render.add_argument("file", type=Path)
    server = commands.add_parser("server", parents=[capturing], help="a viewer on the stand-in shared server")
    server.add_argument("--wait", type=float, default=SERVER_SECONDS, help="seconds (%(default)s)")
    server.add_argument("--user", choices=USERS, help="who is looking; by default root")
    server.add_argument("--program", type=program, help="to run instead of gpumemtop")
    replay = commands.add_parser("replay", parents=[capturing], help="one sample of a log, with a palette")
    replay.add_argument("file", type=Path)
    replay.add_argument("sample", type=int, help="counted from 1")
    return parser


def capture_screens(given: argparse.Namespace, arguments: list[str]) -> dict[Size, str]:
    if given.command == "server":
        return capture.of_server(given.size or SERVER_SIZES, arguments, given.keys, seconds=given.wait,
                                 program=given.program, user=given.user)
    count = len(given.file.read_bytes().splitlines())
    if not 1 <= given.sample <= count:
        sys.exit(f"pictures: {given.file} has samples 1 to {count}")
    return capture.of_replay(given.size or REPLAY_SIZES, arguments, given.keys, log=given.file,
                             sample=given.sample)


def make_pictures(given: argparse.Namespace, arguments: list[str]) -> None:
    given.output.mkdir(parents=True, exist_ok=True)
    if given.command == "render":
        save_pictures(given.file.read_text("utf-8"), given.output / (given.name or given.file.stem))
        return
    for each, screen in capture_screens(given, arguments).items():
        stem = given.output / f"{given.name or given.command}-{each}"
        Path(f"{stem}.ansi").write_text(screen, "utf-8")
        save_pictures(screen, stem, columns=each.columns, palette=given.command == "replay")


def main() -> None:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    try:
        make_pictures(make_parser().parse_args(words[:split]), words[split + 1:])
    except (Unavailable, OSError) as reason:
        sys.exit(f"pictures: {reason}")


if __name__ == "__main__":
    main()
