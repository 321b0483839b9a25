"""The shape of each character, as a mask. Blocks and Braille are drawn here, as terminals draw them."""

# mypy: disable-error-code="import"

import functools

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT, BASELINE, FONT_SIZE = 12, 24, 19, 20
NO_SUCH_LETTER = "\U0010ffff"

# Left, top, right and bottom, in eighths of the cell.
Box = tuple[int, int, int, int]
UPPER_LEFT, UPPER_RIGHT, LOWER_LEFT, LOWER_RIGHT = (0, 0, 4, 4), (4, 0, 8, 4), (0, 4, 4, 8), (4, 4, 8, 8)
BLOCKS: dict[str, list[Box]] = {
    **{letter: [(0, 7 - number, 8, 8)] for number, letter in enumerate("▁▂▃▄▅▆▇█")},
    **{letter: [(0, 0, 1 + number, 8)] for number, letter in enumerate("▏▎▍▌▋▊▉")},
    "▀": [(0, 0, 8, 4)], "▔": [(0, 0, 8, 1)], "▐": [(4, 0, 8, 8)], "▕": [(7, 0, 8, 8)],
    "▘": [UPPER_LEFT], "▝": [UPPER_RIGHT], "▖": [LOWER_LEFT], "▗": [LOWER_RIGHT],
    "▚": [UPPER_LEFT, LOWER_RIGHT], "▞": [UPPER_RIGHT, LOWER_LEFT],
    "▙": [UPPER_LEFT, LOWER_LEFT, LOWER_RIGHT], "▛": [UPPER_LEFT, UPPER_RIGHT, LOWER_LEFT],
    "▜": [UPPER_LEFT, UPPER_RIGHT, LOWER_RIGHT], "▟": [UPPER_RIGHT, LOWER_LEFT, LOWER_RIGHT],
}
SHADES = {"░": 64, "▒": 128, "▓": 192}
# The column and row of the dot for each bit.
BRAILLE_DOTS = (0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)


def block(letter: str) -> Image.Image:
    mask = Image.new("L", (WIDTH, HEIGHT))
    for left, top, right, bottom in BLOCKS[letter]:
        mask.paste(255, (left * WIDTH // 8, top * HEIGHT // 8, right * WIDTH // 8, bottom * HEIGHT // 8))
    return mask


def braille(letter: str) -> Image.Image:
    mask = Image.new("L", (WIDTH, HEIGHT))
    for bit, (column, row) in enumerate(BRAILLE_DOTS):
        if ord(letter) >> bit & 1:
            left, top = column * WIDTH // 2 + 1, row * HEIGHT // 4 + 1
            ImageDraw.Draw(mask).ellipse((left, top, left + 3, top + 3), fill=255)
    return mask


@functools.cache
def font(name: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"{name}.ttf", FONT_SIZE)


def from_font(text: str, width: int, name: str) -> Image.Image:
    mask = Image.new("L", (width * WIDTH, HEIGHT))
    ImageDraw.Draw(mask).text((mask.width // 2, BASELINE), text, fill=255, font=font(name), anchor="ms")
    return mask


def box_line(letter: str) -> Image.Image:
    """The font's lines fade at the edges. Without those, they meet their neighbours."""
    mask = from_font(letter, 1, "DejaVuSansMono")
    return mask.resize(mask.size, Image.NEAREST, box=(1, 1, WIDTH - 1, HEIGHT - 1))


@functools.cache
def glyph(text: str, width: int, bold: bool) -> Image.Image:
    if text in BLOCKS:
        return block(text)
    if text in SHADES:
        return Image.new("L", (WIDTH, HEIGHT), SHADES[text])
    if "\u2800" <= text[0] <= "\u28ff":
        return braille(text[0])
    if "\u2500" <= text[0] <= "\u257f":
        return box_line(text[0])
    weight = "-Bold" if bold else ""
    mask = from_font(text, width, f"DejaVuSansMono{weight}")
    is_missing = mask.tobytes() == from_font(NO_SUCH_LETTER, width, f"DejaVuSansMono{weight}").tobytes()
    return from_font(text, width, f"DejaVuSans{weight}") if is_missing else mask
