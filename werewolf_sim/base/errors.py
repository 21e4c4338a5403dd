"""The errors that a user is meant to read. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class WerewolfError(Exception):
    """A failure whose message names its cause and what to do about it."""


class InputError(WerewolfError, ValueError):
    """A file, argument or name that cannot be used."""


class PluginError(InputError):
    """A plug-in's code failed in the middle of a game, which cannot go on."""


class IllegalActionError(WerewolfError, ValueError):
    """An action that the rules do not allow now. The game is as it was."""


class ReplyError(WerewolfError, ValueError):
    """A model's reply in which no legal move is evident. Its text is the reason to re-ask with.

    `outcome` is "malformed", "illegal", "empty", "cut_off" or "refused".
    """

    outcome: str

    def __init__(self, reason: str, outcome: str = "malformed") -> None:
        super().__init__(reason)
        self.outcome = outcome


class RunError(WerewolfError):
    """A run that stopped early. What it had finished is stored."""


def brief(value: object, limit: int = 60) -> str:
    """Quote a value for a message, however long or strange it is."""
    text = repr(value)
    return text if len(text) <= limit else text[:limit] + "…"


def nearest(name: object, known: Iterable[str]) -> str | None:
    """The known name of which `name` is a misspelling or an abbreviation, if there is one."""
    word, names = str(name)[:100].lower(), {each.lower(): each for each in known}
    longer = [each for each in names if len(word) > 2 and each.startswith(word)]
    close = get_close_matches(word, names, n=1, cutoff=0.72) or longer
    return names[close[0]] if len(close) == 1 else None


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not known, with the right one if it is close."""
    names = list(known)
    hint = f" Did you mean {meant!r}?" if (meant := nearest(name, names)) else ""
    return InputError(f"Unknown {kind} {brief(name)}.{hint} Choose from: {', '.join(names)}.")
