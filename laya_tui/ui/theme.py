"""The two colour themes that the workbench and Snake share."""

from textual.theme import Theme

DARK = Theme(
    name="laya-dark",
    dark=True,
    primary="#7aa2f7",
    secondary="#b69cf6",
    accent="#5fd7c4",
    success="#8fd07a",
    warning="#e9b962",
    error="#f47a8c",
    foreground="#d3d9ec",
    background="#14161f",
    surface="#1b1e2b",
    panel="#2a2f44",
)
LIGHT = Theme(
    name="laya-light",
    dark=False,
    primary="#2f5fc4",
    secondary="#7a4fc9",
    accent="#0b8574",
    success="#357a20",
    warning="#a3620a",
    error="#c22b47",
    foreground="#232738",
    background="#fafaf7",
    surface="#f0f0ec",
    panel="#dcdee6",
)
