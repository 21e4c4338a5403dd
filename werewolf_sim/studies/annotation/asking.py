"""Planning a judge's or a probe's questions over a run, and asking those that have no answer yet."""

import heapq
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from werewolf_sim.agents.base import create
from werewolf_sim.base.errors import InputError
from werewolf_sim.base.languages import parse_language
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.game import transcript_of
from werewolf_sim.engine.replay import playable
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.experiment.casting import AgentLike, Casting
from werewolf_sim.experiment.roster import Entrant, Roster, load_roster
from werewolf_sim.models.client import SeatClient
from werewolf_sim.runner.coroutines import window
from werewolf_sim.runner.estimate import (
    Calls,
    Estimate,
    estimate,
    lone_call,
    sample_of,
    stored_calls,
)
from werewolf_sim.runner.job import Job, Watcher
from werewolf_sim.store import designs
from werewolf_sim.store.database import ANNOTATIONS_FOLDER, FILE_NAME
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import AnswerRow, Meta, versions
from werewolf_sim.studies.annotation.annotator import Annotator
from werewolf_sim.studies.annotation.file import Annotation
from werewolf_sim.studies.annotation.moments import Moment, moments_in

_TOKENS_OF_TEXT, _TOKENS_OF_A_VALUE = 80, 10


class Query(NamedTuple):
    """One question, and the model that is to answer it."""

    moment: Moment
    author: str


@dataclass(frozen=True)
class AnnotationPlan:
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
            design=designs.ANNOTATION,
            language=self.language,
            boards=run.meta.boards,
            planned=0,
            agents=agents,
            prices={name: entrant.prices() for name, entrant in self.roster.items()},
            experiment=self.annotation.question(self.language),
            schedule={"check": self.annotation.check, "guess": self.annotation.guess},
            versions=versions(),
        )

    def stored(self) -> tuple[Meta | None, dict[Query, AnswerRow]]:
        if not (self.folder / FILE_NAME).exists():
            return None, {}
        with Reader(self.folder) as store:
            return store.meta, {Query(Moment(*row[:3]), row.author): row for row in store.answers()}

    def unanswered(self) -> list[Query]:
        """A query that only a check has asked is asked again, and its stored reply is used."""
        meta, answers = self.stored()
        if meta and meta.experiment != self.annotation.question(self.language):
            return self.queries
        done = {query for query, row in answers.items() if self.is_check or not row.check_only}
        return [query for query in self.queries if query not in done]

    def estimate(self, run: Reader) -> dict[str, Estimate]:
        """For each model, the calls that have no answer yet, from a sample of the real prompts."""
        reply = sum(
            _TOKENS_OF_TEXT
            if f.type in ("string", "beliefs") and not f.enum
            else _TOKENS_OF_A_VALUE
            for f in self.annotation.answer.values()
        )
        foreseen, unanswered = {}, self.unanswered()
        for name in self.roster:
            left = [query for query in unanswered if query.author == name]
            foreseen[name], sample = Calls(pieces=len(left)), sample_of(left)
            for game, queries in _by_game(run, sample):
                for annotator in (self.annotator(query, game, None) for query in queries):
                    call = lone_call(annotator.messages(annotator.view), reply)
                    foreseen[name].add(call, len(left) / len(sample))
        return estimate(self.roster, foreseen, stored_calls([self.folder]))

    def annotator(self, query: Query, game: Transcript, client: SeatClient | None) -> Annotator:
        prompter = self.roster[query.author].prompter
        wiring = {"language": self.language, "_client": client, "_prompter": prompter}
        given = {"annotation": self.annotation, "game": game, "moment": query.moment}
        given["keeps_its_reasoning"] = self.roster[query.author].spec.keeps_its_reasoning
        return create(Annotator, wiring, given)  # type: ignore[no-any-return]


def plan_annotation(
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
) -> AnnotationPlan:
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
    if "reasoning" in annotation.sees and "truth" not in annotation.sees:
        _refuse_games_without_reasoning(run, {query.moment.game for query in queries})
    language = parse_language(language or run.meta.language)
    if not authors:
        casting.cast_all(query.author for query in queries)
    roster = load_roster(casting.specs, language, [playable(run.meta.boards[0], run.ruleset)])
    limits = (budget, annotation.budget_usd, casting.budget)
    folder = run.folder / ANNOTATIONS_FOLDER / annotation.name
    names = _stored_names(roster, folder, allow_changes)
    roster = {names[name]: replace(entrant, name=names[name]) for name, entrant in roster.items()}
    queries = [Query(moment, names[author]) for moment, author in queries]
    return AnnotationPlan(
        annotation,
        language,
        roster,
        queries,
        folder,
        next((b for b in limits if b is not None), None),
        only_known,
    )


def _refuse_games_without_reasoning(run: Reader, games: Iterable[int]) -> None:
    """The result would read as evidence that reasoning tells a monitor nothing."""
    if not any(d.action.reasoning for game in games for d in run.transcript(game).decisions):
        raise InputError(
            "This judge is to see the players' reasoning, and these games hold none. Use games "
            'that a model has played, or take "reasoning" out of sees.'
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


def run_annotation(
    run: Reader, plan: AnnotationPlan, allow_changes: bool, watch: Watcher | None
) -> str | None:
    """Returns why questions were left unanswered, if any were."""
    meta, (old, stored), left = plan.meta(run), plan.stored(), plan.unanswered()
    is_edited = bool(old and stored and old.experiment != meta.experiment)
    if is_edited and (lost := stored.keys() - plan.queries):
        raise InputError(
            f"{plan.folder} holds {len(stored):,} answers to another prompt, language or set of "
            f"fields, and this command would not replace {len(lost):,} of them. Give it another "
            "--name, or ask all the same models and questions again."
        )
    # An edited question takes the stored one's place only once all its answers are in.
    kept = _with_question(meta, old) if old and is_edited else meta
    answers: list[AnswerRow] = []
    with Job(plan.roster, plan.budget, watch) as job:
        [writer] = job.open({plan.folder: kept}, allow_changes, "Give these answers another --name")
        job.done, job.planned = len(plan.queries) - len(left), len(plan.queries)
        job.run(_ask_all(run, plan, job, left, answers.append if is_edited else writer.add_answer))
        if is_edited and len(answers) == len(left):
            writer.replace_answers(_with_question(writer.read_meta() or kept, meta), answers)
    return job.why_unfinished


def _with_question(meta: Meta, asking: Meta) -> Meta:
    return structs.replace(
        meta, experiment=asking.experiment, language=asking.language, schedule=asking.schedule
    )


async def _ask_all(
    run: Reader,
    plan: AnnotationPlan,
    job: Job,
    queries: list[Query],
    keep: Callable[[AnswerRow], None],
) -> None:
    async def ask(query: Query, game: Transcript, client: SeatClient) -> None:
        with job.attempt(), client.next_move():
            answer = await plan.annotator(query, game, client).answer()
            text = None if answer is None else json.dumps(answer, ensure_ascii=False)
            keep(AnswerRow(*query.moment, query.author, text, plan.is_check))
            job.done += 1

    async with window(sum(each.spec.concurrency for each in plan.roster.values())) as start:
        for game, own in _by_game(run, queries):
            seats = job.seats(own[0].moment.game)
            for query in own:
                client = seats.client(query.author, query.moment.seat, query.moment.event - 1)
                await start(ask(query, game, client))
            if job.why_unfinished and job.state.ledger.exhausted:
                break
