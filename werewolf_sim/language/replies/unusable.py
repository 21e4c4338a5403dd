"""Why a reply gives no move."""

from werewolf_sim.plugins.phrasebook import Phrasebook


class UnusableError(Exception):
    """`outcome` is what the call is stored as. `phrase` names the words of the re-ask."""

    def __init__(self, outcome: str, phrase: str | None = None, detail: str = "") -> None:
        self.outcome = outcome
        self.phrase = phrase or outcome
        self.detail = detail

    def reason(self, phrases: Phrasebook) -> str:
        return phrases["retries"][self.phrase].format(detail=self.detail)


def ambiguous() -> UnusableError:
    return UnusableError("malformed", "ambiguous")


def no_json() -> UnusableError:
    return UnusableError("malformed", detail="no valid JSON")
