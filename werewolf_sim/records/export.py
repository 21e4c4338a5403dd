"""Writing a game as a record that replays exactly."""

from collections.abc import Sequence
from typing import Any

from werewolf_sim.base.plain import plain
from werewolf_sim.engine.actions import PASS
from werewolf_sim.engine.draws import SPEAKER
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.settings import unusual
from werewolf_sim.engine.transcript import Decision, Transcript
from werewolf_sim.plugins.boards import make_board
from werewolf_sim.plugins.named_boards import BOARDS
from werewolf_sim.plugins.roles.little_girl import Peeked
from werewolf_sim.records.record import stage_of

_IN_TURN = ("vote", "kill", "last_words")


def to_record(
    transcript: Transcript, id: str, agents: Sequence[str], deal_key: int | None = None
) -> dict[str, Any]:
    peeks = {event.round: event for event in transcript.events if isinstance(event, Peeked)}
    reordered = {
        q for q in _IN_TURN for key in transcript.rulings if key.startswith(f"order of {q}/")
    }
    decisions = [
        _entry(decision, peeks, transcript.board.ruleset)
        for decision in transcript.decisions
        # A missing decision is a pass, but a pass in turn fixes the order, a missing answer to a
        # concession is a yes, and the last decision says how far the game went.
        if decision.action != PASS
        or decision.question in ("speak", "concede", *reordered)
        or decision is transcript.decisions[-1]
    ]
    board = transcript.board
    record: dict[str, Any] = {"id": id, "board": board.name} if board.name in BOARDS else {"id": id}
    # The rules list each setting that differs from the cards' default or from the named board's.
    rules: dict[str, Any] = {}
    for base in (board.cards, record.get("board", board.cards)):
        rules |= unusual(board.settings, make_board(base, None, board.ruleset).settings)
    return record | {
        "roles": list(transcript.roles),
        "rules": rules,
        "seed": transcript.seed,
        "agents": list(agents),
        "winner": transcript.winner,
        "decisions": decisions,
        "player_names": list(transcript.names),
        "player_personas": list(transcript.personas),
        "stated_draws": _stated_draws(transcript),
        "deal_key": deal_key,
    }


def _stated_draws(transcript: Transcript) -> list[dict[str, Any]]:
    """The draws that neither the seed nor the decisions would give."""
    draws = []
    for key, seats in transcript.rulings.items():
        purpose, _, round = key.rpartition("/")
        is_listed = purpose.startswith("order of ")
        if not is_listed and purpose.partition("/")[0] not in ("talk", SPEAKER, "caught", "saw"):
            draws.append({"round": int(round), "draw": purpose, "seat": seats[0]})
    return draws


def _entry(decision: Decision, peeks: dict[int, Peeked], ruleset: Ruleset) -> dict[str, Any]:
    action = decision.action
    entry = {"round": decision.round, "seat": decision.seat}
    entry |= plain(action)
    extra: dict[str, Any] = {}
    if ruleset.verbs[action.action].question != decision.question:
        extra["question"] = decision.question
    if stage := stage_of(decision.question, decision.phase, decision.ballot, decision.turn):
        when = dict(zip(("phase", "ballot", "turn"), stage, strict=True))
        extra |= {key: value for key, value in when.items() if value not in ("day", 1)}
    if action.action == "peek":
        peek = peeks[decision.round]
        extra |= {"saw": peek.saw} if peek.saw else {"caught": peek.caught}
    return entry | extra
