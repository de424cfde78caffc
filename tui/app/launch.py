"""Opening the full-screen app from a command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from optplay.scenarios.live.trainer import Trainer
from optplay.tui.output import Printer

if TYPE_CHECKING:
    from optplay.tui.app.frame import Opening


def launch(
    opening: "Opening",
    ascii: bool,
    out: Path | None = None,
    workers: int | None = None,
    trainer: Trainer | None = None,
) -> None:
    """Run the app to its end. Check the input first: an error belongs on the command line.

    A `trainer` made before that check loads on another core meanwhile.
    """
    from optplay.tui.app.frame import OptplayApp

    app = OptplayApp(opening, ascii, out, workers, trainer)
    app.run()
    for line in app.last_words:
        Printer(ascii).aside(line)
    sys.exit({1: 3}.get(app.return_code or 0, app.return_code))  # 1 means a failed expectation
