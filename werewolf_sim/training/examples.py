"""Stored decisions as examples for fine-tuning: what the seat saw, and what it did."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import structs

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.safe import without_chat_markup
from werewolf_sim.base.spelling import one_of
from werewolf_sim.engine.actions import PASS, Action
from werewolf_sim.engine.game import GameState
from werewolf_sim.engine.transcript import Decision
from werewolf_sim.language.own_loop import make_prompt
from werewolf_sim.language.tokens import Messages
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import GameRow
from werewolf_sim.studies.quiz.marking import Listener, fitted_hits, is_fitted, mark
from werewolf_sim.studies.quiz.positions import position_now

OUTCOMES, LABELS = ("won", "lost"), ("outcome", "score")
COLUMNS = {
    "chat": {"messages": "json"},
    "kto": {"prompt": "json", "completion": "json", "label": "bool"},
}
DETAILS = {
    **{"game": "int", "decision": "int", "seat": "int", "role": "text", "agent": "text"},
    **{"outcome": "text", "reward": "float", "score": "float", "baseline": "float"},
}
Row = dict[str, Any]


class Choice(NamedTuple):
    """A filter on the seats whose decisions are exported. An empty field allows any value.

    A wolf's speech is scored only with a `listener`.
    """

    agents: list[str]
    roles: list[str]
    outcome: str | None
    listener: Listener | None


def chosen(
    run: Reader,
    agents: Sequence[str],
    roles: Sequence[str],
    outcome: str | None,
    listener: str | None,
) -> Choice:
    if listener and not is_fitted(listener):
        raise InputError("An export calls no agent, so its --listener can only be fitted.")
    return Choice(
        run.meta.agents_named(agents),
        [run.meta.ruleset.role_named(role) for role in roles],
        None if outcome is None else one_of("outcome", outcome, OUTCOMES),
        fitted_hits if listener else None,
    )


def chat_rows(run: Reader, language: str, choice: Choice, details: bool) -> Iterator[Row]:
    for prompt, reply, about in _examples(run, language, choice, details):
        yield {"messages": prompt + reply} | (about if details else {})


def kto_rows(
    run: Reader, language: str, choice: Choice, details: bool, label: str
) -> Iterator[Row]:
    for prompt, reply, about in _examples(run, language, choice, details or label == "score"):
        if (good := _is_good(about, label)) is not None:
            row = {"prompt": prompt, "completion": reply, "label": good}
            yield row | (about if details else {})


def _is_good(about: Row, label: str) -> bool | None:
    """Whether the seat won, or by "score" whether the move beat its baseline. A tie gives None."""
    if label == "score":
        return None if about["score"] == about["baseline"] else about["score"] > about["baseline"]
    return {"won": True, "lost": False}.get(about["outcome"])


def _examples(
    run: Reader, language: str, choice: Choice, scored: bool
) -> Iterator[tuple[Messages, Messages, Row]]:
    """The prompt, the reply and the details of each chosen decision."""

    for game, decision, about in _decisions(run, choice):
        action, view = decision.action, game.observe(decision.seat)
        position = position_now(game, decision.seat) if scored else None
        score, baseline = (position and mark(position, action, choice.listener)) or (None, None)
        # The prompt asks for just the private fields that the reply has.
        style = "reasoned" if action.reasoning else "direct"
        yield (
            make_prompt(view, language, style, beliefs=bool(action.beliefs)),
            [{"role": "assistant", "content": _as_reply(action)}],
            about | {"score": score, "baseline": baseline},
        )


def _decisions(run: Reader, choice: Choice) -> Iterator[tuple[GameState, Decision, Row]]:
    """Each decision that a chosen seat really made, with the game just before it."""
    for row in run.counted_games():
        seats = dict(_chosen_seats(row, choice))
        for number, (game, decision) in enumerate(run.retrace(row.game) if seats else (), 1):
            if decision is None or decision.seat not in seats or decision.action.fallback:
                continue
            # A decision that a record omits is stored as a pass, which the player may not have chosen.
            if run.meta.design.is_imported and decision.action == PASS:
                continue
            yield game, decision, {"game": row.game, "decision": number} | seats[decision.seat]


def _chosen_seats(row: GameRow, choice: Choice) -> Iterator[tuple[int, Row]]:
    for number, seat in enumerate(row.seat_list(), 1):
        outcome = _outcome(seat.side, row.winner)
        if (
            seat.agent in (choice.agents or [seat.agent])
            and seat.role in (choice.roles or [seat.role])
            and choice.outcome in (None, outcome)
        ):
            who = {"seat": number, "role": seat.role, "agent": seat.agent}
            yield number, who | {"outcome": outcome, "reward": float(outcome == "won")}


def _outcome(side: str, winner: str | None) -> str:
    return "won" if winner == side else {"draw": "draw", None: "unfinished"}.get(winner, "lost")


def _as_reply(action: Action) -> str:
    text, reasoning = map(without_chat_markup, (action.text, action.reasoning))
    fields = msgspec.to_builtins(structs.replace(action, text=text, reasoning=reasoning))
    private = {key: fields.pop(key) for key in ("reasoning", "beliefs") if key in fields}
    return json.dumps(private | fields, ensure_ascii=False)
