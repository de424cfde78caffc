"""Every setting: its default, its help, where it applies and whether it can change mid-run."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from optplay.core import limits
from optplay.core.errors import SettingError
from optplay.core.params import Param, Span, canonical, param

Scope: TypeAlias = Literal["any", "surface", "data", "file"]
Table: TypeAlias = dict[str, Any]  # settings as typed, before any check

PROBLEM_KEYS = ("dataset", "landscape", "formula", "file", "arrays")


@dataclass(frozen=True)
class Setting:
    help: str
    default: Any = None  # as a user would write it; None where it follows from other settings
    scope: Scope = "any"  # a surface is a landscape or a formula; data includes files
    form: Literal["value", "method", "list", "text"] = "value"
    allowed: Param | None = None  # the check of a plain value, or of each item of a list
    word: str | None = None  # accepted in place of a value, and read as None
    live: bool = False  # a cue or a fork may change it

    def read(self, key: str, value: object) -> Any:
        """A checked plain value, or None for this setting's `word`."""
        assert self.allowed is not None
        if isinstance(value, str) and canonical(value) == self.word:
            return None
        if self.word == "off" and (value is False or canonical(str(value)) == "none"):
            return None
        try:
            return self.allowed.read(key, value)
        except SettingError as error:
            if self.word and error.reason.startswith("must be "):
                reason = error.reason.replace("must be ", f'must be "{self.word}" or ', 1)
                raise SettingError(key, reason) from None
            raise


def _number(**bounds: Any) -> Param:
    return param(0.0, "", **bounds)


def _whole(**bounds: Any) -> Param:
    return param(0, "", **bounds)


def _one_of(*choices: str) -> Param:
    return param("", "", choices=choices)


# fmt: off
SETTINGS: dict[str, Setting] = {
    "dataset": Setting("A generated or shipped dataset.", form="method"),
    "landscape": Setting("A built-in loss surface.", form="method"),
    "formula": Setting("Your own loss surface, such as x^2 + 10*y^2.", form="text"),
    "file": Setting("Your own table.", form="text"),
    "start": Setting("The starting point, such as {x = -1.5, y = 2}.",
        scope="surface", form="list", allowed=_number()),
    "target": Setting("The column to predict: a name, or a number counted from 1.",
        scope="file", form="text"),
    "task": Setting("Whether the target is a class or a quantity.",
        "auto", "file", allowed=_one_of("classification", "regression"), word="auto"),
    "ignore": Setting("Columns to leave out.", (), "file", "list"),
    "include": Setting("Columns to use although they look like ids or text.", (), "file", "list"),
    "categorical": Setting("Numeric columns to treat as categories.", (), "file", "list"),
    "decimal": Setting("The decimal mark, where the file leaves it in doubt.",
        "auto", "file", allowed=_one_of(".", ","), word="auto"),
    "header": Setting("Whether the first row names the columns, where that is in doubt.",
        "auto", "file", allowed=param(True, ""), word="auto"),
    "split": Setting("Shares of training, validation and test rows.",
        (0.7, 0.15, 0.15), "data", "list", _number(least=0, most=1)),
    "split_seed": Setting("Fixes generated data and the split.",
        0, "data", allowed=_whole(least=0)),
    "split_order": Setting("Split shuffled rows, or in file order, as time series need.",
        "shuffled", "data", allowed=_one_of("shuffled", "file")),
    "class_weight": Setting("Balanced makes each class count equally in the loss.",
        "none", "data", allowed=_one_of("none", "balanced"), live=True),
    "preprocess": Setting("How features are scaled, fitted on the training rows.",
        "standard", "data", "method"),
    "hidden": Setting("Widths of the hidden layers; [] is a linear model.",
        None, "data", "list", _whole(least=1, limit=limits.PARAMETERS)),
    "activation": Setting("The hidden layers' nonlinearity: one name, or one per layer.",
        None, "data", "method", live=True),
    "init": Setting("How the first weights are drawn; the default suits the activation.",
        None, "data", "method"),
    "norm": Setting("Normalization in the hidden layers.", "none", "data", "method"),
    "optimizer": Setting("The update rule.", "adam", form="method", live=True),
    "lr": Setting("The learning rate. auto tunes it; sweep tries one fixed ladder of rates.",
        "auto", allowed=_number(least=0, search=Span(1e-4, 1, log=True)), word="auto", live=True),
    "schedule": Setting("How the rate changes over the run.", "constant", form="method", live=True),
    "warmup": Setting("Steps over which the rate ramps up.",
        0, allowed=_whole(least=0), live=True),
    "batch_size": Setting("Rows per update; full is batch descent, 1 is stochastic.",
        32, "data", allowed=_whole(least=1, search=Span(8, 128, log=True)), word="full", live=True),
    "steps": Setting("The number of updates.",
        allowed=_whole(least=0, limit=limits.STEPS), live=True),
    "epochs": Setting("The run's length in passes over the training rows, in place of steps.",
        None, "data", allowed=_number(least=0, limit=limits.STEPS)),
    "clip": Setting("Shorten the gradient to this length when it is longer.",
        "off", allowed=_number(above=0, search=Span(0.1, 10, log=True)), word="off", live=True),
    "gradient_noise": Setting("Standard deviation of noise added to the gradient.",
        0.0, allowed=_number(least=0), live=True),
    "l1": Setting("Adds l1·Σ|w| over the weights to the loss.",
        0.0, "data", allowed=_number(least=0, search=Span(1e-6, 1e-2, log=True)), live=True),
    "l2": Setting("Adds (l2/2)·Σw² over the weights to the loss.",
        0.0, "data", allowed=_number(least=0, search=Span(1e-6, 1e-1, log=True)), live=True),
    "dropout": Setting("The chance that a hidden unit is silenced in training.",
        0.0, "data", allowed=_number(least=0, below=1, search=Span(0, 0.5)), live=True),
    "augment": Setting("Input noise's standard deviation; for digits, the chance of a shift.",
        0.0, "data", allowed=_number(least=0, search=Span(0, 0.5)), live=True),
    "label_smoothing": Setting("The share of each label spread over all classes.",
        0.0, "data", allowed=_number(least=0, most=1, search=Span(0, 0.2)), live=True),
    "early_stop": Setting("Stop after this many validations with no gain, and restore the best.",
        "off", "data", allowed=_whole(least=1), word="off", live=True),
    "eval_every": Setting("Steps between validations; auto makes about fifty.",
        "auto", allowed=_whole(least=1), word="auto", live=True),
    "seed": Setting("Fixes the first weights, the batches and all noise.",
        0, allowed=_whole(least=0)),
    "repeats": Setting("How many seeds to run, counting up from seed.",
        1, allowed=_whole(least=1, limit=limits.RUNS)),
    "dtype": Setting("Precision. Networks default to float32; surfaces are always float64.",
        allowed=_one_of("float32", "float64")),
}
# fmt: on


def scopes_of(problem_key: str) -> tuple[Scope, ...]:
    """The scopes whose settings apply to a kind of problem."""
    if problem_key in ("landscape", "formula"):
        return ("any", "surface")
    return ("any", "data", "file") if problem_key == "file" else ("any", "data")


def is_integer(key: str) -> bool:
    """Whether a plain setting takes whole numbers."""
    allowed = SETTINGS[key].allowed
    return allowed is not None and allowed.type is int
