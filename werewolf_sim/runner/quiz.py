"""Seating an agent in the positions of stored games where a good player casts a first ballot."""

import asyncio
import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.moderator import derive
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.roles import WOLVES
from werewolf_sim.errors import InputError
from werewolf_sim.llm.client import GameCalls
from werewolf_sim.llm.ledger import UnfinishedError
from werewolf_sim.runner.resume import begin_or_resume
from werewolf_sim.runner.roster import Entrant, check_models
from werewolf_sim.runner.session import Player, Session
from werewolf_sim.runner.tasks import run_to_end, window
from werewolf_sim.runner.tournament import Watcher
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import Meta, versions
from werewolf_sim.store.tallies import Tally
from werewolf_sim.store.verify import retrace
from werewolf_sim.store.writer import Writer

Place = tuple[int, int, int]  # a game, a seat, and which of that seat's first ballots


class Position(NamedTuple):
    game: int
    unit: int
    move: int
    observation: Observation
    original: Action
    wolves: frozenset[int]


class Answer(NamedTuple):
    game: int
    unit: int
    hit: bool
    original_hit: bool
    chance: float
    fallback: bool
    beliefs: int
    belief_error: float


class Sitting(NamedTuple):
    answers: list[Answer]
    planned: int
    stopped: str | None


def choose_places(run: Reader, limit: int | None) -> list[Place]:
    """A fixed random sample, so that a higher limit keeps the positions of a lower one."""
    decode = msgspec.json.Decoder(list[Tally]).decode
    places = (
        (row.game, number, ballot)
        for row in run.games()
        for number, (seat, tally) in enumerate(
            zip(row.seat_list(), decode(row.tallies), strict=True), 1
        )
        if seat.side == "good"
        for ballot in range(tally.ballots)
    )
    return sorted(
        heapq.nsmallest(limit, places, key=lambda p: derive("quiz", *p)) if limit else places
    )


def positions_in(run: Reader, game: int, places: set[Place]) -> Iterator[Position]:
    transcript, unit = run.transcript(game), run.game(game).unit
    wolves = frozenset(seat for seat, role in enumerate(transcript.roles, 1) if role in WOLVES)
    moves = {number: move for (_, move), number in transcript.decision_numbers().items()}
    ballots: Counter[int] = Counter()
    for number, (table, decision) in enumerate(retrace(transcript, game), 1):
        seat = decision.seat
        if (decision.question, decision.phase, decision.ballot) == ("vote", "day", 1):
            if (game, seat, ballots[seat]) in places:
                observation = table.observe(seat)
                yield Position(game, unit, moves[number], observation, decision.action, wolves)
            ballots[seat] += 1


def score(position: Position, action: Action) -> Answer:
    view, wolves = position.observation, position.wolves
    others = [a.target for a in view.legal_actions if a.target not in (None, view.seat)]
    stated = {b.seat: b.wolf for b in action.beliefs if b.seat in others}
    return Answer(
        position.game,
        position.unit,
        action.target in wolves,
        position.original.target in wolves,
        sum(seat in wolves for seat in others) / max(1, len(others)),
        bool(action.fallback),
        len(stated),
        sum((chance - (seat in wolves)) ** 2 for seat, chance in stated.items()),
    )


def sit_quiz(
    run: Reader,
    entrant: Entrant,
    folder: Path,
    limit: int | None = None,
    budget: float | None = None,
    allow_changes: bool = False,
    watch: Watcher | None = None,
) -> Sitting:
    """`folder` stores the model's calls, from which a second sitting is answered."""
    roster = {entrant.name: entrant}
    check_models(roster, budget)
    if not (places := choose_places(run, limit)):
        raise InputError(
            f"No good player casts a ballot in {run.folder}, so there is nothing to ask."
        )
    meta = Meta(
        design="quiz",
        language=entrant.language,
        boards=run.meta.boards,
        planned=0,
        agents={entrant.name: entrant.fingerprint()},
        prices={entrant.name: entrant.prices()},
        versions=versions(),
    )
    answers: list[Answer] = []
    reasons: list[str] = []

    async def answer(session: Session, calls: GameCalls, position: Position) -> None:
        seat = position.observation.seat
        player = Player(session, entrant, calls, seat, derive(position.unit, seat, position.move))
        if player.client:
            player.client.move = position.move - 1
        try:
            answers.append(score(position, await player.move(position.observation)))
        except UnfinishedError as error:
            reasons.append(str(error))

    async def ask_all(session: Session) -> None:
        async with window(entrant.spec.concurrency) as start:
            for game, own in groupby(places, key=lambda place: place[0]):
                calls = GameCalls(game, session.ledger)
                for position in positions_in(run, game, set(own)):
                    await start(answer(session, calls, position))
                await asyncio.sleep(0)

    async def main(writer: Writer) -> None:
        session = Session(roster, writer, budget)

        def tick() -> None:
            if watch:
                watch(len(answers), len(places), session.ledger)

        await session.supervise(ask_all(session), tick)

    with Writer(folder) as writer:
        begin_or_resume(writer, meta, allow_changes)
        run_to_end(main(writer))
    return Sitting(sorted(answers), len(places), reasons[0] if reasons else None)
