"""Seating an agent in the positions of stored games where a good player casts a first ballot."""

import asyncio
import heapq
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from werewolf_sim.analysis.quiz import MarkedVote, quiz_score
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.replay import playable
from werewolf_sim.errors import InputError
from werewolf_sim.experiment.casting import AgentLike, Casting
from werewolf_sim.experiment.roster import Entrant, check_models, load_roster, refuse_people
from werewolf_sim.llm.client import GameCalls
from werewolf_sim.llm.ledger import UnfinishedError
from werewolf_sim.runner.async_loop import AsyncLoop, Player
from werewolf_sim.runner.coroutines import run_to_end, window
from werewolf_sim.runner.resume import begin_or_resume
from werewolf_sim.runner.tournament import Watcher
from werewolf_sim.store.counts import SeatCounts
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import Meta, versions
from werewolf_sim.store.writer import Writer
from werewolf_sim.wording.phrasebook import parse_language

Place = tuple[int, int, int]  # A game, a seat, and which of that seat's first ballots.


class Position(NamedTuple):
    """One question of a quiz: a good player's view just before he votes."""

    game: int
    deal_key: int
    move: int
    observation: Observation
    original: Action
    wolves: frozenset[int]


class QuizResult(NamedTuple):
    """`folder` holds a model's calls, and `stopped` says why positions were left unanswered."""

    score: dict[str, Any]
    folder: Path | None
    stopped: str | None


def take_quiz(
    run: Reader,
    agent: AgentLike,
    casting: Casting,
    *,
    limit: int | None,
    language: str | None,
    budget: float | None,
    out: Path | None,
    allow_changes: bool,
    watch: Watcher | None,
) -> QuizResult:
    """A model's calls are stored in `out`, from which a second sitting is answered."""
    name = casting.cast(agent)
    casting.check_flags_used()
    refuse_people(casting.specs)
    language = parse_language(language or run.meta.language)
    entrant = load_roster(casting.specs, language, playable(run.meta.boards[0], run.ruleset))[name]
    budget = casting.budget if budget is None and entrant.is_model else budget
    check_models({name: entrant}, budget)
    if not (places := choose_places(run, limit)):
        raise InputError(
            f"No good player casts a ballot in {run.folder}, so there is nothing to ask."
        )
    if entrant.is_model:
        for game in {game for game, _, _ in places}:
            run.position(game)  # A game that does not replay must fail before anything is paid.
        identity = derive(language, sorted(entrant.fingerprint().items())) % 16**8
        out = out or run.folder / "quiz" / f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)}-{identity:08x}"
    with ExitStack() as stack:
        writer = stack.enter_context(
            Writer(out or Path(stack.enter_context(tempfile.TemporaryDirectory())))
        )
        begin_or_resume(writer, _meta_of(run, entrant), allow_changes)
        answers, stopped = run_to_end(_sit(run, entrant, places, writer, budget, watch))
    unanswered = len(places) - len(answers)
    return QuizResult(
        {"agent": name, **quiz_score(answers), "unanswered": unanswered}, out, stopped
    )


def choose_places(run: Reader, limit: int | None) -> list[Place]:
    """A fixed random sample, so that a higher limit keeps the positions of a lower one."""
    decode = msgspec.json.Decoder(list[SeatCounts]).decode
    places = (
        (row.game, number, ballot)
        for row in run.games()
        for number, (seat, counts) in enumerate(
            zip(row.seat_list(), decode(row.counts), strict=True), 1
        )
        if seat.side == "good"
        for ballot in range(counts.ballots)
    )
    return sorted(
        heapq.nsmallest(limit, places, key=lambda p: derive("quiz", *p)) if limit else places
    )


def positions_in(run: Reader, game: int, places: set[Place]) -> Iterator[Position]:
    transcript, deal_key = run.transcript(game), run.game(game).deal_key
    pack = transcript.board.ruleset.wolves
    wolves = frozenset(seat for seat, role in enumerate(transcript.roles, 1) if role in pack)
    moves = {number: move for (_, move), number in transcript.decision_numbers().items()}
    ballots: Counter[int] = Counter()
    for number, (table, decision) in enumerate(run.retrace(game), 1):
        if decision is None:
            break
        seat = decision.seat
        if (decision.question, decision.phase, decision.ballot) == ("vote", "day", 1):
            if (game, seat, ballots[seat]) in places:
                observation = table.observe(seat)
                yield Position(game, deal_key, moves[number], observation, decision.action, wolves)
            ballots[seat] += 1


def without_own_speech(view: Observation) -> Observation:
    """The view without the seat's own speeches of the day, which often name its vote."""
    own = (view.seat, view.round, "day")
    events = [
        e for e in view.events if not (type(e) is Speech and (e.seat, e.round, e.phase) == own)
    ]
    return msgspec.structs.replace(view, events=tuple(events))


def score(position: Position, action: Action) -> MarkedVote:
    view, wolves = position.observation, position.wolves
    others = [a.target for a in view.legal_actions if a.target not in (None, view.seat)]
    stated = {b.seat: b.wolf for b in action.beliefs if b.seat in others}
    return MarkedVote(
        position.game,
        position.deal_key,
        action.target in wolves,
        position.original.target in wolves,
        sum(seat in wolves for seat in others) / max(1, len(others)),
        bool(action.fallback),
        len(stated),
        sum((chance - (seat in wolves)) ** 2 for seat, chance in stated.items()),
    )


def _meta_of(run: Reader, entrant: Entrant) -> Meta:
    return Meta(
        design="quiz",
        language=entrant.language,
        boards=run.meta.boards,
        planned=0,
        agents={entrant.name: entrant.fingerprint()},
        files={entrant.name: entrant.code.digests()},
        prices={entrant.name: entrant.prices()},
        versions=versions(),
    )


async def _sit(
    run: Reader,
    entrant: Entrant,
    places: list[Place],
    writer: Writer,
    budget: float | None,
    watch: Watcher | None,
) -> tuple[list[MarkedVote], str | None]:
    loop = AsyncLoop({entrant.name: entrant}, writer, budget)
    answers: list[MarkedVote] = []
    reasons: list[str] = []

    async def answer(calls: GameCalls, position: Position) -> None:
        seat = position.observation.seat
        player = Player(loop, entrant, calls, seat, derive(position.deal_key, seat, position.move))
        if player.client:
            player.client.move = position.move - 1
        try:
            answers.append(score(position, await player.move(position.observation)))
        except UnfinishedError as error:
            reasons.append(str(error))

    async def ask_all() -> None:
        async with window(entrant.spec.concurrency) as start:
            for game, own in groupby(places, key=lambda place: place[0]):
                calls = GameCalls(game, loop.ledger)
                for position in positions_in(run, game, set(own)):
                    await start(answer(calls, position))
                await asyncio.sleep(0)

    def tick() -> None:
        if watch:
            watch(len(answers), len(places), loop.ledger)

    await loop.supervise(ask_all(), tick)
    return sorted(answers), reasons[0] if reasons else None
