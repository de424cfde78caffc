"""Rows as a dataset or a table gives them, before any split, encoding or scaling."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from optplay.core.arrays import Array

TaskName: TypeAlias = Literal["classification", "regression"]


@dataclass(frozen=True, eq=False)
class Column:
    """One column. With `categories`, each value is an index into them. NaN means missing."""

    name: str
    values: Array  # (rows,) float64
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Samples:
    features: tuple[Column, ...]
    target: Column  # never missing; it has categories exactly when the task is classification
    notes: tuple[str, ...] = ()  # what was left out, dropped or assumed, a sentence each
    sequence_length: int | None = None  # the features are this many time steps, one after another
    image_shape: tuple[int, int] | None = None  # the features are pixels, row by row
    unnamed_columns: int | None = None  # how many columns the file had, if it had no header

    @property
    def task(self) -> TaskName:
        return "regression" if self.target.categories is None else "classification"

    @property
    def rows(self) -> int:
        return len(self.target.values)
