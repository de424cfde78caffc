"""Laying one table of settings over another, as runs, cues, options and trials all do."""

from collections.abc import Mapping
from typing import Any

from optplay.core.errors import SettingError, quoted, suggestion
from optplay.core.params import canonical
from optplay.core.settings.vocabulary import PROBLEM_KEYS, SETTINGS, Table, scopes_of

# What people type for a setting that has another name here.
_KNOWN_AS = {
    "learning_rate": "lr",
    "rate": "lr",
    "batch": "batch_size",
    "layers": "hidden",
    "scheduler": "schedule",
    "patience": "early_stop",
    "weight_decay": "optimizer.weight_decay",
    "momentum": "optimizer.momentum",
    "betas": "optimizer.beta1",
    "beta1": "optimizer.beta1",
    "beta2": "optimizer.beta2",
    "eps": "optimizer.eps",
    "rows": "dataset.rows",
    "noise": "dataset.noise",
}
_OF_SEARCHES = ("search", "strategy", "trials", "budget", "space")


def split_key(typed: object) -> tuple[str, str | None]:
    """A key such as "Optimizer.beta1" as its setting and its parameter, if it has one."""
    head, dot, tail = str(typed).partition(".")
    key = canonical(head)
    if key not in SETTINGS and key != "arrays":
        if key in _OF_SEARCHES:
            raise SettingError(key, "belongs to `optplay search`, or a scenario's [search] table")
        hint = f"use {_KNOWN_AS[key]!r}" if key in _KNOWN_AS else suggestion(key, SETTINGS)
        raise SettingError(quoted(head).strip("'") or "''", f"unknown setting; {hint}")
    if not dot:
        return key, None
    if key == "start":
        return key, tail  # a formula's variables keep their letter case
    if key == "arrays" or SETTINGS[key].form != "method":
        raise SettingError(key, f"has no parameters, so there is no {quoted(typed)}")
    return key, canonical(tail)


def problem_key(table: Mapping[str, Any]) -> str | None:
    return next((key for key in PROBLEM_KEYS if key in table), None)


def optimizer_name(table: Mapping[str, Any]) -> object:
    chosen = table.get("optimizer", usual := SETTINGS["optimizer"].default)
    return chosen.get("name", usual) if isinstance(chosen, Mapping) else chosen


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Table:
    """A new table: `changes` over `base`, with canonical keys and dotted keys folded in.

    A choice that is named replaces the whole choice; parameters with no name adjust it.
    """
    entries = [(*split_key(key), value) for key, value in changes.items()]
    _refuse_rivals([key for key, parameter, _ in entries if parameter is None])
    table = dict(base)
    # The problem goes first, as it clears what no longer applies, and parameters go last.
    entries.sort(key=lambda entry: (entry[1] is not None, entry[0] not in PROBLEM_KEYS))
    for key, parameter, value in entries:
        if parameter is not None:
            value = {parameter: value}
        if key in PROBLEM_KEYS and key not in table:
            table = _without_problem(table, key)
        if key in ("steps", "epochs"):
            table.pop("steps" if key == "epochs" else "epochs", None)
        table[key] = _merged(key, table.get(key), value) if isinstance(value, Mapping) else value
    return table


def _refuse_rivals(keys: list[str]) -> None:
    for rivals in (PROBLEM_KEYS, ("steps", "epochs")):
        given = [key for key in rivals if key in keys]
        if len(given) > 1:
            raise SettingError(given[1], f"cannot be given with {given[0]}; keep one of them")
    if len(set(keys)) < len(keys):
        twice = next(key for key in keys if keys.count(key) > 1)
        raise SettingError(twice, "is given twice, in different spellings; keep one")


def _without_problem(table: Table, new_key: str) -> Table:
    """Drop the old problem, and with it whatever does not apply to the new one."""
    if problem_key(table) is None:
        return table
    return {
        key: value
        for key, value in table.items()
        if key not in PROBLEM_KEYS and SETTINGS[key].scope in scopes_of(new_key)
    }


def _merged(key: str, old: object, new: Mapping[str, Any]) -> Table:
    if key == "start":
        partial = isinstance(old, Mapping) and not set(old) <= set(new)
        return {**old, **new} if partial else dict(new)  # type: ignore[dict-item]
    given = {canonical(str(name)): value for name, value in new.items()}
    if "name" in given or old is None:
        return given
    return {**(old if isinstance(old, Mapping) else {"name": old}), **given}
