"""The [search] table as lines of text, the way options and the form give it."""

import re
from collections.abc import Mapping
from typing import Any

from optplay.core.params import canonical
from optplay.core.settings.text import read_value, show_value
from optplay.scenarios.search.spec import KEYS

_RANGE = re.compile(r"([-+]?[\d.][^\s:]*?)\s*\.\.\s*([-+]?[\d.][^\s:,]*?)(?:[\s:,]+(log))?", re.I)


def search_key(typed: str) -> str | None:
    """A key of `--set` as one of the [search] table, or None if it is a setting's."""
    head, _, tail = typed.partition(".")
    if canonical(head) == "search":
        return tail or "space"
    return typed if canonical(head) in KEYS else None


def read_search_text(key: str, text: str) -> Any:
    head, _, tail = key.partition(".")
    if canonical(head) == "space" and tail:
        return read_dimension(tail, text)
    if canonical(key) == "strategy":
        choices = _choices("search.strategy", text)
        return choices[0] if len(choices) == 1 else choices
    return read_value(f"search.{key}", text)


def read_dimension(key: str, text: str) -> Any:
    """A range, as in `1e-4..1 log`; choices, as in `sgd, adam`; or either one as TOML."""
    where = f"search.space.{key}"
    if found := _RANGE.fullmatch(text.strip()):
        ends = {"low": read_value(where, found[1]), "high": read_value(where, found[2])}
        return ends | ({"log": True} if found[3] else {})
    choices = _choices(where, text)
    is_range = len(choices) == 1 and isinstance(choices[0], Mapping) and "name" not in choices[0]
    return choices[0] if is_range else choices


def _choices(where: str, text: str) -> list[Any]:
    """The items of a comma list, whose outer brackets are optional."""
    items, depth = [""], 0
    for char in text:
        depth += (char in "[{(") - (char in "]})")
        if char == "," and not depth:
            items.append("")
        else:
            items[-1] += char
    if len(items) == 1 and items[0].strip().startswith("["):
        whole = read_value(where, text)
        return whole if isinstance(whole, list) else [whole]
    return [read_value(where, item) for item in items if item.strip()]


def show_dimension(entry: Any) -> str:
    """`read_dimension` reads this back."""
    if isinstance(entry, Mapping):
        ends = "..".join(show_value(entry.get(end)) for end in ("low", "high"))
        return ends + " log" * bool(entry.get("log"))
    if not isinstance(entry, list) or (len(entry) == 1 and isinstance(entry[0], list)):
        return show_value(entry)
    return ", ".join(map(show_value, entry))
