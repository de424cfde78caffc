"""Writing Python source. Only `Code` is ever code: any other value becomes a literal."""

import math
from collections.abc import Mapping

WIDTH = 100


class Code(str):
    """Source that optplay wrote itself, with none of a user's text outside a literal."""


def literal(value: object) -> Code:
    match value:
        case Code():
            return value
        case str():
            text = repr(value)  # it escapes every control and invisible character
            plain = '"' not in value and text.startswith("'")
            return Code(f'"{text[1:-1]}"' if plain else text)
        case float() if not math.isfinite(value):
            return Code(f'float("{value}")')
        case float():
            return Code(repr(float(value)))
        case None | int():
            return Code(repr(value))
        case list():
            return Code(f"[{', '.join(map(literal, value))}]")
        case tuple():
            return Code(f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})")
    raise TypeError(f"no literal for {type(value).__name__}")


def call(function: str, *arguments: object, **keywords: object) -> Code:
    return Code(f"{function}({', '.join(_items(arguments, keywords))})")


def wrapped_call(lead: str, arguments: tuple[object, ...], keywords: Mapping[str, object]) -> Code:
    """`lead(arguments)`, an argument a line if they do not fit on one. `lead` has the indent."""
    line = call(lead, *arguments, **keywords)
    if len(line) < WIDTH:
        return line
    indent = " " * (len(lead) - len(lead.lstrip()))
    lines = "".join(f"{indent}    {item},\n" for item in _items(arguments, keywords))
    return Code(f"{lead}(\n{lines}{indent})")


def wrapped_list(values: list[object]) -> Code:
    """A list for the top level of a script, filling as many lines as it needs."""
    if len(line := literal(values)) < WIDTH - 20:
        return line
    lines = ["   "]
    for item in map(literal, values):
        if len(lines[-1]) + len(item) + 2 > WIDTH and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {item},"
    return Code("[\n" + "\n".join(lines) + "\n]")


def _items(arguments: tuple[object, ...], keywords: Mapping[str, object]) -> list[str]:
    return [*map(literal, arguments), *(f"{k}={literal(v)}" for k, v in keywords.items())]
