"""The people at a hosted table, and what they answered after each game."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from werewolf_sim.store.reader import Reader

if TYPE_CHECKING:
    import pandas as pd


class _Debriefing(msgspec.Struct):
    models: list[int] | None = None
    answers: dict[str, str] = {}


def people_rows(run: Reader) -> Iterator[dict[str, Any]]:
    for own in run.people():
        if run.has_game(own.game):
            game = run.game(own.game)
            said = msgspec.json.decode(own.answers or "{}", type=_Debriefing)
            seat = game.seat_list()[own.seat - 1]
            who = {"game": own.game, "seat": own.seat, "role": seat.role, "agent": seat.agent}
            result = {"person": own.person, "won": seat.side == game.winner}
            yield who | result | {"named_as_models": said.models, "answers": said.answers}


def survey(runs: Sequence[Reader]) -> "pd.DataFrame":
    """A row for each choice of each question, and for each written answer."""
    import pandas as pd

    questions = {
        name: keys
        for run in runs
        for name, keys in run.meta.experiment.get("host", {}).get("questions", {}).items()
    }
    # A copy of a run has the same answers, and they count once.
    people = {(run.game(r["game"]), r["seat"]): r for run in runs for r in people_rows(run)}
    rows = []
    for name, keys in questions.items():
        given = [own["answers"][name] for own in people.values() if name in own["answers"]]
        counts = dict.fromkeys(map(plain_text, keys.get("choices", ())), 0) | Counter(given)
        rows += [
            (name, plain_text(keys["text"]), answer, count, len(given), len(people))
            for answer, count in (counts or {"": 0}).items()
        ]
    return pd.DataFrame(rows, columns=["name", "question", "answer", "count", "answered", "asked"])


def plain_text(texts: str | Mapping[Any, str]) -> str:
    """The one form in which a text that has two languages is stored and reported."""
    return texts if isinstance(texts, str) else texts.get("en") or texts.get("zh", "")
