"""A landscape typed by the user, and the formula language that other landscapes are written in."""

from typing import Any

from optplay.core.errors import SettingError, quoted
from optplay.core.problems.landscape import Landscape


class Formula(Landscape):
    """Any arithmetic over named variables, with exact derivatives."""

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise SettingError("formula", f"must be text such as 'x^2 + y^2', not {quoted(text)}")
        self.text = self.expression = text
        super().__init__()

    @property
    def structure(self) -> tuple[object, ...]:
        return (Formula, self.text)

    def to_table(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and other.text == self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __reduce__(self) -> tuple[Any, ...]:
        return Formula, (self.text,)

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"


Formula.name = "formula"  # set out here, so that it is not registered among the named landscapes
