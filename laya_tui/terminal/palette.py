"""The colours of text that is drawn with Rich."""

from dataclasses import dataclass, fields, replace


@dataclass(frozen=True)
class Palette:
    """Rich styles. The defaults are the terminal's own colours."""

    text: str = "default"
    muted: str = "bright_black"
    primary: str = "blue"
    accent: str = "cyan"
    good: str = "green"
    warning: str = "yellow"
    bad: str = "red"
    track: str = "default"


def faded(palette: Palette) -> Palette:
    """Return dimmer colours, for answers that are out of date."""
    return replace(
        palette, **{each.name: f"dim {palette.muted}" for each in fields(palette) if each.name != "track"}
    )
