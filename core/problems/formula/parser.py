"""Reading a formula by recursive descent. The text is only ever data: nothing here runs it.

sum     = product {("+" | "-") product}
product = factor {("*" | "/") factor}
factor  = {"+" | "-"} atom ["^" factor]
atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
"""

import math
import re
from collections.abc import Mapping

from optplay.core import limits
from optplay.core.errors import SettingError, quoted, suggestion
from optplay.core.problems.formula.evaluation import Function
from optplay.core.problems.formula.expression import Graph
from optplay.core.problems.formula.tokens import Token, mistake, tokenize

FUNCTIONS = ("sin", "cos", "tan", "tanh", "exp", "log", "sqrt", "abs", "min", "max")
CONSTANTS = {"pi": math.pi, "Pi": math.pi, "PI": math.pi, "π": math.pi, "e": math.e}


def parse(
    text: str, constants: Mapping[str, float] | None = None, variables: tuple[str, ...] = ()
) -> Function:
    """The function that `text` writes, of `variables`, or else of its names in natural order."""
    if len(text) > limits.FORMULA_LENGTH:
        reason = limits.over_limit(len(text), limits.FORMULA_LENGTH, "characters")
        raise SettingError("formula", reason)
    parser = _Parser(tokenize(text), {**CONSTANTS, **(constants or {})})
    output = parser.formula()
    names = parser.positions
    if not names:
        raise SettingError("formula", "has no variables; use at least one, as in x^2 + 10*y^2")
    if len(names) > limits.VARIABLES:
        raise SettingError("formula", limits.over_limit(len(names), limits.VARIABLES, "variables"))
    for name, position in names.items():
        if variables and name not in variables:
            raise mistake(position, f"unknown name {quoted(name)}", suggestion(name, variables))
        # In x^2 + xy + y^2, a third variable would silently give another function than was meant.
        if name in ("xy", "yx", "xz", "yz", "xyz") and names.keys() & set(name):
            fix = f"write {'*'.join(name)}, or give that variable another name"
            raise mistake(position, f"{quoted(name)} looks like a product", fix)
    return Function(parser.graph, output, variables or tuple(sorted(names, key=_natural_order)))


def _natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """x2 comes before x10: a number with fewer digits is the smaller."""
    pieces = [piece.lstrip("0") for piece in re.split("([0-9]+)", name)]
    return [(len(piece) if place % 2 else 0, piece) for place, piece in enumerate(pieces)], name


class _Parser:
    def __init__(self, tokens: list[Token], constants: Mapping[str, float]) -> None:
        self.graph = Graph()
        self.positions: dict[str, int] = {}  # where each variable first appears
        self._tokens = tokens
        self._constants = constants
        self._at = 0
        self._depth = 0

    def formula(self) -> int:
        if self._next.kind == "end":
            raise SettingError("formula", "is empty; write one such as x^2 + 10*y^2")
        output = self._sum()
        if self._next.kind != "end":
            raise self._unexpected()
        return output

    @property
    def _next(self) -> Token:
        return self._tokens[self._at]

    def _take(self, *kinds: str) -> Token | None:
        token = self._next
        if token.kind not in kinds:
            return None
        self._at += 1
        return token

    def _sum(self) -> int:
        node = self._product()
        while sign := self._take("+", "-"):
            node = self._finite(self.graph.apply(sign.kind, node, self._product()), sign)
        return node

    def _product(self) -> int:
        node = self._factor()
        while sign := self._take("*", "/"):
            operand = self._factor()
            if sign.kind == "/" and self.graph.constants.get(operand) == 0:
                raise mistake(sign.position, "division by zero", "change the divisor")
            node = self._finite(self.graph.apply(sign.kind, node, operand), sign)
        return node

    def _factor(self) -> int:
        if self._depth > limits.FORMULA_DEPTH:
            reason = limits.over_limit(self._depth, limits.FORMULA_DEPTH, "levels of nesting")
            raise SettingError("formula", reason)
        self._depth += 1
        negative = False
        while sign := self._take("+", "-"):
            negative ^= sign.kind == "-"
        node = self._atom()
        if power := self._take("^"):
            node = self._finite(self.graph.apply("^", node, self._factor()), power)
        self._depth -= 1
        return self.graph.apply("negate", node) if negative else node

    def _atom(self) -> int:
        if number := self._take("number"):
            return self._finite(self.graph.constant(float(number.text)), number)
        if opening := self._take("("):
            node = self._sum()
            self._close(opening)
            return node
        if name := self._take("name"):
            opening = self._take("(")
            return self._call(name, opening) if opening else self._named(name)
        found = "the end" if self._next.kind == "end" else quoted(self._next.text)
        raise mistake(self._next.position, f"found {found}", "put a number, a name or '(' there")

    def _named(self, name: Token) -> int:
        if name.text in self._constants:
            return self.graph.constant(self._constants[name.text])
        if name.text.lower() in FUNCTIONS:
            raise mistake(name.position, f"{name.text} has no brackets", f"write {name.text}(x)")
        self.positions.setdefault(name.text, name.position)
        return self.graph.variable(name.text)

    def _call(self, name: Token, opening: Token) -> int:
        function = name.text.lower()
        if function not in FUNCTIONS:
            if function == "ln":
                fix = "did you mean 'log'?"
            elif len(function) == 1 or name.text in self.positions or name.text in self._constants:
                fix = f"to multiply, write {quoted(name.text + '*(')}"
            else:
                fix = suggestion(function, FUNCTIONS)
            raise mistake(name.position, f"unknown function {quoted(name.text)}", fix)
        arguments = [self._sum()]
        while self._take(","):
            arguments.append(self._sum())
        self._close(opening)
        node, *others = arguments
        if function in ("min", "max"):
            if not others:
                fix = f"give it two or more, as in {function}(x, 0)"
                raise mistake(name.position, f"{function} has one argument", fix)
            for other in others:
                node = self.graph.apply(function, node, other)
            return node
        if others:
            raise mistake(
                name.position, f"{function} has {len(arguments)} arguments", "give it one"
            )
        return self._finite(self.graph.apply(function, node), name)

    def _close(self, opening: Token) -> None:
        if self._next.kind == "end":
            raise mistake(opening.position, "unclosed '('", "add a ')'")
        if not self._take(")"):
            raise self._unexpected()

    def _unexpected(self) -> SettingError:
        """The error for a token that follows a complete expression."""
        before, token = self._tokens[self._at - 1], self._next
        if token.kind == ")":
            return mistake(token.position, "unmatched ')'", "remove it, or add a '(' before it")
        if token.kind == ",":
            return mistake(
                token.position, "unexpected ','", "write decimals with a point, as in 0.5"
            )
        product = quoted(f"{before.text}*{token.text}")
        return mistake(token.position, "missing operator", f"to multiply, write {product}")

    def _finite(self, node: int, token: Token) -> int:
        value = self.graph.constants.get(node, 0.0)
        if not math.isfinite(value):
            problem = f"{quoted(token.text)} gives {value}"
            raise mistake(token.position, problem, "change the numbers so that it is finite")
        return node
