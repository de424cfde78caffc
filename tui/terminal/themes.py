"""The app's dark and light themes. Their greys are near neutral, so they survive 256 colours."""

from textual.theme import Theme

from optplay.tui.draw.palette import Look


def _theme(name: str, look: Look, accent: str, **colors: str) -> Theme:
    background, muted = f"#{look.background:06x}", f"#{look.muted:06x}"
    return Theme(
        name=name,
        dark=look.dark,
        primary=look.css(0),
        secondary=look.css(6),
        accent=accent,
        success=look.css(2),
        warning=look.css(1),
        background=background,
        foreground=colors["foreground"],
        surface=colors["surface"],
        panel=colors["panel"],
        error=colors["error"],
        variables={
            "border": look.css(0),
            "border-blurred": f"#{look.faint:06x}",
            "text-muted": muted,
            "block-cursor-background": look.css(0),
            "block-cursor-foreground": background,
            "block-cursor-text-style": "bold",
            "footer-background": colors["surface"],
            "footer-key-foreground": accent,
            "scrollbar": f"#{look.faint:06x}",
            "scrollbar-background": background,
        },
    )


DARK = _theme(
    "optplay-dark",
    Look(dark=True),
    accent="#f5a623",
    foreground="#dfe2e8",
    surface="#1d2027",
    panel="#292d36",
    error="#ff6b6b",
)
LIGHT = _theme(
    "optplay-light",
    Look(dark=False),
    accent="#b34700",
    foreground="#22252b",
    surface="#efefec",
    panel="#e2e3e2",
    error="#c62828",
)
