"""What each ink looks like in a theme."""

from dataclasses import dataclass
from functools import cache

from textual.color import Color, Gradient

from laya_tui.terminal.theme import DARK, LIGHT

SHADES = 12  # along the snake: `body0` is at the neck


@dataclass(frozen=True, slots=True)
class Paint:
    colour: str
    background: str
    bold: bool


@cache
def colours(dark: bool) -> dict[str, str]:
    theme = DARK if dark else LIGHT
    names = ("primary", "secondary", "accent", "success", "warning", "error", "background", "surface")
    named = {name: Color.parse(getattr(theme, name)) for name in (*names, "foreground")}
    text, ground = named.pop("foreground"), named["background"]
    body = Gradient.from_colors(named["accent"], named["primary"], named["secondary"].blend(ground, 0.3))
    named |= {
        "text": text,
        "muted": text.blend(ground, 0.4),
        "panel": text.blend(ground, 0.86),
        "border": text.blend(ground, 0.77),
        "glow": named["warning"].blend(ground, 0.55),
        "head": named["accent"].blend(
            Color(255, 255, 255) if dark else Color(0, 0, 0), 0.75 if dark else 0.6
        ),
        "food": named["warning"].blend(named["error"], 0.3),  # red would mean wrong
        "spark": named["secondary"].blend(ground, 0.4),
        "trap": named["error"].blend(ground, 0.68 if dark else 0.75),
        "route": named["success"].blend(ground, 0.35),
        "trail": named["success"].blend(ground, 0.6),  # the route, where it is a whole cell wide
        **{f"body{shade}": body.get_color(shade / (SHADES - 1)) for shade in range(SHADES)},
    }
    return {name: colour.hex6 for name, colour in named.items()}


@cache
def paint_of(ink: str, dark: bool = True) -> Paint:
    """An ink is `[bold] COLOUR [on COLOUR]`, each a name of `colours` or `#rrggbb`."""
    named = colours(dark)
    colour, _, background = ink.removeprefix("bold ").partition(" on ")
    colour, background = (
        name if name[0] == "#" else named[name] for name in (colour, background or "background")
    )
    return Paint(colour, background, ink.startswith("bold "))
