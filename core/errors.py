"""Errors that the user can fix. Each is shown as one line, with no traceback."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the fix."""

    def __init__(self, *args: str) -> None:
        super().__init__(*args)
        self.places: list[str] = []  # where it was found, outermost first: a file, then a run

    def __str__(self) -> str:
        said = ": ".join(self.args)
        # A dotted key already names the table that it is in.
        return ": ".join([*(at for at in self.places if not said.startswith(f"{at}.")), said])


class SettingError(InputError):
    """Bad input in one setting, so that a form can mark the field."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(key if len(key) <= 60 else quoted(key), reason)
        self.key = key  # dotted, as in "optimizer.beta1"
        self.reason = reason


def quoted(value: object, width: int = 60) -> str:
    """A user's value for a message: on one line, short, with control characters escaped."""
    text = repr(value)
    return text if len(text) <= width else text[: width - 3] + "..."


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or the choices."""
    from difflib import get_close_matches

    names = list(known)
    shuffled = [name for name in names if sorted(name) == sorted(word)]  # difflib misses "adma"
    if nearest := shuffled or get_close_matches(word[:100], names, n=1, cutoff=0.5):
        return f"did you mean {quoted(nearest[0])}?"
    shown = (name if len(name) <= 60 else quoted(name) for name in names)
    return f"choose from {', '.join(shown)}" if names else "there are none to choose from"
