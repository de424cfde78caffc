"""Moving a tab's replay on by hand, so that no frame depends on how fast the machine is."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from optplay.core.errors import InputError
from optplay.scenarios.export.subject import RaceSubject, SearchSubject, Show
from optplay.scenarios.live.playhead import Playhead
from optplay.scenarios.scenario import Cue
from optplay.tui.app.frame import OptplayApp


class Player(Protocol):
    playhead: Playhead

    @property
    def is_finished(self) -> bool: ...

    def pass_time(self, seconds: float) -> None: ...

    async def draw(self) -> None:
        """Bring every pane up to the playhead, waiting for whatever must be measured."""


async def _until(condition: Callable[[], object]) -> None:
    while not condition():
        await asyncio.sleep(0.002)


class RacePlayer:
    async def open(self, app: OptplayApp, subject: RaceSubject, replay: bool, show: Show) -> None:
        self.tab = tab = await app.show_tab("play")
        tab.ticks_by_itself = False
        if subject.reader and subject.scenario is subject.whole:
            if not subject.results().done:
                raise InputError(
                    f"{subject.reader.path} was interrupted; finish it with `optplay resume`"
                )
            tab.open_record(subject.reader.path, replay)
        else:
            tab.open(subject.scenario, replay)
        self.playhead = tab.playhead

        def is_trained() -> bool:
            if tab.trouble or app.return_code is not None:
                raise InputError(tab.trouble)
            if tab.feed.is_current:
                tab.feed.reach(self.playhead.steps + 1)
                show("training", tab.feed.ready / max(self.playhead.steps, 1))
            else:
                show("tuning lr", tab.feed.tuning or 0.0)
            return tab.feed.is_current and tab.feed.is_over

        await _until(is_trained)

    @property
    def is_finished(self) -> bool:
        return self.tab.is_finished

    def pass_time(self, seconds: float) -> None:
        self.tab.pass_time(seconds)

    async def draw(self) -> None:
        self.tab.redraw()
        await _until(lambda: not self.tab.view.is_waiting or self.tab.app.return_code is not None)


class MeteredPlayhead(Playhead):
    """It ignores the tab's clock, and spends only the seconds that it is granted."""

    granted: float | None = None

    def tick(self, seconds: float, ready: int, over: bool) -> list[Cue]:
        granted, self.granted = self.granted, None
        return [] if granted is None else super().tick(granted, ready, over)


class SearchPlayer:
    playhead: Playhead

    async def open(self, app: OptplayApp, subject: SearchSubject, replay: bool) -> None:
        if not subject.results().done:
            raise InputError(
                f"{subject.reader.path} was interrupted; finish it with `optplay resume`"
            )
        self.tab = tab = await app.show_tab("search")
        tab.open_record(subject.reader.path, replay)
        self._meter = MeteredPlayhead(0, tab.feed.playhead.cues)
        self.playhead = tab.feed.playhead = self._meter
        self.pass_time(0)

    @property
    def is_finished(self) -> bool:
        return self.tab.is_finished

    def pass_time(self, seconds: float) -> None:
        self._meter.granted = seconds
        self.tab._on_tick()

    async def draw(self) -> None:
        tab = self.tab

        def is_drawn() -> bool:
            tab._on_tick()
            busy = tab._chores or tab._asked or tab.feed.is_behind or tab._drawn != tab._state()
            return not busy or tab.app.return_code is not None

        await _until(is_drawn)
