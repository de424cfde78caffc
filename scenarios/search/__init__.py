"""Searching a scenario: its [search] table -> rounds of trials -> typed events -> results.

spec, space, overrides   reading what to search      runner, contest   the rounds
jobs, balance            cutting a round into work   executors, pool, cluster   doing it
events, results          what happened               recording   keeping and resuming it
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optplay.scenarios.search.recording import recorded_search, run_search
    from optplay.scenarios.search.results import SearchResults

__all__ = ["SearchResults", "recorded_search", "run_search"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that a worker imports no more than it needs."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.recording"), name)
