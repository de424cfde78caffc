"""Cutting a formula into numbers, names and symbols, as typed or as pasted from a page."""

import re
from typing import NamedTuple

from optplay.core.errors import SettingError, quoted

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_PLAIN = str.maketrans("−–×·⋅∙∗÷⁻" + _RAISED, "--*****/-0123456789")
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-−–+]?[0-9]+)?)
       | (?P<raised>⁻?[{_RAISED}]+)
       | (?P<name>π|[^\W\dπ{_RAISED}][^\Wπ{_RAISED}]*)
       | (?P<symbol>\*\*|[-+*/^(),−–×·⋅∙∗÷])
       | (?P<stray>[^\s\u200b\ufeff])""",
    re.VERBOSE,
)
_ADVICE = {
    "=": "write only the right-hand side, as in x^2 + y^2",
    "|": "write abs(x)",
    "√": "write sqrt(x)",
    ".": "write functions with no prefix, as in sin(x), and numbers as in 0.5",
    **dict.fromkeys("[]{}", "use round brackets, and name variables as in x1"),
}


class Token(NamedTuple):
    kind: str  # "number", "name", "end", or the symbol itself
    text: str
    position: int  # counted from 1


def mistake(position: int, problem: str, fix: str) -> SettingError:
    return SettingError("formula", f"{problem} at position {position}; {fix}")


def tokenize(text: str) -> list[Token]:
    tokens = []
    for found in _TOKEN.finditer(text):
        word, position = found.group(), found.start() + 1
        plain = word.translate(_PLAIN)
        match found.lastgroup:
            case "number":
                tokens.append(Token("number", plain, position))
            case "raised":
                tokens += [Token("^", word, position), Token("number", plain, position)]
            case "name":
                tokens.append(Token("name", word, position))
            case "symbol":
                tokens.append(Token("^" if word == "**" else plain, word, position))
            case _:
                fix = _ADVICE.get(word, "use numbers, names, + - * / ^ and round brackets")
                raise mistake(position, f"unexpected {quoted(word)}", fix)
    return [*tokens, Token("end", "", len(text.rstrip()) + 1)]
