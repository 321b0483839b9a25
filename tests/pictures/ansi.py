"""Reads what `tmux capture-pane -e -p -N` prints into rows of cells."""

import re
from dataclasses import dataclass, replace
from typing import Iterator, NamedTuple

from support.terminal import display_width

Rgb = tuple[int, int, int]
# One of the terminal's 256 colours, a true colour, or None for the default.
Color = int | Rgb | None

TOKEN = re.compile(r"\x1b\[(?P<codes>[\d;:]*)m|\x1b\].*?(?:\x1b\\|\x07)|(?P<letter>.)", re.DOTALL)
# Between these two, tmux prints the VT100's line-drawing characters as the letters that select them.
SHIFT_OUT, SHIFT_IN = "\x0e", "\x0f"
LINE_DRAWING = dict(zip("+,-.0`afghjklmnopqrstuvwxyz{|}~", "→←↑↓▮◆▒°±░┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"))


@dataclass(frozen=True)
class Style:
    foreground: Color = None
    background: Color = None
    bold: bool = False
    dim: bool = False
    underline: bool = False
    reverse: bool = False


class Cell(NamedTuple):
    text: str
    column: int
    width: int
    style: Style


def extended_color(codes: Iterator[str]) -> Color:
    """From what follows 38, 48 or 58."""
    if next(codes) == "5":
        return int(next(codes))
    return int(next(codes)), int(next(codes)), int(next(codes))


def apply_code(style: Style, code: str, following: Iterator[str]) -> Style:
    number = int(code.partition(":")[0] or 0)
    match number:
        case 0:
            return Style()
        case 1:
            return replace(style, bold=True)
        case 2:
            return replace(style, dim=True)
        case 22:
            return replace(style, bold=False, dim=False)
        case 4 | 24:
            return replace(style, underline=code not in ("24", "4:0"))
        case 7 | 27:
            return replace(style, reverse=number == 7)
        case 38 | 39:
            return replace(style, foreground=extended_color(following) if number == 38 else None)
        case 48 | 49:
            return replace(style, background=extended_color(following) if number == 48 else None)
        case 58 if ":" not in code:
            extended_color(following)  # The underline's own colour is not drawn.
    group, color = divmod(number, 10)
    if group in (3, 9):
        return replace(style, foreground=color + (8 if group == 9 else 0))
    if group in (4, 10):
        return replace(style, background=color + (8 if group == 10 else 0))
    return style


def add_letter(row: list[Cell], letter: str, style: Style) -> None:
    if width := display_width(letter):
        row.append(Cell(letter, row[-1].column + row[-1].width if row else 0, width, style))
    elif row:
        row[-1] = row[-1]._replace(text=row[-1].text + letter)


def parse(screen: str) -> list[list[Cell]]:
    """A style goes on from one line to the next."""
    rows: list[list[Cell]] = [[]]
    style, draws_lines = Style(), False
    for token in TOKEN.finditer(screen.removesuffix("\n")):
        letter = token["letter"]
        if token["codes"] is not None:
            codes = iter(token["codes"].split(";"))
            for code in codes:
                style = apply_code(style, code, codes)
        elif letter == "\n":
            rows.append([])
        elif letter in (SHIFT_OUT, SHIFT_IN):
            draws_lines = letter == SHIFT_OUT
        elif letter:
            add_letter(rows[-1], LINE_DRAWING.get(letter, letter) if draws_lines else letter, style)
    return rows
