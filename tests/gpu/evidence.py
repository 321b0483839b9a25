"""Keeps the figures and screens that the checks saw, in files that are written as they come."""

from pathlib import Path

from support.common import MIB
from support.terminal import Tmux


class Evidence:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.figures = folder / "figures.txt"
        self.screens = folder / "screens.txt"
        self.colored_screens = folder / "screens.ansi"
        for file in self.figures, self.screens, self.colored_screens:
            file.write_text("")

    def note(self, line: str) -> None:
        append(self.figures, f"{line}\n")

    def compare(self, subject: str, ours: int | None, source: str, theirs: float,
                within: float = 0) -> list[str]:
        """Notes two sizes in bytes. Returns the note if they differ by more than `within`, else nothing."""
        shown = "unknown" if ours is None else f"{ours / MIB:,.2f}"
        line = f"{subject}: {shown} MiB; {source} {theirs / MIB:,.2f}"
        agree = ours is not None and abs(ours - theirs) <= within
        self.note(line if agree else f"{line}  DIFFERENT")
        return [] if agree else [f"{line} ({ours} and {theirs:.0f} bytes)"]

    def text(self, title: str, text: str) -> None:
        append(self.screens, f"--- {title}\n{text.rstrip()}\n\n")

    def screen(self, title: str, terminal: Tmux) -> None:
        self.text(title, terminal.screen())
        append(self.colored_screens, f"--- {title}\n{terminal.screen(colors=True)}\x1b[0m\n")


def append(path: Path, text: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(text)
