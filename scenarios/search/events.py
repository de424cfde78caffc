"""What a search reports. Its record is these, a line each."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

from optplay.core.train.scoring import Final
from optplay.scenarios.events import DataSummary

BY_HAND = "by hand"


class StrategyInfo(Struct, frozen=True):
    label: str
    planned_trials: int
    planned_steps: int


class Begun(Struct, frozen=True, tag="begun"):
    metric: Literal["val_loss", "val_score", "val_balanced", "loss", "train_score"]
    strategies: list[StrategyInfo]
    space: dict[str, Any]
    steps: int  # of a whole trial
    data: DataSummary | None = None
    warnings: list[str] = []


class Entry(Struct, frozen=True, omit_defaults=True):
    id: int
    strategy: str  # a label, or BY_HAND
    params: dict[str, Any]
    bracket: int | None = None
    label: str = ""  # of a run made by hand


class Proposed(Struct, frozen=True, tag="proposed"):
    """Opens a round. It lists the new trials, and not the survivors that go on."""

    entries: list[Entry]


class Scored(Struct, frozen=True, tag="scored", omit_defaults=True):
    """A trial has done what this round asked of it."""

    id: int
    status: Literal["finished", "running", "diverged", "skipped"]
    steps: int = 0
    score: float | None = None
    curve: list[tuple[int, float]] = []  # some (step, value) since it was last scored
    reason: str = ""  # why it was skipped
    stopped: bool = False  # by early stopping, so that more steps would change nothing
    tuned_lr: float | None = None


class Pruned(Struct, frozen=True, tag="pruned"):
    ids: list[int]


class Working(Struct, frozen=True, tag="working"):
    """A sign of life between scores."""

    stage: str
    share: float


class Winner(Struct, frozen=True):
    id: int
    settings: dict[str, Any]  # all of them, resolved
    final: Final  # on the seed that it was chosen on
    seeds: list[int]  # fresh ones; none where a seed changes nothing
    retrained: list[Final]


class Crowned(Struct, frozen=True, tag="crowned"):
    """Ends a search. There is no winner if no trial finished."""

    winner: Winner | None


SearchEvent: TypeAlias = Begun | Proposed | Scored | Pruned | Working | Crowned
