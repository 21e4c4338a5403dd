"""Stored decisions as examples for fine-tuning: what the seat saw, and what it did."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.spelling import one_of
from werewolf_sim.llm.options import ModelOptions
from werewolf_sim.llm.prompter import Prompter
from werewolf_sim.llm.tokens import Messages
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.marking import mark
from werewolf_sim.studies.positions import position_now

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
    """Which seats' decisions are wanted. What is empty chooses them all."""

    agents: list[str]
    roles: list[str]
    outcome: str | None


def chosen(run: Reader, agents: Sequence[str], roles: Sequence[str], outcome: str | None) -> Choice:
    return Choice(
        run.meta.agents_named(agents),
        [run.meta.ruleset.role_named(role) for role in roles],
        None if outcome is None else one_of("outcome", outcome, OUTCOMES),
    )


def chat_rows(run: Reader, language: str, choice: Choice, details: bool) -> Iterator[Row]:
    for prompt, reply, about in _examples(run, language, choice, details):
        yield {"messages": prompt + reply} | (about if details else {})


def kto_rows(
    run: Reader, language: str, choice: Choice, details: bool, label: str
) -> Iterator[Row]:
    """A move is good if its side won, or by "score" if it beats the exam's baseline."""
    for prompt, reply, about in _examples(run, language, choice, details or label == "score"):
        if label == "score":
            good = (
                None if about["score"] == about["baseline"] else about["score"] > about["baseline"]
            )
        else:
            good = {"won": True, "lost": False}.get(about["outcome"])
        if good is not None:
            yield {"prompt": prompt, "completion": reply, "label": good} | (
                about if details else {}
            )


def _examples(
    run: Reader, language: str, choice: Choice, scored: bool
) -> Iterator[tuple[Messages, Messages, Row]]:
    # The prompt asks for just the private fields that the answer has.
    prompters = {
        (reasons, believes): Prompter(
            language,
            ModelOptions(style="reasoned" if reasons else "direct", beliefs=believes),
            run.ruleset,
        )
        for reasons in (False, True)
        for believes in (False, True)
    }
    for row in run.games():
        wanted = {
            number: {"seat": number, "role": seat.role, "agent": seat.agent, "outcome": outcome}
            for number, seat in enumerate(row.seat_list(), 1)
            for outcome in [_outcome(seat.side, row.winner)]
            if seat.agent in (choice.agents or [seat.agent])
            and seat.role in (choice.roles or [seat.role])
            and choice.outcome in (None, outcome)
        }
        for number, (game, decision) in enumerate(run.retrace(row.game) if wanted else (), 1):
            if decision is None or decision.seat not in wanted:
                continue
            action, who = decision.action, wanted[decision.seat]
            # A record leaves out what it did not note, so its bare passes may be nobody's choice.
            if action.fallback or (run.meta.design == "records" and action == Action("pass")):
                continue
            prompter = prompters[bool(action.reasoning), bool(action.beliefs)]
            position = position_now(game, decision.seat) if scored else None
            score, baseline = (position and mark(position, action)) or (None, None)
            earned = {
                "reward": float(who["outcome"] == "won"),
                "score": score,
                "baseline": baseline,
            }
            yield (
                prompter.messages(game.observe(decision.seat)),
                [{"role": "assistant", "content": _as_reply(action)}],
                {"game": row.game, "decision": number} | who | earned,
            )


def _outcome(side: str, winner: str | None) -> str:
    return "won" if winner == side else {"draw": "draw", None: "unfinished"}.get(winner, "lost")


def _as_reply(action: Action) -> str:
    fields = msgspec.to_builtins(action)
    private = {key: fields.pop(key) for key in ("reasoning", "beliefs") if key in fields}
    return json.dumps(private | fields, ensure_ascii=False)
