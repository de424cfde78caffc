"""What a tab is, and how it reaches the rest of the app.

A tab's module is named in `frame.TABS`, and is imported when the tab is first opened. Its
BINDINGS, and those of the widgets in it, feed the key bar (those with `show`), the help and the
palette, so each needs a description; a `tooltip` gives the help a longer one. The app itself
takes 1 to 4, ?, :, q, T and tab. Keys should be plain characters, enter or arrows.
"""

from typing import TYPE_CHECKING, ClassVar, cast

from textual.widget import Widget

if TYPE_CHECKING:
    from optplay.tui.app.frame import OptplayApp


class Tab(Widget):
    DEFAULT_CSS = "Tab { width: 1fr; height: 1fr; }"
    ABOUT: ClassVar[str] = ""  # a few sentences that open its help

    @property
    def optplay(self) -> "OptplayApp":
        return cast("OptplayApp", self.app)

    @property
    def is_showing(self) -> bool:
        return self.optplay.tab is self

    def status(self) -> str:
        """For the right end of the top line. Call `optplay.refresh_status()` when it changes."""
        return ""

    def opened(self) -> None:
        """Called each time the tab comes into view. It should focus one of its widgets."""

    def closed(self) -> None:
        """Called when another tab takes its place."""

    def clean_up(self) -> None:
        """Called once as the app ends, however it ends. `optplay.last_words` are then printed."""
