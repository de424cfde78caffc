"""What the app and its training process say to each other."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from optplay.core.train.timeline import Timeline
from optplay.scenarios.events import RaceEvent
from optplay.scenarios.scenario import Scenario


@dataclass(frozen=True)
class Load:
    """Start on a scenario, dropping any earlier one. Replies about it carry its ticket."""

    ticket: int
    scenario: Scenario


@dataclass(frozen=True)
class Reach:
    """Train as far as this step, and then rest."""

    step: int


@dataclass(frozen=True)
class Measure:
    ticket: int
    run: int
    step: int
    probe: Callable[[Timeline, int], Any]


@dataclass(frozen=True)
class Keep:
    """Leave a record of the race as far as it has got."""

    out: Path | None


@dataclass(frozen=True)
class Tuning:
    ticket: int
    share: float


@dataclass(frozen=True)
class Trained:
    ticket: int
    events: list[RaceEvent]


@dataclass(frozen=True)
class Measured:
    request: Measure
    reading: Any


@dataclass(frozen=True)
class Kept:
    path: Path | None


@dataclass(frozen=True)
class Failed:
    """`request` is None when the process itself has died."""

    request: "Request | None"
    reason: str


Request: TypeAlias = Load | Reach | Measure | Keep
Reply: TypeAlias = Tuning | Trained | Measured | Kept | Failed
