"""The colours of a dark and of a light terminal."""

from typing import NamedTuple

from .ansi import Color, Rgb, Style

CUBE_LEVELS = 0, 95, 135, 175, 215, 255
DIM_STRENGTH = 0.6


def from_hex(text: str) -> Rgb:
    red, green, blue = bytes.fromhex(text)
    return red, green, blue


class Theme(NamedTuple):
    foreground: Rgb
    background: Rgb
    basic_colors: str  # the first 16, in hex

    def rgb(self, color: Color, default: Rgb) -> Rgb:
        if not isinstance(color, int):
            return color or default
        if color < 16:
            return from_hex(self.basic_colors.split()[color])
        if color < 232:
            red, green, blue = (CUBE_LEVELS[(color - 16) // step % 6] for step in (36, 6, 1))
            return red, green, blue
        grey = 8 + 10 * (color - 232)
        return grey, grey, grey

    def ink_and_paper(self, style: Style) -> tuple[Rgb, Rgb]:
        ink, paper = self.rgb(style.foreground, self.foreground), self.rgb(style.background, self.background)
        if style.reverse:
            ink, paper = paper, ink
        if style.dim:
            red, green, blue = (round(back + DIM_STRENGTH * (fore - back)) for fore, back in zip(ink, paper))
            ink = red, green, blue
        return ink, paper


THEMES = {
    "dark": Theme(from_hex("d4d4d4"), from_hex("1e1e1e"),
                  "000000 cd3131 0dbc79 e5e510 2472c8 bc3fbc 11a8cd e5e5e5 "
                  "666666 f14c4c 23d18b f5f543 3b8eea d670d6 29b8db ffffff"),
    "light": Theme(from_hex("333333"), from_hex("ffffff"),
                   "000000 cd3131 00bc00 949800 0451a5 bc05bc 0598bc 555555 "
                   "666666 cd3131 14ce14 b5ba00 0451a5 bc05bc 0598bc a5a5a5"),
}
