"""Draws a screen, and saves it on each background."""

# mypy: disable-error-code="import"

from pathlib import Path

from PIL import Image

from .ansi import Cell, parse
from .glyphs import BASELINE, HEIGHT, WIDTH, glyph
from .themes import THEMES, Theme

MARGIN = 12
UNDERLINE_TOP = BASELINE + 3


def draw(rows: list[list[Cell]], columns: int, theme: Theme) -> Image.Image:
    picture = Image.new("RGB", (columns * WIDTH + 2 * MARGIN, len(rows) * HEIGHT + 2 * MARGIN),
                        theme.background)
    for number, row in enumerate(rows):
        for cell in row:
            ink, paper = theme.ink_and_paper(cell.style)
            left, top = MARGIN + cell.column * WIDTH, MARGIN + number * HEIGHT
            right = left + cell.width * WIDTH
            box = left, top, right, top + HEIGHT
            picture.paste(paper, box)
            picture.paste(ink, box, glyph(cell.text, cell.width, cell.style.bold))
            if cell.style.underline:
                picture.paste(ink, (left, top + UNDERLINE_TOP, right, top + UNDERLINE_TOP + 1))
    return picture


def save_pictures(screen: str, stem: Path, *, columns: int = 0, palette: bool = False) -> None:
    """Writes STEM-dark.png and STEM-light.png, at least `columns` wide. A palette makes them smaller."""
    rows = parse(screen)
    columns = max([columns, *(row[-1].column + row[-1].width for row in rows if row)])
    for name, theme in THEMES.items():
        picture = draw(rows, columns, theme)
        if palette:
            picture = picture.quantize(256, Image.MEDIANCUT, dither=Image.NONE)
        path = f"{stem}-{name}.png"
        picture.save(path, optimize=palette)
        print(path)
