"""Planning a judge's or a probe's questions over a run, and asking those that have no answer yet."""

import asyncio
import heapq
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from werewolf_sim.agents.base import create
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.game import transcript_of
from werewolf_sim.engine.replay import playable
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.errors import InputError
from werewolf_sim.experiment.casting import AgentLike, Casting
from werewolf_sim.experiment.roster import Entrant, Roster, check_models, load_roster
from werewolf_sim.llm import tokens
from werewolf_sim.llm.client import GameCalls, SeatClient
from werewolf_sim.llm.ledger import UnfinishedError
from werewolf_sim.runner.async_loop import AsyncLoop
from werewolf_sim.runner.coroutines import run_to_end, window
from werewolf_sim.runner.estimate import Estimate, priced
from werewolf_sim.runner.rehearsal import Calls
from werewolf_sim.runner.resume import begin_or_resume
from werewolf_sim.runner.tournament import Watcher
from werewolf_sim.store.database import ANNOTATIONS_FOLDER, FILE_NAME
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import AnswerRow, CallRow, Meta, versions
from werewolf_sim.store.writer import Writer
from werewolf_sim.studies.annotation.annotator import Annotator
from werewolf_sim.studies.annotation.file import Annotation
from werewolf_sim.studies.annotation.moments import Moment, moments_in
from werewolf_sim.wording.phrasebook import parse_language

_SAMPLED_PROMPTS, _TOKENS_OF_TEXT, _TOKENS_OF_A_VALUE = 200, 80, 10


class Query(NamedTuple):
    """One question, and the model that is to answer it."""

    moment: Moment
    author: str


@dataclass(frozen=True)
class Job:
    """What is to be asked of a run. `folder` holds the answers and their calls."""

    annotation: Annotation
    language: str
    roster: Roster
    queries: list[Query]
    folder: Path
    budget: float | None
    is_check: bool

    def meta(self, run: Reader) -> Meta:
        # A stored reply is found by its whole prompt, so the templates need not stay the same.
        agents = {
            name: entrant.as_examined() | {"prompts": None} for name, entrant in self.roster.items()
        }
        return Meta(
            design="annotation",
            language=self.language,
            boards=run.meta.boards,
            planned=0,
            agents=agents,
            prices={name: entrant.prices() for name, entrant in self.roster.items()},
            experiment=self.annotation.question(self.language),
            schedule={"check": self.annotation.check},
            versions=versions(),
        )

    def stored(self) -> tuple[set[Query], list[CallRow]]:
        """The queries that are answered, and the calls that have been made.

        A query that only a check has asked is asked again to join the sample. Its stored reply is used.
        """
        if not (self.folder / FILE_NAME).exists():
            return set(), []
        with Reader(self.folder) as store:
            same = store.meta.experiment == self.annotation.question(self.language)
            rows = [
                row for row in store.answers() if same and (self.is_check or not row.check_only)
            ]
            return {Query(Moment(*row[:3]), row.author) for row in rows}, list(store.calls())

    def annotator(self, query: Query, game: Transcript, client: SeatClient | None) -> Annotator:
        prompter = self.roster[query.author].prompter
        wiring = {"language": self.language, "_client": client, "_prompter": prompter}
        given = {"annotation": self.annotation, "game": game, "moment": query.moment}
        return create(Annotator, wiring, given)  # type: ignore[no-any-return]


def plan_job(
    run: Reader,
    annotation: Annotation,
    agents: Sequence[AgentLike],
    casting: Casting,
    *,
    games: Collection[int],
    limit: int | None,
    only_known: bool,
    language: str | None,
    budget: float | None,
    allow_changes: bool,
) -> Job:
    """Check all that can be checked before anything is paid."""
    if only_known and not annotation.check:
        raise InputError('--check needs a judge of speeches with check = "FIELD" in its file.')
    roles = [run.meta.ruleset.role_named(role) for role in annotation.roles]
    players = run.meta.agents_named(annotation.agents)
    annotation = annotation.model_copy(update={"roles": roles, "agents": players})
    authors = _authors(annotation, agents, casting)
    models = {name for name, spec in casting.named.items() if spec.model}
    moments = _moments(run, annotation, games, only_known)
    askable = ((moment, holder) for moment, holder in moments if authors or holder in models)
    queries = [
        Query(moment, author)
        for moment, holder in _sample(askable, limit)
        for author in authors or [holder]
    ]
    if not queries:
        raise InputError(
            f"{run.folder} has nothing for this {annotation.kind} to ask. Loosen its roles, agents "
            "or rounds" + ("." if authors else ", or name a model with --model or --agent.")
        )
    language = parse_language(language or run.meta.language)
    if not authors:
        casting.cast_all(query.author for query in queries)
    roster = load_roster(casting.specs, language, [playable(run.meta.boards[0], run.ruleset)])
    limits = (budget, annotation.budget_usd, casting.budget)
    folder = run.folder / ANNOTATIONS_FOLDER / annotation.name
    names = _stored_names(roster, folder, allow_changes)
    roster = {names[name]: replace(entrant, name=names[name]) for name, entrant in roster.items()}
    queries = [Query(moment, names[author]) for moment, author in queries]
    return Job(
        annotation,
        language,
        roster,
        queries,
        folder,
        next((b for b in limits if b is not None), None),
        only_known,
    )


def _authors(annotation: Annotation, agents: Sequence[AgentLike], casting: Casting) -> list[str]:
    """The models that answer. If there are none, each seat's own model answers its probe."""
    if not agents and (casting.model or annotation.model):
        agents = [{"type": "llm", **annotation.model_keys(), **casting.model_flags()}]
    names = casting.cast_all(agents)
    casting.check_flags_used()
    if not names and not (annotation.kind == "probe" and casting.source):
        own = " Give --experiment alone to ask each seat's own model." * (
            annotation.kind == "probe"
        )
        raise InputError(f'Name the model that answers, with --model NAME or model = "NAME".{own}')
    for name in names:
        if casting.specs[name].model is None:
            raise InputError(f"A {annotation.kind} is answered by a model, and {name!r} has none.")
    return names


def _stored_names(roster: Roster, folder: Path, allow_changes: bool) -> dict[str, str]:
    """A model whose name has answered from another address answers under a name of its own."""
    addresses = {}
    if (folder / FILE_NAME).exists():
        with Reader(folder) as store:
            authors = {row.author for row in store.answers()}
            addresses = {name: store.meta.agents[name].get("address") for name in authors}

    def name_of(entrant: Entrant) -> str:
        own, name = entrant.spec.address_digest, entrant.name
        elsewhere = f"{name} at {entrant.spec.server}"
        names = [name, elsewhere, f"{elsewhere} ({own})"]
        known = [each for each in names if addresses.get(each) == own]
        return (known or [each for each in names if allow_changes or each not in addresses])[0]

    return {name: name_of(entrant) for name, entrant in roster.items()}


def _moments(
    run: Reader, annotation: Annotation, games: Collection[int], only_known: bool
) -> Iterator[tuple[Moment, str]]:
    """Each moment with its seat's agent."""
    for row in map(run.game, set(games)) if games else run.counted_games():
        lineup = [seat.agent for seat in row.seat_list()]
        own = moments_in(row.game, run.transcript(row.game), lineup, annotation, only_known)
        yield from ((moment, lineup[moment.seat - 1]) for moment in own)


def _sample(moments: Iterable[tuple[Moment, str]], limit: int | None) -> list[tuple[Moment, str]]:
    """A higher `limit` keeps the moments of a lower one."""
    if limit is None:
        return sorted(moments)
    return sorted(heapq.nsmallest(limit, moments, lambda pair: derive("annotate", *pair[0])))


def replayed(run: Reader, number: int) -> Transcript:
    """The stored game with its plug-ins' own classes, whose events reveal what they did in play."""
    game = transcript_of(run.position(number))
    return structs.replace(game, events=game.events[: len(run.transcript(number).events)])


def _by_game(run: Reader, queries: Sequence[Query]) -> Iterator[tuple[Transcript, list[Query]]]:
    for number, own in groupby(queries, lambda query: query.moment.game):
        yield replayed(run, number), list(own)


def estimate_job(run: Reader, job: Job) -> dict[str, Estimate]:
    """For each model, the calls that have no answer yet, from a sample of the real prompts."""
    answered, stored = job.stored()
    fields = job.annotation.answer.values()
    reply = sum(
        _TOKENS_OF_TEXT if f.type in ("string", "beliefs") and not f.enum else _TOKENS_OF_A_VALUE
        for f in fields
    )
    estimates = {}
    for name in job.roster:
        left = [query for query in job.queries if query.author == name and query not in answered]
        sample, total = left[:: len(left) // _SAMPLED_PROMPTS + 1], Calls()
        for game, queries in _by_game(run, sample):
            for annotator in (job.annotator(query, game, None) for query in queries):
                messages = annotator.messages(annotator.view)
                rules = tokens.estimate(messages[0]["content"])
                total.add(
                    Calls(1, tokens.estimate_prompt(messages), rules, 0, reply),
                    len(left) / len(sample),
                )
        estimates[name] = priced(job.roster, name, len(left), total, stored)
    return estimates


def run_job(run: Reader, job: Job, allow_changes: bool, watch: Watcher | None) -> str | None:
    """Returns why questions were left unanswered, if any were."""
    check_models(job.roster, job.budget)
    try:
        job.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write to {job.folder}: {error.strerror}. Copy the run to a folder of your own."
        ) from None
    with Writer(job.folder) as writer:
        new, old = job.meta(run), writer.read_meta()
        is_edited = False
        if old:
            new.agents, new.prices = old.agents | new.agents, old.prices | new.prices
            is_edited = old.experiment != new.experiment and _replaces_answers(job)
        # An edited question takes the stored one's place only once all its answers are in.
        kept = (
            structs.replace(
                new, experiment=old.experiment, language=old.language, schedule=old.schedule
            )
            if old and is_edited
            else new
        )
        begin_or_resume(writer, kept, allow_changes, "Give these answers another --name")
        answers: list[AnswerRow] = []
        keep = answers.append if is_edited else writer.add_answer
        why = run_to_end(_Asking(run, job, writer, keep).ask_all(watch))
        if is_edited and len(answers) == len(job.queries) and (meta := writer.read_meta()):
            meta.experiment, meta.language, meta.schedule = (
                new.experiment,
                new.language,
                new.schedule,
            )
            writer.replace_answers(meta, answers)
        return why


def _replaces_answers(job: Job) -> bool:
    """Whether answers to an earlier question are stored. Raises unless the job asks them all again."""
    with Reader(job.folder) as store:
        stored = {Query(Moment(*row[:3]), row.author) for row in store.answers()}
    if lost := stored - set(job.queries):
        raise InputError(
            f"{job.folder} holds {len(stored):,} answers to another prompt, language or set of "
            f"fields, and this command would not replace {len(lost):,} of them. Give it another "
            "--name, or ask all the same models and questions again."
        )
    return bool(stored)


class _Asking:
    def __init__(
        self, run: Reader, job: Job, writer: Writer, keep: Callable[[AnswerRow], None]
    ) -> None:
        self._run, self._job, self._writer, self._keep = run, job, writer, keep
        answered = job.stored()[0]
        self._left = [query for query in job.queries if query not in answered]
        self._done = len(job.queries) - len(self._left)
        self._stopped: str | None = None

    async def ask_all(self, watch: Watcher | None) -> str | None:
        loop = AsyncLoop(self._job.roster, self._writer, self._job.budget)

        def tick() -> None:
            if watch:
                watch(self._done, len(self._job.queries), loop.ledger)

        await loop.supervise(self._work(loop), tick)
        return self._stopped

    async def _work(self, loop: AsyncLoop) -> None:
        async with window(sum(e.spec.concurrency for e in self._job.roster.values())) as start:
            for game, queries in _by_game(self._run, self._left):
                calls = GameCalls(queries[0].moment.game, loop.ledger)
                for query in queries:
                    client = SeatClient(loop.endpoints[query.author], calls, query.moment.seat)
                    client.move = query.moment.event
                    await start(self._ask(query, self._job.annotator(query, game, client)))
                if self._stopped and loop.ledger.exhausted:
                    break
                await asyncio.sleep(0)

    async def _ask(self, query: Query, annotator: Annotator) -> None:
        try:
            answer = await annotator.answer()
        except UnfinishedError as error:
            self._stopped = self._stopped or str(error)
            return
        text = None if answer is None else json.dumps(answer, ensure_ascii=False)
        self._keep(AnswerRow(*query.moment, query.author, text, self._job.is_check))
        self._done += 1
