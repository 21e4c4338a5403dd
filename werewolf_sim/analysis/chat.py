"""Decisions as chat examples for fine-tuning: what the seat saw, and what it did."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.spelling import one_of
from werewolf_sim.llm.options import ModelOptions
from werewolf_sim.llm.prompter import Prompter
from werewolf_sim.store.reader import Reader

OUTCOMES = ("won", "lost")


def chat_examples(
    run: Reader,
    language: str,
    agents: Sequence[str] = (),
    roles: Sequence[str] = (),
    outcome: str | None = None,
) -> Iterator[dict[str, Any]]:
    """The filters are checked at once; the examples are made as they are read."""
    names = [one_of("agent", agent, run.meta.agents) for agent in agents]
    cards = [run.meta.ruleset.role_named(role) for role in roles]
    won = None if outcome is None else one_of("outcome", outcome, OUTCOMES) == "won"
    return _examples(run, language, names, cards, won)


def _examples(
    run: Reader, language: str, agents: list[str], roles: list[str], won: bool | None
) -> Iterator[dict[str, Any]]:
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
            number
            for number, seat in enumerate(row.seat_list(), 1)
            if seat.agent in (agents or [seat.agent])
            and seat.role in (roles or [seat.role])
            and (
                won is None
                or (row.winner not in (None, "draw") and (row.winner == seat.side) == won)
            )
        }
        if not wanted:
            continue
        for game, decision in run.retrace(row.game):
            if decision is None:
                break
            action = decision.action
            # A record leaves out what it did not note, so its bare passes may be nobody's choice.
            unnoted = run.meta.design == "records" and action == Action("pass")
            if decision.seat in wanted and not action.fallback and not unnoted:
                prompter = prompters[bool(action.reasoning), bool(action.beliefs)]
                prompt = prompter.messages(game.observe(decision.seat))
                yield {"messages": [*prompt, {"role": "assistant", "content": _as_reply(action)}]}


def _as_reply(action: Action) -> str:
    fields = msgspec.to_builtins(action)
    private = {key: fields.pop(key) for key in ("reasoning", "beliefs") if key in fields}
    return json.dumps(private | fields, ensure_ascii=False)
