"""Settings as one line of text, the way options and form fields give them."""

import json
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from optplay.core.errors import SettingError, quoted
from optplay.core.settings.overlay import split_key
from optplay.core.settings.vocabulary import SETTINGS


def read_text(key: str, text: str) -> Any:
    """The value that `text` means for a setting. Quotes and a list's brackets are optional."""
    setting, parameter = split_key(key)
    form = "value" if parameter or setting not in SETTINGS else SETTINGS[setting].form
    if form == "text":
        return text
    value = read_value(key, text)
    if form == "list" and isinstance(value, str):
        items = [item.strip() for item in value.strip("[]").split(",") if item.strip()]
        if setting == "start" and items and all("=" in item for item in items):
            pairs = (item.split("=", 1) for item in items)
            return {name.strip(): read_value(key, number) for name, number in pairs}
        if SETTINGS[setting].allowed is None:
            return items
        return [read_value(key, word) for item in items for word in item.split()]
    return value


def read_alternatives(key: str, text: str) -> list[Any]:
    """The values of a comma list, which makes a race. Lists and free text are one value."""
    setting, parameter = split_key(key)
    whole = setting in SETTINGS and SETTINGS[setting].form in ("list", "text") and not parameter
    if whole or text.strip() == "," or text.lstrip().startswith(("[", "{")):
        return [read_text(key, text)]
    return [read_text(key, item) for item in text.rstrip(", ").split(",")]


def read_value(key: str, text: str) -> Any:
    """A number, a TOML value, or failing those the text itself."""
    text = text.strip()
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            pass
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    # A shell strips the quotes from {name="sgd"}, so put them back around bare words.
    requoted = re.sub(
        r"([=\[,]\s*)(?!true\b|false\b)([A-Za-z_][\w-]*)(?=\s*[,\]}])", r'\1"\2"', text
    )
    for candidate in (text, requoted):
        try:
            return tomllib.loads(f"value = {candidate}")["value"]
        except (ValueError, RecursionError):
            pass
    if text.startswith("{"):
        example = '{name = "sgd", momentum = 0.9}'
        raise SettingError(key, f"cannot read {quoted(text)}; a table is written {example}")
    return text


def show_value(value: object) -> str:
    """A value as short text for a label or a form. `read_value` reads it back exactly."""
    if isinstance(value, str):
        return value
    return _literal(value)


def _literal(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key} = {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_literal(item) for item in value) + "]"
    if isinstance(value, float):
        return f"{value:g}" if float(f"{value:g}") == value else repr(value)
    return json.dumps(value, ensure_ascii=False, default=str)
